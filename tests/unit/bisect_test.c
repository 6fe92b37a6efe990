/* The search of a bisect, against made-up games, on orders that the resolver gives. */
#include "daemon/bisect/search.h"
#include "daemon/bisect/suspects.h"
#include "daemon/order/advice.h"
#include "tests/unit/world.h"

enum { PACKS = 200, RUNS_FOR_ONE = 13, RUNS_FOR_TWO = 22, MOST_RUNS = 400 };

struct game {
	struct world *world; /* if not NULL, each step's rules are checked */
	const index_list *required;
	const char *suspects;
	bool is_manual;
	index_list causes[2]; /* it fails if all the packs of either are loaded */
	bool always_fails;
	index_list untestable; /* it is skipped with the first of these and without the second */
	size_t wrong_run;      /* from 1 */
	uint32_t skip_percent;
	uint64_t seed;
	size_t runs;
};

static index_list indexes(size_t count, const uint32_t *at)
{
	return (index_list){ arena_copy(&test_arena, at, count, sizeof *at), count, count };
}

#define PACKS_AT(...) \
	indexes(sizeof((uint32_t[]){ __VA_ARGS__ }) / sizeof(uint32_t), (uint32_t[]){ __VA_ARGS__ })

static bool fails(const struct game *game, const char *set)
{
	bool any = game->always_fails;
	for (size_t i = 0; i < COUNT_OF(game->causes); i++) {
		bool all = game->causes[i].count;
		LIST_EACH (pack, &game->causes[i])
			all &= set[*pack] == '1';
		any |= all;
	}
	return any;
}

static enum verdict play(struct game *game, const char *set)
{
	const index_list *pair = &game->untestable;
	game->runs++;
	if ((pair->count && set[pair->at[0]] == '1' && set[pair->at[1]] == '0') ||
	    random_below(&game->seed, 100) < game->skip_percent)
		return VERDICT_SKIP;
	return fails(game, set) != (game->runs == game->wrong_run) ? VERDICT_BAD : VERDICT_GOOD;
}

static void check_rules(const struct game *game, const char *set, struct arena *scratch)
{
	const struct state step = bisect_state(scratch, &game->world->saved, game->suspects, set);
	const text_list broken = order_audit(
		scratch, &(struct situation){ game->world->catalog, &step, .order = &step });
	if (broken.count)
		ck_abort_msg("%s", broken.at[0]);
}

/* The result lasts until the next call. */
static struct bisect_result bisect(struct game *game)
{
	static struct arena kept, scratch;
	arena_reset(&kept);
	struct bisect_record record = { .is_automatic = !game->is_manual,
		                        .suspects = game->suspects };
	for (game->runs = 0; game->runs < MOST_RUNS;) {
		arena_reset(&scratch);
		const struct bisect_result result =
			bisect_search(&scratch, &record, game->required);
		if (result.outcome != BISECT_TESTING)
			return result;
		if (game->world)
			check_rules(game, result.set, &scratch);
		LIST_ADD(&kept, &record.trials,
		         (struct trial){ play(game, result.set), arena_text(&kept, result.set) });
	}
	ck_abort_msg("the search does not end");
}

static char *closure(const struct game *game, char *set)
{
	for (size_t i = strlen(set); i-- > 0;)
		if (set[i] == '1')
			LIST_EACH (pack, &game->required[i])
				set[*pack] = '1';
	return set;
}

/* Check writes to a pipe for each assertion that holds, which is too slow for these loops. */
static void expect_least(struct game *game, size_t most_runs)
{
	const struct bisect_result result = bisect(game);
	char set[PACKS + 1];
	bool is_right = result.outcome == BISECT_FOUND && game->runs <= most_runs &&
	                fails(game, closure(game, memcpy(set, result.culprits, sizeof set))) &&
	                !strcmp(set, result.set);
	for (size_t i = 0; is_right && result.culprits[i]; i++) {
		if (result.culprits[i] == '0')
			continue;
		memcpy(set, result.set, sizeof set);
		set[i] = '0';
		is_right = !fails(game, set);
	}
	if (!is_right)
		ck_abort_msg("outcome %d after %zu runs, for a cause at %u: %s", result.outcome,
		             game->runs, game->causes[0].at[0], result.culprits);
}

