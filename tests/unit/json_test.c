#include "libpack/common/json.h"
#include "libpack/common/unicode.h"
#include "tests/unit/harness.h"

#include <string.h>

static cJSON *parse(const char *text, pack_error *error)
{
	/* A copy with no NUL after it, so that a sanitizer sees any read past the end. */
	return json_parse(arena_copy(&test_arena, text, strlen(text), 1), strlen(text), error);
}

static const char *const sound[] = {
	"0",  "-0.5e+3",       " [ true, false, null ]\r\n",
	"{}", "\"\\\\u0000\"", "\"\\ud83d\\ude00\\/é\"",
};

START_TEST(json_is_read)
{
	cJSON *value = parse(sound[_i], NULL);
	ck_assert_ptr_nonnull(value);
	cJSON_Delete(value);
}

static const struct {
	const char *text, *fault;
} unsound[] = {
	{ "", "a syntax error" },
	{ "01", "a malformed number" },
	{ "1.", "a malformed number" },
	{ "-", "a malformed number" },
	{ "1e", "a malformed number" },
	{ "+1", "an unexpected character at byte 1" },
	{ "\xef\xbb\xbf{}", "an unexpected character" },
	{ "[1,]", "a syntax error" },
	{ "{\"a\" 1}", "a syntax error" },
	{ "tru", "a syntax error" },
	{ "[]]", "an unexpected bracket" },
	{ "{} {}", "more after the end at byte 4" },
	{ "\"a", "an unclosed string" },
	{ "\"a\\", "an unknown escape" },
	{ "\"\\x41\"", "an unknown escape" },
	{ "\"\\u12g4\"", "a malformed \\u escape" },
	{ "\"a\\u0000b\"", "a NUL in a string" },
	{ "\"\\ud83d\"", "a syntax error" },
	{ "\"a\tb\"", "a control character" },
	{ "\"\xff\"", "invalid UTF-8" },
};

START_TEST(what_is_not_json_is_refused_with_its_fault)
{
	pack_error error;
	ck_assert_ptr_null(parse(unsound[_i].text, &error));
	ck_assert_int_eq(error.code, PACK_ERROR_DAMAGED);
	ck_assert_msg(strstr(error.message, unsound[_i].fault), "%s", error.message);
}

START_TEST(nesting_ends_at_64)
{
	char text[2 * 65];
	memset(text, '[', 65);
	memset(text + 65, ']', 65);
	ck_assert_ptr_null(json_parse(text, sizeof text, NULL));
	cJSON *value = json_parse(text + 1, sizeof text - 2, NULL);
	ck_assert_ptr_nonnull(value);
	cJSON_Delete(value);
}

START_TEST(members_are_found_by_exact_name_and_type)
{
	cJSON *value =
		parse("{\"text\":\"a\",\"count\":7,\"low\":-1,\"high\":1e300,\"list\":[1]}", NULL);
	ck_assert_str_eq(json_get_text(value, "text"), "a");
	ck_assert(!json_get_text(value, "Text") && !json_get_text(value, "count"));
	ck_assert(!json_member(json_member(value, "list"), "text") && !json_member(NULL, "text"));
	ck_assert_uint_eq(json_get_count(value, "count", 9), 7);
	static const char *const others[] = { "text", "low", "high", "absent" };
	for (size_t i = 0; i < COUNT_OF(others); i++)
		ck_assert_uint_eq(json_get_count(value, others[i], 9), 9);
	cJSON_Delete(value);
}

START_TEST(commas_come_only_between_values)
{
	struct buffer *out = arena_buffer(&test_arena);
	json_object(out, NULL);
	json_texts(out, "none", NULL, 0);
	json_texts(out, "some", (const char *[]){ "[", "a:", NULL }, 3);
	json_integer(out, "least", INT64_MIN);
	json_bool(out, "\"", false);
	json_end_object(out);
	buffer_add_text(out, "\n");
	json_raw(out, NULL, "1");
	ck_assert_str_eq(buffer_text(out), "{\"none\":[],\"some\":[\"[\",\"a:\",null],"
	                                   "\"least\":-9223372036854775808,\"\\\"\":false}\n1");
}

START_TEST(controls_are_escaped_and_invalid_bytes_replaced)
{
	struct buffer *out = arena_buffer(&test_arena);
	json_text(out, NULL, "\n\t\x1b\x7f\xc2\x9b\\é\xff\xc3");
	ck_assert_str_eq(buffer_text(out),
	                 "\"\\n\\t\\u001b\\u007f\\u009b\\\\é\xef\xbf\xbd\xef\xbf\xbd\"");
}

START_TEST(every_character_is_read_back_as_it_was_written)
{
	struct buffer *text = arena_buffer(&test_arena), *out = arena_buffer(&test_arena);
	for (int32_t character = 1; character <= 0x10ffff; character++)
		if (character < 0xd800 || character > 0xdfff)
			utf8_add(text, character);
	json_text(out, NULL, buffer_text(text));
	cJSON *value = parse(buffer_text(out), NULL);
	ck_assert(cJSON_IsString(value) && strcmp(value->valuestring, text->data) == 0);
	cJSON_Delete(value);
}

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, json_is_read, 0, COUNT_OF(sound));
	tcase_add_loop_test(tests, what_is_not_json_is_refused_with_its_fault, 0,
	                    COUNT_OF(unsound));
	tcase_add_test(tests, nesting_ends_at_64);
	tcase_add_test(tests, members_are_found_by_exact_name_and_type);
	tcase_add_test(tests, commas_come_only_between_values);
	tcase_add_test(tests, controls_are_escaped_and_invalid_bytes_replaced);
	tcase_add_test(tests, every_character_is_read_back_as_it_was_written);
}
