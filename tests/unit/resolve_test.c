/* The resolver on locks, at scale and at its limits. resolve_cases_test.c has the rules of order.
 */
#include "tests/unit/world.h"

#include "daemon/order/advice.h"
#include "daemon/order/explain/wording.h"

#include <sys/resource.h>

/* `packs` is "NAME: INFO" for each, with "; " between them and " & " for a line end. `steps` has
 * " / " between commands, where "put NAME: INFO" changes the disk. `outcome` is the order. */
struct story {
	const char *packs, *steps, *outcome;
};

/* Cuts the first part off *rest, which is NULL after the last. */
static char *cut(char **rest, const char *separator)
{
	char *part = *rest, *end = strstr(part, separator);
	*rest = end ? end + strlen(separator) : NULL;
	if (end)
		*end = '\0';
	return part;
}

static void put(struct world *world, char *text)
{
	const char *name = cut(&text, ":");
	for (char *end = text; end && (end = strchr(end, '&'));)
		*end = '\n';
	world_put(world, name, text);
}

static struct world played(const struct story *story)
{
	struct world world = { 0 };
	for (char *rest = arena_text(&test_arena, story->packs); rest;)
		put(&world, cut(&rest, "; "));
	for (char *rest = arena_text(&test_arena, story->steps); rest;) {
		char *step = cut(&rest, " / ");
		const bool is_edit = strncmp(step, "put ", strlen("put ")) == 0;
		if (is_edit)
			put(&world, step + strlen("put "));
		world_scan(&world);
		ck_assert_msg(is_edit || world_run(&world, step), "%s", test_report.message);
	}
	ck_assert_str_eq(order_text(&world.order), story->outcome);
	return world;
}

/* The lock of the outcome is applied from nothing, and over what `elsewhere` gives. */
static const struct {
	struct story story;
	const char *elsewhere;
} locks[] = {
	{ { "b: requires <y, x>; d: alias: y; f: alias <x, y>", "load b", "d f b" }, "load f b" },
	{ { "a: requires <\"p|q\">; c: recommends <q>; p:; q:", "load a c", "p a q c" },
	  "load c a" },
	{ { "a: recommends <\"p|q\">; p:; q:", "load a --without p", "q a" }, "load a" },
	{ { "a: alias: x & recommends <c>; c: recommends <x>; d: requires <x>; e: alias: x",
	    "load d / load e --before c", "e c a d" },
	  "load e d" },
	{ { "a: alias: x & requires <e>; b: requires <x>; e: alias: x", "load b", "e a b" },
	  "load e b" },
	{ { "a: extras <e>; e:", "load a --with e", "e a" }, "load a --no-recommends" },
};

START_TEST(a_lock_that_is_applied_gives_the_same_lock)
{
	const struct world world = played(&locks[_i].story);
	for (int from_nothing = 0; from_nothing < 2; from_nothing++) {
		struct world other = { .catalog = world.catalog };
		ck_assert(from_nothing || world_run(&other, locks[_i].elsewhere));
		ck_assert(world_apply_lock(&other, &world.saved));
		ck_assert_str_eq(lock_text(&other.saved), lock_text(&world.saved));
	}
}

START_TEST(a_locked_dependency_that_no_rule_is_left_for_becomes_wanted)
{
	const struct world world = played(&(struct story){
		"a: requires <p, q>; p:; q:", "load a / put a: requires <q>", "p q a" });
	struct world other = { .catalog = world.catalog };
	ck_assert(world_apply_lock(&other, &world.saved) && world_run(&other, "unload a"));
	ck_assert_str_eq(order_text(&other.order), "p");
}

START_TEST(a_rule_keeps_every_locked_dependency_that_nothing_else_does)
{
	const struct world world = played(&(struct story){
		"a: requires <p, q>; p:; q:", "load a / put a: requires <\"p|q\">", "p q a" });
	struct world other = { .catalog = world.catalog };
	ck_assert(world_apply_lock(&other, &world.saved) && world_run(&other, "load a") &&
	          world_run(&other, "apply p;q;a"));
	ck_assert_str_eq(lock_text(&other.saved), lock_text(&world.saved));
	ck_assert(world_run(&other, "unload a"));
	ck_assert_uint_eq(other.order.members.count, 0);
}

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

/* Of the process, as the resolver frees its puzzles before it returns. */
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

/* Those of the providers and of the users. */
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
	const struct situation now = { world.catalog, &world.saved, &world.order, world.holds };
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
	tcase_add_test(tests, a_rule_keeps_every_locked_dependency_that_nothing_else_does);
	tcase_add_loop_test(scale_tests, a_rule_on_an_alias_costs_its_users_plus_its_providers, 0,
	                    COUNT_OF(alias_rules));
	tcase_add_test(scale_tests, a_refusal_that_takes_a_long_search_cites_real_rules);
	tcase_add_test(scale_tests, a_search_ends_as_soon_as_nobody_waits_for_it);
	tcase_add_loop_test(tests, a_lock_that_is_applied_gives_the_same_lock, 0, COUNT_OF(locks));
	tcase_add_test(tests, a_locked_dependency_that_no_rule_is_left_for_becomes_wanted);
	tcase_add_test(scale_tests, a_long_lock_with_a_choice_at_every_pack_is_applied_as_it_is);
	tcase_add_loop_test(scale_tests, a_hundred_thousand_packs_take_memory_in_proportion, 0,
	                    COUNT_OF(shapes));
	tcase_add_loop_test(tests, a_damaged_state_is_refused, 0, COUNT_OF(damaged));
	tcase_add_test(tests, odd_characters_survive_a_save);
}
