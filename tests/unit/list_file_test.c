#include "daemon/order/state/list_file.h"
#include "tests/unit/harness.h"

#include <string.h>

#define DIGITS "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define LOCK "lock-format: 1\n"

static bool parse(const char *text, struct list_file *list)
{
	return list_file_parse("f", text, strlen(text), list, &test_report);
}

START_TEST(a_list_has_specs_choices_and_comments)
{
	struct list_file list;
	ck_assert(parse("\xef\xbb\xbf# top\r\n\r\n\t a.b >= 1, <2  --with x --with=y,z#c\r\n"
	                "\"c | d\", --without e --no-recommends",
	                &list));
	ck_assert(!list.is_lock);
	ck_assert_uint_eq(list.lines.count, 2);
	const struct list_line *first = &list.lines.at[0], *second = &list.lines.at[1];
	ck_assert_uint_eq(first->line, 3);
	ck_assert_str_eq(first->want.spec, "a.b >= 1, <2");
	ck_assert_str_eq(texts_join(&test_arena, &first->want.with, " ", 9), "x y z");
	ck_assert_str_eq(second->want.spec, "c | d");
	ck_assert_str_eq(second->want.without.at[0], "e");
	ck_assert(second->want.no_recommends && !first->want.no_recommends);
}

static const struct {
	const char *text, *message;
} malformed[] = {
	{ "a\nb, c\n", "f:2: each line starts with one spec" },
	{ "a\n--with b\n", "f:2: each line starts with one spec" },
	{ "a\n-- note\n", "f:2: '--' does not start a comment" },
	{ "a 1.2\n", "f:1: '1.2' reads as the name of another pack" },
	{ "a --whit b\n", "f:1: '--whit' is not" },
	{ "a --with\n", "f:1: a pack's id must follow --with" },
	{ "a --with --without b\n", "f:1: a pack's id must follow --with" },
	{ "a\n<<<<<<< HEAD\n", "f:2: " },
	{ "a 1 wanted sha256:" DIGITS, "f:1: this is a line of a lock" },
	{ "a\n" LOCK, "f:2: 'lock-format:' belongs" },
	{ "lock-format: 2\n", "f:1: the lock has format '2'" },
	{ LOCK "a\n", "f:2: expected an id" },
	{ LOCK "a 1 wanted sha256:012\n", "f:2: expected an id" },
	{ LOCK "a \"1 wanted sha256:" DIGITS, "f:2: expected an id" },
	{ LOCK "a 1 wanted sha256:" DIGITS "\nA 2 wanted sha256:" DIGITS,
	  "f:3: A is locked on line 2" },
};

START_TEST(a_bad_line_is_named)
{
	struct list_file list;
	ck_assert(!parse(malformed[_i].text, &list));
	ck_assert_int_eq(test_report.code, PACK_ERROR_REFUSED);
	ck_assert_msg(strstr(test_report.message, malformed[_i].message) == test_report.message,
	              "%s", test_report.message);
}

static const char *const versions[] = { "1.0", "1.0 beta", "#1", "\"a\"\\x41\n\t", "\xc2\xa0" };

START_TEST(any_version_survives_a_lock)
{
	struct list_line line = { .want.spec = "a.b", .version = versions[_i], .sha256 = DIGITS };
	LIST_ADD(&test_arena, &line.want.with, "c >= 1");
	struct buffer *text = arena_buffer(&test_arena);
	list_file_write(&(struct list_file){ .is_lock = true, .lines = { &line, 1, 1 } }, text);
	struct list_file lock;
	ck_assert(parse(buffer_text(text), &lock));
	ck_assert_uint_eq(lock.lines.count, 1);
	ck_assert_str_eq(lock.lines.at->version, versions[_i]);
	ck_assert_str_eq(lock.lines.at->want.with.at[0], "c >= 1");
}

void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_list_has_specs_choices_and_comments);
	tcase_add_loop_test(tests, a_bad_line_is_named, 0, COUNT_OF(malformed));
	tcase_add_loop_test(tests, any_version_survives_a_lock, 0, COUNT_OF(versions));
}
