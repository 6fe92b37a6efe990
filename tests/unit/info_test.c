#include "tests/unit/harness.h"
#include "tests/unit/info_files.h"

#include <string.h>

/* "key=text key=<a|b>", with '$' for a script and brackets around what is hidden. */
static const char *shown(const struct info *info)
{
	const struct problem *error = problems_error(&info->problems);
	if (error)
		return problem_text(&test_arena, "", error);
	struct buffer *out = arena_buffer(&test_arena);
	for (const struct info_value *value = info->values; value < info->values + info->count;
	     value++) {
		const text_list items = info_items(value);
		const bool list = value->flags & INFO_LIST, hidden = value->flags & INFO_HIDDEN;
		buffer_printf(out, "%s%s%s%s=%s%s%s%s", out->length ? " " : "", hidden ? "[" : "",
		              value->key, value->flags & INFO_SCRIPT ? "$" : "", list ? "<" : "",
		              texts_join(&test_arena, &items, "|", items.count), list ? ">" : "",
		              hidden ? "]" : "");
	}
	return buffer_text(out);
}

static const struct {
	const char *text, *values;
} readable[] = {
	{ "", "" },
	{ "a: 1\na.b: 2\n", "a=1 a.b=2" },
	{ "a-b: 1\na.b: 2\na0: 3\n", "a-b=1 a.b=2 a0=3" },
	{ "a =\n b\nc =\n d", "a=b c=d" },
	{ "a <b>; l x {}; c = 1;;", "a=<b> c=1 x.__type__=l" },
	{ "\xc2\xa0\xc2\xa0k:\xc2\xa0v\xc2\xa0\n", "k=v" },
	{ "Group {y=1} namespace {x=1}",
	  "Group.__type__=group Group.y=1 namespace.__type__=group namespace.x=1" },
	{ "l a { namespace n { x=1 } }", "a.__type__=l a.n.x=1" },
	/* Inheritance */
	{ "l a {y=2} t g { l a {x=1} l b inherits a {} }",
	  "a.__type__=l a.y=2 g.__type__=t g.a.__type__=l g.a.x=1 g.b.__type__=l g.b.y=2" },
	{ "l a {x=1} namespace n { l a {y=1} l c inherits a {} }",
	  "a.__type__=l a.x=1 n.a.__type__=l n.a.y=1 n.c.__type__=l n.c.y=1" },
	{ "a.k.p=1 b.k.q=1 b.z=1 l b inherits a {}", "a.k.p=1 b.__type__=l b.k.p=1 b.z=1" },
	{ "a.x=1 z.x=2 group { inherits: a\n l b inherits z { l c {} } }",
	  "a.x=1 b.__type__=l b.c.__type__=l b.c.x=1 b.x=2 z.x=2" },
	{ "a.x=1 b.y=1 l c { x=2 inherits <a, b> }", "a.x=1 b.y=1 c.__type__=l c.x=2 c.y=1" },
	{ "a.k.p.q=1 l b inherits a { k.p.q=2 k.r=3 } l c inherits b.k {}",
	  "a.k.p.q=1 b.__type__=l b.k.p.q=2 b.k.r=3 c.__type__=l c.p.q=2 c.r=3" },
	{ "l a {x=1} l a inherits a {}", "a.__type__=l a.x=1" },
	{ "l a {x=1 l b inherits a {} }", "a.__type__=l a.b.__type__=l a.b.x=1 a.x=1" },
	/* Conditions */
	{ "l a { x=1 Condition: false\n} l b condition True {}", "b.__type__=l" },
	{ "l a { condition: False\n @include <absent> }", "" },
	{ "l a { condition: x > 1\n}", "a.__type__=l a.condition$=x > 1" },
	/* Scripts */
	{ "a $= f(1,\n 2) # note\nb $: c # d\ne = $\"1+1\"", "a$=f(1,\n 2) b$=c # d e$=1+1" },
	{ "l a { b $= {'}': 1} } c $= 1; d=2", "a.__type__=l a.b$={'}': 1} c$=1 d=2" },
	{ "a <$\"1\", b>", "a$=<$1|b>" },
	{ "script at 1 { s = \"\\\"}\" + \"\"\"\n}\"\"\" } z=1",
	  "[__script000000__.__type__=script] [__script000000__.at=1] "
	  "[__script000000__.script$=s = \"\\\"}\" + \"\"\"\n}\"\"\"] z=1" },
	{ "script: plain\n", "script=plain" },
};

