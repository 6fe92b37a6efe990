#include "daemon/index/pack/patch.h"
#include "tests/unit/harness.h"
#include "tests/unit/info_files.h"

#include <string.h>

static const struct pack *pack_of(const char *prefix, const char *name, const char *text)
{
	const struct info info = read_memory_info(text);
	const struct pack_site site = { .path = arena_path(&test_arena, "/r", name),
		                        .prefix = prefix };
	return arena_own_pack(&test_arena, pack_create(&test_arena, &site, &info));
}

static const char *rules_of(const struct pack *pack)
{
	text_list rules = { 0 };
	LIST_EACH (rule, &pack->rules)
		LIST_ADD(&test_arena, &rules,
		         arena_printf(&test_arena, "%u %s %s", rule->origin.line,
		                      rule_key(rule->kind), rule->spec.text));
	return texts_join(&test_arena, &rules, "; ", rules.count);
}

START_TEST(the_info_overrides_the_name)
{
	const struct pack *bare = pack_of("org", "sea_1.2.pack", "");
	ck_assert_str_eq(bare->id.text, "org.sea");
	ck_assert_str_eq(bare->version_text, "1.2");
	const struct pack *full =
		pack_of("org", "My Mod_1.2.pack", "ID: a.b\nversion: v3\ntags: x, y z");
	ck_assert_ptr_null(full->invalid);
	ck_assert_str_eq(full->id.text, "a.b");
	ck_assert_uint_eq(full->version.numbers[0], 3);
	ck_assert_str_eq(texts_join(&test_arena, &full->tags, "|", 9), "x|y|z");
	ck_assert_str_eq(pack_of(NULL, "a.pack", "version:")->version_text, "0");
	ck_assert_uint_ne(bare->serial, full->serial);
}

static const struct {
	const char *text, *rules;
} meant[] = {
	{ "extras <e>\nrequires <b,\n a>", "2 requires b; 3 requires a; 1 extras e" },
	{ "requires: a>=1,<2, c,", "1 requires a>=1,<2; 1 requires c" },
	{ "requires: <a, \"c >= 1\">", "1 requires a; 1 requires c >= 1" },
	{ "requires: a # the base, of course", "1 requires a" },
	{ "conflicts: [a, c]", "1 conflicts a; 1 conflicts c" },
	{ "requires <\"a.b.pack>=2\">", "1 requires a.b.pack>=2 | a.b>=2" },
	{ "requires: a; c;", "1 requires a; 1 requires c" },
	{ "requires <\"a;c\">", "1 requires a; 1 requires c" },
	{ "requires: a and c & d && e + f",
	  "1 requires a; 1 requires c; 1 requires d; 1 requires e; 1 requires f" },
	{ "requires: a，c、d；e", "1 requires a; 1 requires c; 1 requires d; 1 requires e" },
	{ "requires: “a”,\xc2\xa0'c'", "1 requires a; 1 requires c" },
	{ "requires <\"a c\">", "1 requires a c" },
	{ "requires:\nrecommends <>", "" },
};

START_TEST(rules_do_what_was_meant)
{
	const struct pack *pack = pack_of(NULL, "t.a.pack", meant[_i].text);
	ck_assert_str_eq(rules_of(pack), meant[_i].rules);
	ck_assert_uint_eq(pack->problems.count, 0);
}

static const struct {
	const char *text;
	enum severity severity;
	const char *message;
} doubtful[] = {
	{ "Requires <a>", SEVERITY_WARNING, "did you mean 'requires'" },
	{ "load_after <a>", SEVERITY_WARNING, "did you mean 'loadAfter'" },
	{ "depends <a>", SEVERITY_WARNING, "did you mean 'requires'" },
	{ "id: a.b", SEVERITY_WARNING, "did you mean 'ID'" },
	{ "licence: MIT", SEVERITY_ADVICE, "did you mean 'license'" },
	{ "requires <a> requires <b>", SEVERITY_WARNING, "more than once" },
	{ "requires $= list()\n", SEVERITY_WARNING, "never evaluated" },
	{ "requires: a.b 1.2", SEVERITY_WARNING, "a.b=1.2" },
	{ "requires <\"a>=x\">", SEVERITY_ERROR, "no version" },
	{ "recommends <\"a>=x\">", SEVERITY_WARNING, "left out" },
	{ "version: 1.0 beta", SEVERITY_WARNING, "counts as 1.0 with the label 'beta'" },
	{ "version: final", SEVERITY_WARNING, "counts as 0" },
	{ "version: 1,2", SEVERITY_WARNING, "counts as 1.0 with the label ',2'" },
	{ "version: \"1.2\";", SEVERITY_WARNING, "counts as 1.2;" },
	{ "version: 1.2.3 # new", SEVERITY_WARNING, "counts as 1.2.3;" },
	{ "version: 1.2 // new", SEVERITY_WARNING, "counts as 1.2;" },
	{ "version: Ver. 3.1", SEVERITY_WARNING, "counts as 3.1;" },
	{ "ID: \"t.b\"", SEVERITY_WARNING, "part of the id" },
	{ "requires: t.b t.c", SEVERITY_WARNING, "only one is loaded" },
	{ "recommends: t.b (optional)", SEVERITY_WARNING, "only one is loaded" },
	{ "requires <\"t.b ^1.2\">", SEVERITY_WARNING, "only one is loaded" },
	{ "requires: t.b // base", SEVERITY_ERROR, "'//' does not start a comment" },
	{ "conflicts: t.b=1.x", SEVERITY_WARNING, "no version" },
	{ "requires { t.b = 1 }", SEVERITY_WARNING, "write requires <" },
	{ "package { requires <t.b> }", SEVERITY_WARNING, "move it to the top level" },
	{ "; requires: t.b", SEVERITY_WARNING, "';' does not start a comment" },
	{ "// two words\nasset a {}", SEVERITY_ERROR, "'//' does not start a comment" },
	{ "// word\nasset a {}", SEVERITY_WARNING, "'//' does not start a comment" },
	{ "requires\xe2\x80\xaf: t.b", SEVERITY_DOOMSDAY, "type a plain space" },
	{ "author = “me”", SEVERITY_ADVICE, "curly quotes" },
	{ "alias: two words", SEVERITY_WARNING, "white space" },
	{ "alias: a..b", SEVERITY_WARNING, "empty segment" },
	{ "asset a {} asset A {}", SEVERITY_WARNING, "letter case" },
	{ "ID: feature.x", SEVERITY_ERROR, "kept for aliases" },
	{ "a <b,>", SEVERITY_DOOMSDAY, "Doomsday refuses" },
};

