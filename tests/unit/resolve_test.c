/* The resolver at scale, and a saved state's text. resolve_cases/ has the rules of order. */
#include "tests/unit/world.h"

#include "daemon/order/advice.h"
#include "daemon/order/explain/wording.h"

#include <sys/resource.h>

START_TEST(a_refusal_that_takes_a_long_search_cites_real_rules)
{
	struct world world = { 0 };
	world_put_pigeons(&world, 8);
	world_put(&world, "easy", "");
	world_put(&world, "optional", "recommends <pigeons>");
	world_scan(&world);
	ck_assert(!world_run(&world, "load pigeons easy"));
	ck_assert_ptr_nonnull(strstr(test_report.message, "cannot load pigeons: pigeon"));
	ck_assert_ptr_nonnull(
		strstr(test_report.message, "pigeons requires pigeon7 (/r/pigeons.pack/Info:1)"));
	ck_assert_ptr_nonnull(strstr(test_report.message, "conflicts with hole"));
	ck_assert_ptr_null(strstr(test_report.message, "easy"));
	ck_assert(world_run(&world, "load optional"));
	ck_assert_ptr_nonnull(strstr(test_report.notices.at[0], "conflicts with pigeon"));
}

static bool count_down(void *left, const char *task, uint64_t done, uint64_t total)
{
	(void)task, (void)done, (void)total;
	return --*(int *)left > 0;
}

START_TEST(a_search_ends_as_soon_as_nobody_waits_for_it)
{
	struct world world = { 0 };
	world_put_pigeons(&world, 14);
	world_scan(&world);
	const hold_list holds = { &(struct hold){ .want.spec = "pigeons", .holder = "process 7" },
		                  1, 1 };
	for (int polls = 1; polls < 40; polls += 3) {
		int left = polls;
		struct report report = { .arena = &test_arena,
			                 .progress = count_down,
			                 .context = &left };
		struct state order;
		ck_assert(
			!resolve_holds(world.catalog, &world.saved, &holds, NULL, &order, &report));
		ck_assert_ptr_nonnull(strstr(report.message, "cancelled"));
		ck_assert_int_eq(left, 0);
	}
}

enum { MANY = 100000, MOST_BYTES_A_PACK = 4096 };

/* Of the process, since the resolver frees its working memory before it returns. */
static size_t peak_bytes(void)
{
	struct rusage usage;
	ck_assert_int_eq(getrusage(RUSAGE_SELF, &usage), 0);
	return (size_t)usage.ru_maxrss * 1024;
}

static const char *many_names(int first)
{
	struct buffer *names = arena_buffer(&test_arena);
	for (int i = first; i < MANY; i++)
		buffer_printf(names, "p%d,\n", i);
	return buffer_text(names);
}

/* The Info of p0; that of the others, where %d is the next one's number; and that of the last. */
static const struct {
	const char *first_key, *middle, *last, *command;
	size_t loaded; /* 0 for a refusal */
} shapes[] = {
	{ NULL, "requires <p%d>", "", "load p0", MANY },
	{ NULL, "requires <p%d>", "requires <nothing>", "load p0", 0 },
	{ NULL, "requires <p%d>", "requires <p0>", "load p0", 0 },
	{ NULL, "requires <p%d>", "conflicts <p0>", "load p0", 0 },
	{ NULL, "requires <p%d>", "", "load *", MANY },
	{ "requires", "", "", "load p0", MANY },
	{ "recommends", "requires <p0>", "", "load p0", MANY },
	{ "recommends", "requires <p%d>", "requires <nothing>", "load p0", 1 },
	{ "recommends", "alias: x\nconflicts <x>", "", "load p0", 3 },
};

START_TEST(a_hundred_thousand_packs_take_memory_in_proportion)
{
	struct world world = { 0 };
	for (int i = 0; i < MANY; i++) {
		const char *info = i == MANY - 1
		                           ? shapes[_i].last
		                           : arena_printf(&test_arena, shapes[_i].middle, i + 1);
		if (i == 0 && shapes[_i].first_key)
			info = arena_printf(&test_arena, "%s <%s>", shapes[_i].first_key,
			                    many_names(1));
		world_put(&world, arena_printf(&test_arena, "p%d", i), info);
	}
	world_scan(&world);
	const size_t before = peak_bytes();
	ck_assert_int_eq(world_run(&world, shapes[_i].command), shapes[_i].loaded > 0);
	ck_assert_uint_eq(world.order.members.count, shapes[_i].loaded);
	ck_assert_uint_lt(peak_bytes() - before, (size_t)MANY * MOST_BYTES_A_PACK);
	ck_assert_uint_lt(test_report.notices.count, 100);
	if (!shapes[_i].loaded)
		ck_assert_uint_lt(strlen(test_report.message), 4096);
	ck_assert(world_run(&world, "unload p0 --cascade"));
}

