#include "libpack/common/glob.h"
#include "tests/unit/harness.h"

#include <string.h>

static const struct {
	const char *pattern, *text;
	bool matches;
} cases[] = {
	{ "", "", true },
	{ "", "a", false },
	{ "*", "", true },
	{ "asset.*", "asset.model.box", true },
	{ "asset.*", "asset", false },
	{ "*.png", "gfx/a.png", false },
	{ "*/*.png", "gfx/a.png", true },
	{ "**.png", "gfx/deep/a.png", true },
	{ "**/a", "a", true },
	{ "**/a", "x/y/a", true },
	{ "**/a", "xa", false },
	{ "x/**/a", "x/a", true },
	{ "x**/a", "xa", false },
	{ "?", "é", true },
	{ "??", "é", false },
	{ "a?b", "a/b", false },
	{ "?", "\xff", true },
	{ "[a-c]", "b", true },
	{ "[a-c]", "d", false },
	{ "[!a-c]", "d", true },
	{ "[^a-c]", "b", false },
	{ "[!a]", "/", false },
	{ "[à-ü]", "é", true },
	{ "[]]", "]", true },
	{ "[a-]", "-", true },
	{ "[*]", "a", false },
	{ "[a", "[a", true },
	{ "[", "[", true },
	{ "[!", "a", false },
};

START_TEST(each_wildcard_matches_what_it_should)
{
	ck_assert_msg(glob_match(cases[_i].pattern, cases[_i].text) == cases[_i].matches,
	              "%s against %s", cases[_i].pattern, cases[_i].text);
}

START_TEST(wildcards_are_told_from_plain_names)
{
	ck_assert(glob_has_wildcard("a*") && glob_has_wildcard("a?") && glob_has_wildcard("[ab]"));
	ck_assert(!glob_has_wildcard("a.b-c_1/d]") && !glob_has_wildcard(""));
}

/* Tries every length for every star. */
static bool matches_slowly(const char *pattern, const char *text, bool starts_segment)
{
	const size_t stars = strspn(pattern, "*");
	if (!*pattern)
		return !*text;
	if (!stars)
		return *text && (*pattern == '?' ? *text != '/' : *pattern == *text) &&
		       matches_slowly(pattern + 1, text + 1, *pattern == '/');
	const bool takes_folders = stars > 1 && starts_segment && pattern[stars] == '/';
	for (const char *rest = text;; rest++) {
		if ((!takes_folders || rest == text || rest[-1] == '/') &&
		    matches_slowly(pattern + stars + takes_folders, rest, takes_folders))
			return true;
		if (!*rest || (stars == 1 && *rest == '/'))
			return false;
	}
}

static void make_word(uint64_t *seed, const char *letters, char *word, uint32_t room)
{
	const uint32_t length = random_below(seed, room);
	for (uint32_t i = 0; i < length; i++)
		word[i] = letters[random_below(seed, (uint32_t)strlen(letters))];
	word[length] = '\0';
}

START_TEST(random_patterns_match_as_by_trying_everything)
{
	uint64_t seed = 1;
	for (int round = 0; round < 300000; round++) {
		char pattern[11], text[9];
		make_word(&seed, "ab/?***", pattern, sizeof pattern);
		make_word(&seed, "aab/", text, sizeof text);
		if (glob_match(pattern, text) != matches_slowly(pattern, text, true))
			ck_abort_msg("%s against %s", pattern, text);
	}
}

START_TEST(many_stars_do_not_multiply_the_work)
{
	char text[256] = "";
	memset(text, 'a', sizeof text - 1);
	ck_assert(!glob_match("*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*b", text));
	ck_assert(!glob_match("**a*a**a*a**a*a**a*a**a*a**a*a**a*a**a*a*b", text));
}

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, each_wildcard_matches_what_it_should, 0, COUNT_OF(cases));
	tcase_add_test(tests, wildcards_are_told_from_plain_names);
	tcase_add_test(tests, random_patterns_match_as_by_trying_everything);
	tcase_add_test(tests, many_stars_do_not_multiply_the_work);
}