START_TEST(nothing_is_ignored_silently)
{
	const struct pack *pack =
		pack_of(NULL, "t.a.pack", arena_printf(&test_arena, "\n%s", doubtful[_i].text));
	ck_assert_uint_eq(pack->problems.count, 1);
	const struct problem *problem = pack->problems.at;
	ck_assert_msg(strstr(problem->message, doubtful[_i].message), "%s", problem->message);
	ck_assert_int_eq(problem->severity, doubtful[_i].severity);
	ck_assert_uint_eq(problem->origin.line, 2);
	ck_assert_int_eq(pack->invalid != NULL, problem->severity == SEVERITY_ERROR);
}

START_TEST(a_flood_of_warnings_is_cut_short_but_hides_no_error)
{
	struct buffer *text = arena_buffer(&test_arena);
	for (int i = 0; i < 100; i++)
		buffer_printf(text, "requires%d <a>\n", i);
	for (int i = 'a'; i <= 'z'; i++)
		buffer_printf(text, "conflicts%c <a>\n", i);
	buffer_add_text(text, "requires <a/b>");
	const struct pack *pack = pack_of(NULL, "t.a.pack", buffer_text(text));
	ck_assert_uint_eq(pack->problems.count, 102);
	ck_assert_ptr_nonnull(pack->invalid);
}

START_TEST(keys_of_a_host_are_left_alone)
{
	const char *text = "category: x\ndataFiles <a>\npath: p\ntype: t\nbias: 1\nx.require: y\n";
	ck_assert_uint_eq(pack_of(NULL, "t.a.pack", text)->problems.count, 0);
}

START_TEST(a_bad_name_costs_only_itself)
{
	const struct pack *pack =
		pack_of(NULL, "t.a.pack", "alias <\"a b\", F.x>\ngroup sound { asset bell {} }");
	ck_assert_uint_eq(pack->offers.count, 2);
	ck_assert_str_eq(pack->offers.at[0].name.key, "f.x");
	ck_assert_str_eq(pack->offers.at[1].name.text, "asset.sound.bell");
	ck_assert_uint_eq(pack->offers.at[1].origin.line, 2);
}

static const char *read_patch(void *context, const char *path, size_t limit, struct buffer *out)
{
	(void)path;
	(void)limit;
	buffer_add_text(out, context);
	return NULL;
}

START_TEST(a_patched_record_outlives_a_packd_conf_in_the_top_folder)
{
	const struct info_reader reader = { read_patch, "patch t.a { requires <t.b> }",
		                            PATCH_TYPE };
	struct arena settings = { 0 };
	struct info info = { 0 };
	info_read(&settings, &reader, "packd.conf", &info);
	const struct patches patches =
		patches_read(&settings, &info, "/packd.conf", &info.problems);
	const struct pack *pack =
		pack_patched(&test_arena, &patches, pack_of(NULL, "t.a.pack", ""));
	arena_free(&settings);
	ck_assert_str_eq(rules_of(pack), "1 requires t.b");
	ck_assert_str_eq(pack->rules.at->origin.file, "/packd.conf");
}

void add_tests(TCase *tests)
{
	tcase_add_test(tests, the_info_overrides_the_name);
	tcase_add_loop_test(tests, rules_do_what_was_meant, 0, COUNT_OF(meant));
	tcase_add_loop_test(tests, nothing_is_ignored_silently, 0, COUNT_OF(doubtful));
	tcase_add_test(tests, a_flood_of_warnings_is_cut_short_but_hides_no_error);
	tcase_add_test(tests, keys_of_a_host_are_left_alone);
	tcase_add_test(tests, a_bad_name_costs_only_itself);
	tcase_add_test(tests, a_patched_record_outlives_a_packd_conf_in_the_top_folder);
}