/* The Info of each provider of the alias, and that of each user. */
static const struct {
	const char *provider, *user;
	bool loads;
} alias_rules[] = {
	{ "alias: x", "loadAfter <x>", true },    { "alias: x", "loadBefore <x>", true },
	{ "alias: x", "requires <x>", true },     { "alias: x", "conflicts <x>", false },
	{ "alias: x\nloadAfter <x>", "", false },
};

START_TEST(a_rule_on_an_alias_costs_its_users_plus_its_providers)
{
	enum { EACH = 5000 };
	struct world world = { 0 };
	for (int i = 0; i < EACH; i++) {
		world_put(&world, arena_printf(&test_arena, "p%d", i), alias_rules[_i].provider);
		world_put(&world, arena_printf(&test_arena, "u%d", i), alias_rules[_i].user);
	}
	world_put(&world, "n", "");
	world_scan(&world);
	const size_t before = peak_bytes();
	ck_assert_int_eq(world_run(&world, "load u* p*"), alias_rules[_i].loads);
	ck_assert(world_run(&world, "load n") && world_run(&world, "unload n"));
	ck_assert_uint_lt(peak_bytes() - before, (size_t)4 * EACH * MOST_BYTES_A_PACK);
	const struct situation now = world_situation(&world);
	ck_assert_uint_eq(order_audit(&test_arena, &now).count, 0);
}

/* Either of the next two packs satisfies each requirement, but only one choice keeps them all. */
START_TEST(a_long_lock_with_a_choice_at_every_pack_is_applied_as_it_is)
{
	enum { COUNT = 20000 };
	struct world world = { 0 };
	for (int i = 0; i < COUNT; i++)
		world_put(&world, arena_printf(&test_arena, "p%d", i),
		          i < COUNT - 1 ? arena_printf(&test_arena, "requires <\"p%d|p%d\">", i + 1,
		                                       i + 2)
		                        : "");
	world_scan(&world);
	struct world other = world;
	ck_assert(world_run(&world, "load p0"));
	ck_assert_uint_eq(world.saved.members.count, COUNT);
	ck_assert(world_apply_lock(&other, &world.saved));
	ck_assert(state_same(&other.saved, &world.saved));
}

static const char *const damaged[] = {
	"pack\ta\t1\t/r/a.pack",
	"want\ta\n",
	"pack\ta\t1\n",
	"pack\ta b\t1\t/r/a.pack\n",
	"pack\ta\t1\t/r/a.pack\npack\tA\t1\t/r/A.pack\n",
	"pack\ta\t1\t/r/a\\q.pack\n",
	"pack\ta\t1\t/r/a.pack\nwith\tb\n",
	"pack\ta\t1\t/r/a.pack\nrequires\t1\ta\n",
	"pack\ta\t1\t/r/a.pack\nrequires\t2\tb\n",
	"pack\ta\t1\t/r/a.pack\nrequires\t4294967297\tb\n",
};

START_TEST(a_damaged_state_is_refused)
{
	struct state state;
	ck_assert(!state_parse(damaged[_i], strlen(damaged[_i]), &state, &test_report));
	ck_assert_int_eq(test_report.code, PACK_ERROR_DAMAGED);
}

START_TEST(odd_characters_survive_a_save)
{
	const char text[] = "pack\td\t1.0\\tbeta\t/r\\n\\\\/d.pack\n"
			    "pack\ta\t0\t/r/a.pack\nwant\ta\nwith\te\nwithout\tr\nno-recommends\n"
			    "requires\t1\td >= 1\n";
	struct state state;
	struct buffer *written = arena_buffer(&test_arena);
	ck_assert(state_parse(text, strlen(text), &state, &test_report));
	ck_assert_str_eq(state.members.at[0].source, "/r\n\\/d.pack");
	state_write(&state, written);
	ck_assert_str_eq(buffer_text(written), text);
}

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_damaged_state_is_refused, 0, COUNT_OF(damaged));
	tcase_add_test(tests, odd_characters_survive_a_save);
	tcase_add_loop_test(scale_tests, a_rule_on_an_alias_costs_its_users_plus_its_providers, 0,
	                    COUNT_OF(alias_rules));
	tcase_add_test(scale_tests, a_refusal_that_takes_a_long_search_cites_real_rules);
	tcase_add_test(scale_tests, a_search_ends_as_soon_as_nobody_waits_for_it);
	tcase_add_test(scale_tests, a_long_lock_with_a_choice_at_every_pack_is_applied_as_it_is);
	tcase_add_loop_test(scale_tests, a_hundred_thousand_packs_take_memory_in_proportion, 0,
	                    COUNT_OF(shapes));
}
