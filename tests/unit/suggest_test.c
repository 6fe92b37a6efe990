#include "daemon/support/suggest.h"
#include "libpack/common/edit_distance.h"
#include "tests/unit/harness.h"

static const struct {
	const char *a, *b;
	size_t distance;
} distances[] = {
	{ "", "", 0 },         { "same", "same", 0 },      { "", "abc", 3 },
	{ "load", "lod", 1 },  { "load", "laod", 1 },      { "load", "road", 1 },
	{ "abcd", "badc", 2 }, { "kitten", "sitting", 3 }, { "abcdef", "uvwxyz", 6 },
};

START_TEST(the_distance_counts_slips_up_to_a_bound)
{
	const size_t distance = distances[_i].distance;
	for (size_t most = 0; most < 8; most++) {
		const size_t expected = distance <= most ? distance : most + 1;
		ck_assert_uint_eq(edit_distance(distances[_i].a, distances[_i].b, most), expected);
		ck_assert_uint_eq(edit_distance(distances[_i].b, distances[_i].a, most), expected);
	}
}

START_TEST(words_longer_than_any_name_are_far_from_all)
{
	const char *a = arena_printf(&test_arena, "a%999s", "");
	const char *b = arena_printf(&test_arena, "b%999s", "");
	ck_assert_uint_eq(edit_distance(a, b, 3), 4);
	ck_assert_uint_eq(edit_distance(a, b + 745, 3), 4);
}

static const struct {
	const char *word, *known[6], *meant;
} offers[] = {
	{ "lst", { "list", "lock" }, "list" },
	{ "abcd", { "abxy" }, NULL },
	{ "renderer", { "net.client.renderer", "net.prerenderer" }, "net.client.renderer" },
	{ "rendrer", { "net.client.renderer" }, "net.client.renderer" },
	{ "gui", { "a.gui", "a.gum" }, "a.gui" },
	{ "sound", { "sounds", "sounds", "round" }, "sounds or round" },
	{ "sound", { "bounds", "rounds", "hounds", "found", "mounds" }, "found, bounds or rounds" },
};

START_TEST(the_three_nearest_are_named_once_each)
{
	struct suggestions near = { .key = offers[_i].word };
	for (const char *const *known = offers[_i].known; *known; known++)
		suggestions_offer(&near, *known, *known);
	ck_assert_pstr_eq(suggestions_text(&test_arena, &near), offers[_i].meant);
}

START_TEST(a_name_is_compared_folded_and_shown_as_spelled)
{
	struct suggestions near = { .key = "loadaftr" };
	suggestions_offer(&near, "loadAfter", "loadafter");
	ck_assert_pstr_eq(suggestions_text(&test_arena, &near), "loadAfter");
}

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, the_distance_counts_slips_up_to_a_bound, 0, COUNT_OF(distances));
	tcase_add_test(tests, words_longer_than_any_name_are_far_from_all);
	tcase_add_loop_test(tests, the_three_nearest_are_named_once_each, 0, COUNT_OF(offers));
	tcase_add_test(tests, a_name_is_compared_folded_and_shown_as_spelled);
}
