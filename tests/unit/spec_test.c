/* Names, versions and specs. */
#include "daemon/index/pack/spec.h"
#include "tests/unit/harness.h"

#include <string.h>

static const struct {
	const char *name, *fault;
} names[] = {
	{ "org.sea-2.h\xc3\xa4v_1", NULL },
	{ "featured.x", NULL },
	{ "", "is empty" },
	{ "My Mod", "white space" },
	{ "a\xc2\xa0z", "white space" },
	{ "a\x1bz", "control" },
	{ "a\xc2\x9bz", "control" },
	{ "a\xffz", "UTF-8" },
	{ "a[1]", "one of the characters" },
	{ "a..b", "empty segment" },
	{ "a.", "empty segment" },
	{ "-a", "starts with '-'" },
	{ "Feature.x", "aliases" },
	{ "asset.x", "assets" },
};

START_TEST(a_bad_id_is_told_the_rule_it_breaks)
{
	const char *fault = id_fault(names[_i].name);
	ck_assert_int_eq(!fault, !names[_i].fault);
	ck_assert(!fault || strstr(fault, names[_i].fault));
}

START_TEST(a_name_has_at_most_255_bytes)
{
	char name[257] = { 0 };
	memset(name, 'a', 256);
	ck_assert_ptr_nonnull(name_fault(name));
	ck_assert_ptr_null(name_fault(name + 1));
}

START_TEST(names_match_in_any_case_and_composition)
{
	const struct name a = name_of(&test_arena, "Org.CAF\xc3\x89");
	const struct name b = name_of(&test_arena, "org.cafe\xcc\x81");
	const struct name c = name_of(&test_arena, "org.cafe");
	ck_assert(name_same(&a, &b));
	ck_assert(!name_same(&a, &c));
}

START_TEST(only_a_version_is_cut_from_a_file_name)
{
	ck_assert_str_eq(name_prefix(&test_arena, "org", "sea_v1.2-b.PACK"), "org.sea");
	ck_assert_str_eq(name_prefix(&test_arena, NULL, "t.rocket_launcher.pack"),
	                 "t.rocket_launcher");
	ck_assert_str_eq(name_prefix(&test_arena, NULL, "a_1_2.pack"), "a_1");
	ck_assert_str_eq(name_prefix(&test_arena, NULL, "_1.pack"), "_1");
	ck_assert_str_eq(name_prefix(&test_arena, NULL, "t.tex_2k.pack"), "t.tex_2k");
	ck_assert_str_eq(name_prefix_given(&test_arena, NULL, "t.tex_2k.pack", "2"), "t.tex_2k");
	ck_assert_str_eq(name_prefix_given(&test_arena, NULL, "t.a_11.2b.pack", "1.2b"),
	                 "t.a_11.2b");
	ck_assert_str_eq(name_prefix_given(&test_arena, NULL, "t.a_v1.2B.pack", "1.2b"), "t.a");
	ck_assert_str_eq(name_prefix_given(&test_arena, NULL, "t.a_1_rc1.pack", "1_rc1"), "t.a");
	ck_assert_str_eq(name_prefix_given(&test_arena, NULL, "_1b.pack", "1b"), "_1b");
}

static struct version version_of(const char *text)
{
	struct version version;
	ck_assert_msg(version_parse(text, &version), "%s", text);
	return version;
}

START_TEST(versions_rise)
{
	static const char *const rising[] = {
		"0.9",           "1.0-2",
		"1.0-10",        "1.0-beta",
		"1.0-rc2",       "1.0-RC10",
		"1.0-rc10a",     "1",
		"1.0.0.1",       "1.9",
		"1.10",          "v2.0",
		"20181026-1825", "18446744073709551615",
	};
	for (size_t i = 0; i < COUNT_OF(rising); i++) {
		for (size_t k = 0; k < COUNT_OF(rising); k++) {
			const struct version a = version_of(rising[i]), b = version_of(rising[k]);
			const int order = version_compare(&a, &b);
			ck_assert_int_eq((order > 0) - (order < 0), (i > k) - (i < k));
		}
	}
}