START_TEST(text_gives_its_values)
{
	const struct info info = read_memory_info(readable[_i].text);
	ck_assert_str_eq(shown(&info), readable[_i].values);
}

static const struct {
	const char *text;
	unsigned line;
	const char *cause;
} malformed[] = {
	{ "title: Maps\nrequires <org.example.base\n", 2, "never closed" },
	{ "requires <a.b\ntitle: x\n", 1, "never closed" },
	{ "\nrequires <a.b\n c.d>\n", 3, "commas between" },
	{ "requires <a.b>=1.2>\n", 1, "in quotes" },
	{ "requires <a.b>1.2>\n", 1, "in quotes" },
	{ "requires <a.b<2>\n", 1, "in quotes" },
	{ "requires = <a.b>\n", 1, "a list has no '='" },
	{ "\nrequires a.b\ntitle: x\n", 2, "found ':' on line 3" },
	{ "title = two words\n", 1, "'words' starts no statement" },
	{ "a <b,,c>\n", 1, "expected an item" },
	{ "a =\n", 1, "expected a value" },
	{ "a =\nb = 1\n", 1, "expected a value after 'a =', but found 'b'" },
	{ "a = # none\n\nb: 1\n", 1, "expected a value" },
	{ "a =\nb <c>\n", 1, "expected a value" },
	{ "}\n", 1, "closes no block" },
	{ "l a {\nx=1 )\n", 2, "expected '}'" },
	{ "l a {\nl b {\nx=1\n", 2, "never closed" },
	{ "l a {\n\nb = \"c\" \n\"d\n}\n", 4, "string is never closed" },
	{ "\nscript {\n x = 1\n", 2, "never closed" },
	{ "\"a b\" = 1\n", 1, "expected a key" },
	{ "x: 1\nl a inherits x {}\n", 2, "no block 'x'" },
	{ "@include <Info>\n", 1, "include itself" },
	{ "@include <a/../../b>\n", 1, "outside the pack" },
	{ "@include </etc/hosts>\n", 1, "outside the pack" },
};

START_TEST(an_error_names_its_line_and_cause)
{
	const struct info info = read_memory_info(malformed[_i].text);
	const struct problem *error = problems_error(&info.problems);
	ck_assert_ptr_nonnull(error);
	ck_assert_uint_eq(error->origin.line, malformed[_i].line);
	ck_assert_msg(strstr(error->message, malformed[_i].cause), "%s", error->message);
	ck_assert_uint_eq(info.count, 0);
}

#define BYTES(text)                            \
	{                                      \
		"Info", text, sizeof(text) - 1 \
	}

static const struct memory_file spellings[] = {
	BYTES("a=\"\xe2\x82\xac\n\"\nb:c"),
	BYTES("\xef\xbb\xbf\xef\xbb\xbf"
	      "a=\"\xe2\x82\xac\r\n\"\r\nb:c\r\n\x1a"),
	BYTES("a=\"\xe2\x82\xac\r\r\n\"\r\r\nb:c"),
	BYTES("a=\"\x80\r\"\rb:c\r"),
	BYTES("\xff\xfe"
	      "a\0=\0\"\0\xac\x20\n\0\"\0\n\0b\0:\0c\0"),
	BYTES("a\0=\0\"\0\xac\x20\n\0\"\0\n\0b\0:\0c\0"),
	BYTES("\xfe\xff\0a\0=\0\"\x20\xac\0\n\0\"\0\n\0b\0:\0c"),
};

START_TEST(encodings_and_line_ends_change_nothing)
{
	const struct info info = read_memory_files((struct memory_file[]){ spellings[_i], { 0 } });
	ck_assert_str_eq(shown(&info), "a=\xe2\x82\xac\n b=c");
	ck_assert_uint_eq(info_find(&info, "b")->origin.line, 3);
}

START_TEST(surrogates_pair_up_or_are_replaced)
{
	const struct info info =
		read_memory_files((struct memory_file[]){ BYTES("\xff\xfe"
	                                                        "a\0:\0\x3c\xd8\x0a\xdf\x3c\xd8"),
	                                                  { 0 } });
	ck_assert_str_eq(shown(&info), "a=\xf0\x9f\x8c\x8a\xef\xbf\xbd");
}

START_TEST(a_nul_never_cuts_the_text_silently)
{
	const struct info info =
		read_memory_files((struct memory_file[]){ BYTES("a: 1\nb: \0\nc: 3\n"), { 0 } });
	ck_assert_ptr_nonnull(strstr(shown(&info), "Info:2: there is a NUL"));
}

