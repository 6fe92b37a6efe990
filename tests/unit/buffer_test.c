#include "libpack/common/buffer.h"
#include "tests/unit/harness.h"

#include <stdlib.h>
#include <string.h>

START_TEST(text_of_any_length_is_whole_and_ended)
{
	for (int length = 0; length < 600; length++) {
		struct buffer added = { 0 }, printed = { 0 };
		buffer_printf(&printed, "<");
		buffer_printf(&printed, "%*s", length, "");
		buffer_add_text(&added, "<");
		for (int i = 0; i < length; i++)
			buffer_add(&added, " x", 1);
		ck_assert(added.length == (size_t)length + 1 && added.length < added.room);
		ck_assert(printed.length == added.length && strlen(added.data) == added.length);
		ck_assert_str_eq(added.data, printed.data);
		buffer_free(&added);
		buffer_free(&printed);
	}
}

START_TEST(either_end_can_be_dropped)
{
	struct buffer *buffer = arena_buffer(&test_arena);
	buffer_truncate(buffer, 0);
	buffer_drop_front(buffer, 0);
	buffer_add(buffer, "ab\0cdef", 7);
	buffer_drop_front(buffer, 3);
	ck_assert_str_eq(buffer->data, "cdef");
	buffer_truncate(buffer, 2);
	ck_assert_str_eq(buffer->data, "cd");
	ck_assert_uint_eq(buffer->length, 2);
}

START_TEST(a_failure_lasts_until_it_is_cut_off)
{
	struct buffer *buffer = arena_buffer(&test_arena);
	buffer_add_text(buffer, "kept");
	ck_assert(!buffer_reserve(buffer, SIZE_MAX));
	buffer_add_text(buffer, "lost");
	buffer_printf(buffer, "%d", 1);
	ck_assert(buffer->failed);
	ck_assert_str_eq(buffer->data, "kept");
	buffer_truncate(buffer, buffer->length);
	buffer_add_text(buffer, "!");
	ck_assert_str_eq(buffer_text(buffer), "kept!");
}

START_TEST(taking_gives_text_even_if_empty_but_none_after_a_failure)
{
	struct buffer buffer = { 0 };
	char *text = buffer_take(&buffer);
	ck_assert_pstr_eq(text, "");
	free(text);
	buffer_add_text(&buffer, "half");
	buffer_reserve(&buffer, SIZE_MAX / 2);
	ck_assert_ptr_null(buffer_take(&buffer));
	ck_assert(!buffer.data && !buffer.length && !buffer.failed);
}

START_TEST(a_shell_word_stays_one_word)
{
	static const char *const words[][2] = { { "a/b-1.2", "a/b-1.2" },
		                                { "a b", "'a b'" },
		                                { "it's", "'it'\\''s'" },
		                                { "a\nb", "'a\nb'" },
		                                { "", "''" } };
	for (size_t i = 0; i < COUNT_OF(words); i++) {
		struct buffer *buffer = arena_buffer(&test_arena);
		buffer_add_shell_word(buffer, words[i][0]);
		ck_assert_str_eq(buffer->data, words[i][1]);
	}
}

void add_tests(TCase *tests)
{
	tcase_add_test(tests, text_of_any_length_is_whole_and_ended);
	tcase_add_test(tests, a_shell_word_stays_one_word);
	tcase_add_test(tests, either_end_can_be_dropped);
	tcase_add_test(tests, a_failure_lasts_until_it_is_cut_off);
	tcase_add_test(tests, taking_gives_text_even_if_empty_but_none_after_a_failure);
}