START_TEST(what_is_no_version_is_refused)
{
	static const char *const texts[] = {
		"",   "v",  "final", "1.0 beta", "1.",
		".1", "1-", "1.x",   "1.2)",     "18446744073709551616"
	};
	struct version version;
	for (size_t i = 0; i < COUNT_OF(texts); i++)
		ck_assert_msg(!version_parse(texts[i], &version), "%s", texts[i]);
}

static const struct {
	const char *spec, *version;
	bool allowed;
} ranges[] = {
	{ "a>=1.2,<2", "1.2", true },
	{ "a >= 1.2 , < 2", "2.0.0", false },
	{ "a>=1.2 <2", "1.1", false },
	{ "a!=1", "1.0.0", false },
	{ "a=1", "1-beta", true },
	{ "a==1-beta", "1", false },
	{ "a>1-beta", "1", true },
	{ "a<2", "2-beta", false },
	{ "a=2.7b", "2.7-B", true },
	{ "a>2.6", "2.7b", true },
	{ "a>2.7a", "2.7b", true },
	{ "a=1.3+b", "1.3+c", false },
	{ "a=1.3", "1.3+b", true },
	{ "a>1.0~rc2", "1.0_rc10", true },
	{ "a>1.2.3.4.9", "1.2.3.4.10", true },
	{ "a<=2.3", "2.3.0", true },
	{ "a", "7", true },
};

START_TEST(bounds_allow_what_they_say)
{
	struct spec spec;
	ck_assert_ptr_null(spec_parse(&test_arena, ranges[_i].spec, &spec));
	ck_assert_uint_eq(spec.count, 1);
	const struct version version = version_of(ranges[_i].version);
	ck_assert_int_eq(bounds_allow(spec.terms->bounds, spec.terms->bound_count, &version),
	                 ranges[_i].allowed);
}

START_TEST(alternatives_keep_both_readings_of_an_underscore)
{
	struct spec spec;
	ck_assert_ptr_null(spec_parse(&test_arena, " A.b_1.2 c_d>1|e ", &spec));
	ck_assert_str_eq(spec.text, "A.b_1.2 c_d>1|e");
	ck_assert_uint_eq(spec.count, 3);
	ck_assert_str_eq(spec.terms[0].word.key, "a.b_1.2");
	ck_assert_str_eq(spec.terms[0].stem.text, "A.b");
	ck_assert_uint_eq(spec.terms[0].exact->version.numbers[1], 2);
	ck_assert_ptr_null(spec.terms[1].stem.text);
	ck_assert_uint_eq(spec.terms[1].bound_count, 1);
}

static const struct {
	const char *spec, *fault;
} malformed[] = {
	{ " ", "empty" },         { ">=1", "must come before" }, { "a |", "must follow '|'" },
	{ "a>=", "must follow" }, { "a=>1", "no operator" },     { "a>=x", "no version" },
	{ "a, b", "only joins" }, { "a/b", "characters" },       { "a>1,", "only joins" },
};

START_TEST(a_malformed_spec_is_told_why)
{
	struct spec spec;
	const char *fault = spec_parse(&test_arena, malformed[_i].spec, &spec);
	ck_assert_msg(fault && strstr(fault, malformed[_i].fault), "%s",
	              fault ? fault : "accepted");
}

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_bad_id_is_told_the_rule_it_breaks, 0, COUNT_OF(names));
	tcase_add_test(tests, a_name_has_at_most_255_bytes);
	tcase_add_test(tests, names_match_in_any_case_and_composition);
	tcase_add_test(tests, only_a_version_is_cut_from_a_file_name);
	tcase_add_test(tests, versions_rise);
	tcase_add_test(tests, what_is_no_version_is_refused);
	tcase_add_loop_test(tests, bounds_allow_what_they_say, 0, COUNT_OF(ranges));
	tcase_add_test(tests, alternatives_keep_both_readings_of_an_underscore);
	tcase_add_loop_test(tests, a_malformed_spec_is_told_why, 0, COUNT_OF(malformed));
}
