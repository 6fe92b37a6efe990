#include "daemon/store/repository/url.h"
#include "tests/unit/harness.h"

START_TEST(a_url_is_shown_without_its_secrets)
{
	static const char *const urls[][2] = {
		{ "http://host:80/a@b", "http://host:80/a@b" },
		{ "http://[::1]:80/a@b", "http://[::1]:80/a@b" },
		{ "http://me:secret@[::1]/a", "http://[::1]/a" },
		{ "http://me:sec/ret@host/a", "http://host/a" },
		{ "http://me:sec?ret@host/a", "http://host/a" },
		{ "http://me:sec@ret@host/a?secret", "http://host/a" },
		{ "http://host?token=sec@ret", "http://host" },
		{ "http://host:80#sec@ret", "http://host:80" },
		{ "/folder/a@b?c", "/folder/a@b?c" },
	};
	for (size_t i = 0; i < COUNT_OF(urls); i++)
		ck_assert_str_eq(url_shown(&test_arena, urls[i][0]), urls[i][1]);
}

void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_url_is_shown_without_its_secrets);
}