START_TEST(includes_are_relative_and_keep_their_origins)
{
	const struct info info = read_memory_files((struct memory_file[]){
		{ "Info", "l x { @include <sub\\a.dei> }\nl y inherits x {}", 0 },
		{ "sub/a.dei", "@include <./b.dei, ../c.dei>", 0 },
		{ "sub/b.dei", "\nb <1,\n2>", 0 },
		{ "c.dei", "c = 1", 0 },
		{ 0 } });
	ck_assert_str_eq(shown(&info), "x.__type__=l x.b=<1|2> x.c=1 y.__type__=l y.b=<1|2> y.c=1");
	ck_assert_str_eq(
		origin_text(&test_arena, "/p", info_item_origin(info_find(&info, "y.b"), 1)),
		"/p/sub/b.dei:3");
	ck_assert_uint_eq(info_under(&info, "y.").count, 3);
	ck_assert_uint_eq(info_under(&info, "z").count, 0);
}

static const char *repeated(const char *before, const char *text, size_t times, const char *after)
{
	struct buffer *out = arena_buffer(&test_arena);
	buffer_add_text(out, before);
	while (times-- > 0)
		buffer_add_text(out, text);
	buffer_add_text(out, after);
	return buffer_text(out);
}

static bool is_past(struct info info, const char *limit)
{
	const struct problem *error = problems_error(&info.problems);
	ck_assert_msg(!error || strstr(error->message, limit), "%s", error ? error->message : "");
	return error != NULL;
}

START_TEST(each_limit_is_exact)
{
	const size_t extra = (size_t)_i;
	const size_t depth = INFO_BLOCK_LIMIT + extra;
	const char *blocks = repeated(repeated("", "a {", depth, ""), "}", depth, "");
	ck_assert_int_eq(is_past(read_memory_info(blocks), "64 levels"), _i);
	const char *bytes = repeated("", "#", INFO_BYTE_LIMIT + extra, "");
	ck_assert_int_eq(is_past(read_memory_info(bytes), "8 MiB"), _i);
	const char *items = repeated("a <", "b,", INFO_VALUE_LIMIT + extra, ">");
	ck_assert_int_eq(is_past(read_memory_info(items), "1,000,000"), _i);

	struct memory_file files[INFO_INCLUDE_LIMIT + 3] = { 0 };
	for (size_t i = 0; i <= INFO_INCLUDE_LIMIT + extra; i++)
		files[i] =
			(struct memory_file){ arena_printf(&test_arena, "f%zu", i),
			                      arena_printf(&test_arena, "@include <f%zu>", i + 1),
			                      0 };
	files[INFO_INCLUDE_LIMIT + extra].bytes = "a = 1";
	ck_assert_int_eq(is_past(read_memory_files(files), "16 levels"), _i);
}

START_TEST(blocks_count_their_depth_across_includes)
{
	const char *deep = repeated(repeated("", "a {", 40, "@include <b>"), "}", 40, "");
	const char *more = repeated(repeated("", "a {", 40, ""), "}", 40, "");
	ck_assert(is_past(read_memory_files((struct memory_file[]){
				  { "Info", deep, 0 }, { "b", more, 0 }, { 0 } }),
	                  "64 levels"));
}

START_TEST(a_key_may_have_any_number_of_parts)
{
	const char *key = repeated("a", ".b", 300000, "");
	const struct info info =
		read_memory_info(arena_printf(&test_arena, "%s = 1\nl c inherits a {}", key));
	ck_assert_uint_eq(info.count, 3);
	ck_assert_ptr_nonnull(info_find(&info, key));
}

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, text_gives_its_values, 0, COUNT_OF(readable));
	tcase_add_loop_test(tests, an_error_names_its_line_and_cause, 0, COUNT_OF(malformed));
	tcase_add_loop_test(tests, encodings_and_line_ends_change_nothing, 0, COUNT_OF(spellings));
	tcase_add_test(tests, surrogates_pair_up_or_are_replaced);
	tcase_add_test(tests, a_nul_never_cuts_the_text_silently);
	tcase_add_test(tests, includes_are_relative_and_keep_their_origins);
	tcase_add_loop_test(tests, each_limit_is_exact, 0, 2);
	tcase_add_test(tests, blocks_count_their_depth_across_includes);
	tcase_add_test(tests, a_key_may_have_any_number_of_parts);
}
