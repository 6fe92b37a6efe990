#include "libpack/common/unicode.h"
#include "tests/unit/harness.h"

#include <string.h>

static const char *const invalid[] = {
	"\x80",             /* a continuation alone */
	"\xe2\x82",         /* cut short */
	"\xc0\xaf",         /* an overlong '/' */
	"\xed\xa0\x80",     /* a surrogate */
	"\xf4\x90\x80\x80", /* past U+10FFFF */
};

START_TEST(invalid_utf8_is_found_wherever_it_is)
{
	ck_assert_uint_eq(utf8_next(invalid[_i], strlen(invalid[_i]), NULL), 0);
	for (int before = 0; before < 18; before++) {
		const char *text = arena_printf(&test_arena, "%*s%s%*s", before, "", invalid[_i],
		                                17 - before, "");
		ck_assert(!utf8_is_valid(text, strlen(text)) && !ascii_only(text, strlen(text)));
		ck_assert(utf8_is_valid(text, (size_t)before) && ascii_only(text, (size_t)before));
	}
}

START_TEST(characters_of_each_length_are_read_back)
{
	static const int32_t highest[] = { 0x7f, 0x7ff, 0xffff, 0x10ffff };
	struct buffer *text = arena_buffer(&test_arena);
	int32_t character;
	utf8_add(text, highest[_i]);
	ck_assert_uint_eq(utf8_next(text->data, text->length, &character), _i + 1);
	ck_assert_int_eq(character, highest[_i]);
	ck_assert_uint_eq(utf8_next(text->data, text->length - 1, NULL), 0);
}

START_TEST(windows_1252_differs_from_latin_1_where_it_should)
{
	struct buffer *text = arena_buffer(&test_arena);
	utf8_add_windows_1252(text, "a\x80\x93\x9f\xe9\x81", 6);
	ck_assert_str_eq(buffer_text(text), "a€“Ÿé\xc2\x81");
}

START_TEST(ascii_comparison_ignores_only_the_case_of_letters)
{
	ck_assert(ascii_same("Info.DEI", "info.dei", 100) && ascii_same("abX", "ABy", 2));
	ck_assert(!ascii_same("ab", "abc", 3) && !ascii_same("@[", "`{", 2));
	ck_assert(!ascii_same("É", "é", 2));
}

static const char *const foldings[][2] = {
	{ "", "" },
	{ "Net.DEngine/[A]", "net.dengine/[a]" },
	{ "CAFÉ", "café" },
	{ "CAFE\xcc\x81", "café" },
	{ "Straße", "strasse" },
	{ "ΟΔΟΣ οδος", "οδοσ οδοσ" },
	{ "①", "①" },
	{ "É\xffZ", "É\xffz" },
};

START_TEST(folding_gives_one_key_for_all_spellings)
{
	struct buffer *key = arena_buffer(&test_arena);
	buffer_add_text(key, "KEPT");
	fold_add(key, foldings[_i][0], strlen(foldings[_i][0]));
	ck_assert_str_eq(buffer_text(key), arena_printf(&test_arena, "KEPT%s", foldings[_i][1]));
}

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, invalid_utf8_is_found_wherever_it_is, 0, COUNT_OF(invalid));
	tcase_add_loop_test(tests, characters_of_each_length_are_read_back, 0, 4);
	tcase_add_test(tests, windows_1252_differs_from_latin_1_where_it_should);
	tcase_add_test(tests, ascii_comparison_ignores_only_the_case_of_letters);
	tcase_add_loop_test(tests, folding_gives_one_key_for_all_spellings, 0, COUNT_OF(foldings));
}