static struct game without_rules(size_t count)
{
	char *suspects = NEW_ARRAY(&test_arena, char, count + 1);
	memset(suspects, '1', count);
	return (struct game){ .required = NEW_ARRAY(&test_arena, index_list, count),
		              .suspects = suspects };
}

static const char *random_info(uint64_t *seed, uint32_t own)
{
	static const char *const rules[] = {
		"requires <p%u>",           "requires <\"absent | p%u\">",
		"requires <\"p%u | p%u\">", "requires <p%u, p%u>",
		"requires <f%u>",           "recommends <p%u>",
		"loadAfter <p%u>",          "conflicts <rival>"
	};
	const uint32_t kind = random_below(seed, COUNT_OF(rules) + 1);
	const char *alias = arena_printf(&test_arena, "alias: f%u\n", own % 40);
	if (own < 5 || kind == COUNT_OF(rules))
		return alias;
	const uint32_t first = random_below(seed, own), second = random_below(seed, own);
	return arena_printf(
		&test_arena, "%s%s", alias,
		arena_printf(&test_arena, rules[kind], kind == 4 ? first % 40 : first, second));
}

static struct game random_list(struct world *world, uint64_t seed)
{
	const char *command = "load";
	world_put(world, "rival", "");
	for (uint32_t i = 0; i < PACKS; i++)
		world_put(world, arena_printf(&test_arena, "p%u", i), random_info(&seed, i));
	for (uint32_t i = 0; i < PACKS; i++)
		command = arena_printf(&test_arena, "%s p%u", command, (i * 77 + 5) % PACKS);
	world_scan(world);
	ck_assert_msg(world_run(world, command), "%s", test_report.message);
	const struct situation now = world_situation(world);
	const char *suspects = bisect_suspects(&test_arena, &now);
	ck_assert_uint_eq(set_count(suspects), PACKS);
	return (struct game){ .suspects = suspects,
		              .seed = seed,
		              .required = bisect_requirements(&test_arena, world->catalog,
		                                              &world->saved, suspects) };
}

/* Dependencies only make the range of the second search smaller, so this is the worst case. */
START_TEST(every_pack_and_every_pair_of_200_is_found_in_time)
{
	struct game game = without_rules(PACKS);
	for (uint32_t last = (uint32_t)_i; last < PACKS; last += 8) {
		game.causes[0] = PACKS_AT(last);
		expect_least(&game, RUNS_FOR_ONE);
		for (uint32_t first = 0; first < last; first++) {
			game.causes[0] = PACKS_AT(first, last);
			expect_least(&game, RUNS_FOR_TWO);
		}
	}
}

START_TEST(random_lists_keep_their_rules_and_give_up_their_culprits)
{
	struct world world = { 0 };
	struct game game = random_list(&world, (uint64_t)_i + 1);
	for (int turn = 0; turn < 30; turn++) {
		const uint32_t a = random_below(&game.seed, PACKS),
			       b = random_below(&game.seed, PACKS),
			       c = random_below(&game.seed, PACKS);
		game.world = turn ? NULL : &world;
		game.is_manual = turn % 3 == 2;
		game.causes[1].count = 0;
		game.causes[0] = PACKS_AT(a);
		expect_least(&game, RUNS_FOR_ONE);
		game.causes[0] = PACKS_AT(a, b);
		expect_least(&game, RUNS_FOR_TWO);
		game.causes[0] = PACKS_AT(a, b, c);
		expect_least(&game, 33);
		game.causes[0] = PACKS_AT(a);
		game.causes[1] = PACKS_AT(b);
		expect_least(&game, RUNS_FOR_ONE);
	}
}

START_TEST(a_second_cause_is_mentioned)
{
	struct game game = without_rules(PACKS);
	game.causes[0] = PACKS_AT(17);
	ck_assert(!bisect(&game).has_other_cause);
	game.causes[1] = PACKS_AT(150);
	ck_assert(bisect(&game).has_other_cause);
}

START_TEST(both_ends_are_checked)
{
	for (size_t count = 1; count <= PACKS; count += count < 5 ? 1 : 65) {
		struct game game = without_rules(count);
		game.is_manual = _i;
		ck_assert_int_eq(bisect(&game).outcome, BISECT_NEVER_FAILS);
		ck_assert_uint_le(game.runs, game.is_manual ? 9 : 1);
		game.always_fails = true;
		ck_assert_int_eq(bisect(&game).outcome, BISECT_ALWAYS_FAILS);
		ck_assert_uint_le(game.runs, game.is_manual ? 9 : 2);
	}
}

START_TEST(skipped_sets_are_gone_around)
{
	struct game game = without_rules(PACKS);
	game.seed = (uint64_t)_i + 1;
	for (int turn = 0; turn < 50; turn++) {
		const uint32_t culprit = 1 + random_below(&game.seed, PACKS - 1);
		game.causes[0] = PACKS_AT(culprit);
		game.untestable = PACKS_AT(random_below(&game.seed, culprit), culprit);
		game.skip_percent = 0;
		expect_least(&game, 25);
		game.untestable.count = 0;
		game.skip_percent = 20;
		const struct bisect_result result = bisect(&game);
		ck_assert(result.outcome == BISECT_FOUND || result.outcome == BISECT_UNDECIDED);
		ck_assert(result.culprits[culprit] == '1');
		ck_assert(set_count(result.culprits) == 1 || result.may_be_fewer ||
		          result.outcome == BISECT_UNDECIDED);
	}
	game.skip_percent = 100;
	ck_assert_int_eq(bisect(&game).outcome, BISECT_UNDECIDED);
	ck_assert_uint_le(game.runs, 14);
}

START_TEST(one_wrong_verdict_never_blames_an_innocent_pack_in_silence)
{
	struct game game = without_rules(PACKS);
	for (uint32_t culprit = (uint32_t)_i; culprit < PACKS; culprit += 2) {
		game.causes[0] = PACKS_AT(culprit);
		for (game.wrong_run = 3; game.wrong_run <= RUNS_FOR_ONE; game.wrong_run++) {
			const struct bisect_result result = bisect(&game);
			const bool is_right =
				result.culprits[culprit] == '1' && set_count(result.culprits) == 1;
			if (game.runs > 45 || !(is_right || result.outcome == BISECT_FLAKY))
				ck_abort_msg("%u, wrong in run %zu: outcome %d after %zu runs: %s",
				             culprit, game.wrong_run, result.outcome, game.runs,
				             result.culprits);
		}
	}
}

START_TEST(held_and_missing_packs_are_left_alone)
{
	struct world world = { 0 };
	world_put(&world, "base", "");
	world_put(&world, "engine", "requires <base>");
	world_put(&world, "gone", "");
	world_put(&world, "mod", "requires <base>");
	world_scan(&world);
	ck_assert(world_run(&world, "load base gone mod") && world_run(&world, "hold engine"));
	world_remove(&world, "gone");
	world_scan(&world);
	const char *suspects =
		bisect_suspects(&test_arena, &(struct situation){ world.catalog, &world.saved,
	                                                          .order = &world.order });
	ck_assert_str_eq(suspects, "001");
	const struct state step = bisect_state(&test_arena, &world.saved, suspects, "000");
	ck_assert_str_eq(order_text(&step), "base [gone]");
}

void add_tests(TCase *tests)
{
	tcase_add_loop_test(scale_tests, every_pack_and_every_pair_of_200_is_found_in_time, 0, 8);
	tcase_add_loop_test(tests, random_lists_keep_their_rules_and_give_up_their_culprits, 0, 20);
	tcase_add_test(tests, a_second_cause_is_mentioned);
	tcase_add_loop_test(tests, both_ends_are_checked, 0, 2);
	tcase_add_loop_test(tests, skipped_sets_are_gone_around, 0, 4);
	tcase_add_loop_test(tests, one_wrong_verdict_never_blames_an_innocent_pack_in_silence, 0,
	                    2);
	tcase_add_test(tests, held_and_missing_packs_are_left_alone);
}
