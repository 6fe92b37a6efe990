/* The rules of the load order, a row each. */
#include "tests/unit/world.h"

#include <sys/resource.h>

/* `packs` is "NAME: INFO" for each, with "; " between them and " & " for a line end.
 * `steps` has " / " between commands. Besides those of world_run(), "put NAME: INFO" and "rm NAME"
 * change the disk. All but the last succeed. `outcome` is the order, or "!" and part of a refusal.
 */
struct story {
	const char *packs, *steps, *outcome;
};

static const struct story rows[] = {
	/* Choosing */
	{ "a: requires <b, c>; b_1:; b_2:; c: requires <b_1>", "load a", "b_1 c a" },
	{ "a_1:; a_2: requires <nothing>", "load a", "a_1" },
	{ "a: requires <\"c | b\">; b:; c:", "load a", "c a" },
	{ "a: requires <\"c | b\">; b:; c:", "load b / load a", "b a" },
	{ "a: requires <x>; c: alias: x; b: alias: x", "load a", "b a" },
	{ "a: requires <x>; x:; b: alias: x", "load b a", "b x a" },
	{ "a_1:; a: version: 1", "load a_1", "a_1" },
	{ "a: alias: x & conflicts <x>; b: alias: x & conflicts <x>", "load a / load b",
	  "!conflicts" },
	{ "p_1:; p_2:; p_1.pack/n: version: 5; p_2.pack/n: version: 3", "load p / load p.n",
	  "p_2 p.n_3" },
	/* Only a search shows that a_2 is no use. */
	{ "a_1:; a_2: requires <\"p|q\", \"r|s\">; p: conflicts <r, s>; q: conflicts <r, s>; r:; "
	  "s:",
	  "load a", "a_1" },
	{ "a: requires <\"p|q\", \"r|s\">; p: conflicts <r, s>; q: conflicts <r, s>; r:; s:",
	  "load a", "!conflicts with" },

	/* Recommendations and extras */
	{ "a: recommends <r, s>; r: requires <t, a>; s:; t:", "load a", "s a t r" },
	{ "a: requires <b>; b: recommends <r>; r: requires <a>", "load a", "b a r" },
	{ "a: recommends <r>; r: loadAfter <a>", "load a", "a r" },
	{ "a: recommends <b>; b: recommends <a>", "load a / unload a", "" },
	{ "a: recommends <r>; r: conflicts <b>; b:", "load a b", "a b" },
	{ "a: recommends <r>; r: requires <s>; s: requires <r>", "load a", "a" },
	{ "a: recommends <r, s> & extras <e>; r:; s:; e:", "load a --without r --with e", "s e a" },
	{ "a: requires <b>; b: recommends <r>; r:", "load a --no-recommends / load a", "b a" },
	{ "a: requires <b>; b: recommends <r>; r:", "load a / load a --without r", "b a" },
	{ "a: requires <b>; b: recommends <r>; r:", "load b / load a --no-recommends", "r b a" },
	{ "a: requires <b>; b: extras <e>; e:", "load a / load a --with e", "b a e" },
	{ "a: recommends <r>; r:", "load a / unload r / load a", "a" },
	{ "a: recommends <r>; r:", "load a --without r / load a --with r", "a r" },
	{ "a: recommends <r>", "load a / put r: / load a", "a r" },
	{ "a: recommends <x>; b: alias: x; c: alias: x", "load a --without b", "a" },
	{ "a: recommends <x>; b: alias: x; c: alias: x", "load a --with c", "c a" },
	{ "a: extras <e>; e:; f:", "load a --with f", "!--with f names none of its extras" },

	/* Placing */
	{ "a:; b:; n: loadBefore <b> & requires <d>; d:", "load a b / load n", "a d n b" },
	{ "a: loadAfter <n>; b:; n:", "load b a / load n", "b n a" },
	{ "a:; f: requires <a>; m:; b:; z:; n: loadAfter <b> & loadBefore <a>",
	  "load a f m b z / load n", "m b n a f z" },
	{ "a:; b:; n: requires <d>; d:", "load a b / load n --after a", "a d n b" },
	{ "a:; b:; c:", "load a b c / load c --before b", "a c b" },
	{ "a:; n: requires <a>", "load a / load n --before a", "!cycle" },
	{ "a: loadAfter <b>; b: loadAfter <a>", "load a / load b", "!cycle" },
	{ "a: requires <\"p|q\">; p: requires <a>; q:", "load a", "q a" },
	{ "m.b:; m.a: requires <m.c>; m.c:; n:", "load M.*", "m.c m.a m.b" },

	/* --replace */
	{ "a:; l_1:; l_2:; z:", "load a l z / load l_1", "!only one version of l" },
	{ "a:; l_1:; l_2:; z:", "load a l z / load l_1 --replace", "a l_1 z" },
	{ "a_1: requires <l_1>; a_2: requires <l_2>; l_1:; l_2:", "load a / load l_1 --replace",
	  "l_1 a_1" },
	{ "a: requires <d>; d:; k:; n: conflicts <a>", "load a k / load n --replace", "k n" },
	{ "p: alias: x; q: alias: x; u: requires <x>; z:", "load u z / load q --replace", "q u z" },
	{ "p: alias: x; q: alias: x & requires <p>", "load p / load q --replace", "p q" },
	{ "p_1: recommends <p.n>; p_2: recommends <p.n>; p_1.pack/n_1:; p_2.pack/n_2:",
	  "load p_1 / load p_2 --replace", "p.n_2 p_2" },

	/* Unloading and moving */
	{ "a: requires <d>; b: requires <d>; d:", "load a b / unload a", "d b" },
	{ "a: requires <d>; d:", "load a / load d / unload a", "d" },
	{ "a: requires <d>; d:", "load a / unload d", "!a requires it" },
	{ "a: requires <b>; b: requires <d>; d:; k:", "load a k / unload d --cascade", "k" },
	{ "a: requires <b>; b: requires <d>; d:", "load a / unload a --keep-deps", "d b" },
	{ "a: recommends <r>; r: requires <a>", "load a / unload a --keep-deps", "" },
	{ "p: alias: x; q: alias: x; u: requires <x>", "load u q / unload p", "q u" },
	{ "p: alias: x; q: alias: x & requires <u>; u: requires <x>", "load u q / unload p",
	  "!u requires it" },
	{ "m.a:; m.b:; n:", "load * / unload m.*", "n" },
	{ "a:; b:; c:", "load a b c / move a --after b", "b a c" },
	{ "a:; b: loadAfter <a>; c:", "load a b c / move a --last", "!it has to come before b" },
	{ "p: alias: x; q: alias: x; u: requires <x>", "load q p u / move p --last", "q u p" },

	/* Changes on disk */
	{ "a: requires <d>; d:; n:", "load a / rm a / load n", "d [a] n" },
	{ "a: requires <d>; d:; n:", "load a / rm a / load n / put a:", "d a n" },
	{ "a: requires <d>; d:", "load a / rm a / unload a", "" },
	{ "a: requires <d>; d:", "load a / rm d / load a", "!d is missing" },
	{ "a: requires <d>; d:", "load a / rm d / move a --first", "!it has to come after d" },
	{ "a: requires <l>; l_1:", "load a / put l_2: / rm l_1", "l_2 a" },
	{ "a: requires <l_1>; l_1:; l_2:", "load a / rm l_1", "[l_1] a" },
	{ "l_1:; z:", "load l z / put l_2: requires <d> / put d: / rm l_1", "[l_1] z" },
	{ "l_1:; z:", "load l z / put l_2: requires <d> / put d: / rm l_1 / load l", "d l_2 z" },
	{ "a:; n:", "load a / put a: requires <nothing> / load n / move n --first", "n a" },
	{ "a:; b:; n:", "load a b / put a: conflicts <b> / load n --replace", "a b n" },
	{ "a:; b:; n:", "load a b / put a: loadAfter <b> / load n", "a b n" },
	{ "a:; b:", "load a b / put a: loadAfter <b> / load a", "b a" },
	{ "a:; d:", "load a / put a: requires <d> / load a", "d a" },
	{ "a:; d:", "load d a / put a: requires <d> / unload d", "!a requires it" },
	{ "a: requires <d>; d:; n:", "load a / put a: / load n --replace", "d a n" },
	{ "a: requires <d>; d:", "load a / put a: / unload d", "a" },
	{ "a: requires <d>; d:", "load a / put a: / load a", "a" },
	{ "a:; b:", "load a b / rm a / apply b", "b" },
	{ "b: alias: y; c: requires <y>; f:; n:",
	  "load f c n / put b: / move b --last / put b: alias: y / put f: alias: y / unload n",
	  "f c b" },
	{ "p: alias: x; q: alias: x & requires <d>; d:",
	  "load p d / put d: requires <p> / load q --replace", "p d q" },

	/* Lists */
	{ "a: requires <d>; b:; d:", "apply b;a;d", "b d a" },
	{ "a: recommends <r>; b:; r:", "apply a;b;r", "a b r" },
	{ "u: requires <x>; p: alias: x; q: alias: x", "apply u;q", "q u" },
	{ "a: recommends <r> & requires <d>; r:; d:", "apply a --without r / apply a", "d r a" },
	{ "a: recommends <r> & requires <d>; r:; d:", "load a --without r / apply d;a / unload a",
	  "" },
	{ "a: requires <d>; d:", "load a / apply d", "d" },
	{ "l_1:; l_2:", "load l_1 / apply l", "l_1" },

	/* Holds */
	{ "h: alias: x; u: alias: x", "load u / hold h", "h u" },
	{ "h:; i:; u:", "load u / hold h i / hold u", "h i u" },
	{ "h:; u:", "load u / hold h --last", "u h" },
	{ "h: requires <a>; a:; b:", "load a b / hold h", "a h b" },
	{ "h: recommends <x>; p: alias: x; q: alias: x", "hold h / load q", "p h q" },
	{ "h: requires <d>; d:", "load d / hold h / unload d", "d h" },
	{ "h: requires <d>; d:", "hold h / rm h / load d / unload d", "d [h]" },
	{ "h:; n:", "hold h / put h: requires <nothing> / load n", "h n" },
	{ "h:; u:", "load u / hold h / apply h;u / release", "u" },
	{ "l_1:; l_2:; u: requires <l>", "hold l_1 / load u", "l_1 u" },
	{ "h:; n: conflicts <h>", "hold h / load n", "!break the hold of process 7 on h" },
	{ "h:", "hold h / unload h", "!h is only held" },
	{ "a:; b:; h: loadAfter <b> & loadBefore <a>", "load a b / hold h", "!move b --before a" },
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

static bool take_step(struct world *world, char *step)
{
	if (strncmp(step, "put ", strlen("put ")) == 0)
		put(world, step + strlen("put "));
	else if (strncmp(step, "rm ", strlen("rm ")) == 0)
		world_remove(world, step + strlen("rm "));
	else
		return world_run(world, step);
	world_scan(world);
	return true;
}

/* Whether the last step succeeded. */
static bool play(struct world *world, const char *packs, const char *steps)
{
	for (char *rest = arena_text(&test_arena, packs); rest;)
		put(world, cut(&rest, "; "));
	world_scan(world);
	bool done = true;
	for (char *rest = arena_text(&test_arena, steps); rest;) {
		ck_assert_msg(done, "%s", test_report.message);
		done = take_step(world, cut(&rest, " / "));
	}
	return done;
}

START_TEST(the_order_is_as_the_rules_say)
{
	struct world world = { 0 };
	const bool done = play(&world, rows[_i].packs, rows[_i].steps);
	const char *outcome = rows[_i].outcome;
	const char *found = done ? order_text(&world.order) : test_report.message;
	ck_assert_msg(*outcome == '!' ? !done && strstr(found, outcome + 1)
	                              : strcmp(found, outcome) == 0,
	              "%s, %s: %s", rows[_i].packs, rows[_i].steps, found);
}
END_TEST

static struct world played(const struct story *story)
{
	struct world world = { 0 };
	ck_assert_msg(play(&world, story->packs, story->steps), "%s", test_report.message);
	ck_assert_str_eq(order_text(&world.order), story->outcome);
	return world;
}

static const struct story edits_under_holds[] = {
	{ "a:; e:; h: requires <e>; n:", "load a e / hold h / put a: loadAfter <h>", "a e h" },
	{ "a:; b:; h: requires <a>; n:", "load b a / hold h / put h: loadBefore <b>", "b a h" },
	{ "a:; h: alias: x; n:", "hold h / load a / put a: loadAfter <x> & loadBefore <x>", "h a" },
	{ "a:; h: loadAfter <x> & loadBefore <a>; n:", "hold h / load a / put a: alias: x", "h a" },
	{ "h_1:; h_2:; h_3:; n:", "hold h=1 / rm h_1 / hold h", "h_3" },
};

START_TEST(an_edit_that_touches_a_held_pack_blocks_no_unrelated_change)
{
	struct world world = played(&edits_under_holds[_i]);
	ck_assert_msg(world_run(&world, "load n") && world_run(&world, "unload n"), "%s",
	              test_report.message);
	ck_assert_str_eq(order_text(&world.order), edits_under_holds[_i].outcome);
}
END_TEST

static const struct story repeats[] = {
	/* A bare id ends up with a dependency that is not listed. */
	{ "c: requires <\"e|f\">; d: requires <e>; e:; f:",
	  "load f / load c --no-recommends / apply d;c;f", "e d c f" },
	/* A held pack stood against a recommendation, and has gone. */
	{ "a: conflicts <f>; e_1: recommends <a>; e_2: requires <f>; f:", "hold e / load e_1",
	  "a e_1" },
	/* So has the cycle that a pack was passed over for. */
	{ "d_1: recommends <f>; d_3: requires <e> & loadBefore <f>; e: requires <f>; f:", "load d",
	  "f d_1" },
	{ "c: requires <\"e|f\"> & recommends <e> & loadBefore <e>; e:; f:", "load c", "f c e" },
	{ "a_1: requires <e>; a_2: requires <d> & loadBefore <f>; d: requires <f>; "
	  "e: recommends <f>; f:",
	  "apply a", "f e a_1" },
	/* From its own outcome, the list is led into a cycle. */
	{ "a_3: requires <y> & loadBefore <y>; b: requires <a> & loadBefore <a>; c: alias: y; "
	  "d_2:; "
	  "d_3: alias: y & requires <a>; e_1: requires <y>; e_2: requires <b>",
	  "apply e;d", "c e_1 d_2" },
	/* The recommendation is a missing pack. */
	{ "b:; d:; e: recommends <d>", "load d b / rm d / load e", "[d] b e" },
};

START_TEST(a_repeated_change_does_nothing)
{
	struct world world = played(&repeats[_i]);
	const struct state before = world.order;
	const char *last = strrchr(repeats[_i].steps, '/');
	ck_assert_msg(world_run(&world, last ? last + 2 : repeats[_i].steps), "%s",
	              test_report.message);
	ck_assert(state_same(&world.order, &before));
}
END_TEST

START_TEST(a_recommendation_that_is_loaded_in_the_end_is_not_told_as_skipped)
{
	played(&(struct story){
		"c: requires <\"e|f\"> & recommends <e, gone> & loadBefore <e>; e:; f:", "load c",
		"f c e" });
	ck_assert_uint_eq(test_report.notices.count, 1);
	ck_assert_ptr_nonnull(strstr(test_report.notices.at[0], "skipped gone"));
}
END_TEST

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
END_TEST

START_TEST(a_locked_dependency_that_no_rule_is_left_for_becomes_wanted)
{
	const struct world world = played(&(struct story){
		"a: requires <p, q>; p:; q:", "load a / put a: requires <q>", "p q a" });
	struct world other = { .catalog = world.catalog };
	ck_assert(world_apply_lock(&other, &world.saved) && world_run(&other, "unload a"));
	ck_assert_str_eq(order_text(&other.order), "p");
}
END_TEST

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
END_TEST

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
END_TEST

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
END_TEST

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
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, the_order_is_as_the_rules_say, 0, COUNT_OF(rows));
	tcase_add_loop_test(tests, an_edit_that_touches_a_held_pack_blocks_no_unrelated_change, 0,
	                    COUNT_OF(edits_under_holds));
	tcase_add_loop_test(tests, a_repeated_change_does_nothing, 0, COUNT_OF(repeats));
	tcase_add_test(tests, a_recommendation_that_is_loaded_in_the_end_is_not_told_as_skipped);
	tcase_add_loop_test(tests, a_lock_that_is_applied_gives_the_same_lock, 0, COUNT_OF(locks));
	tcase_add_test(tests, a_locked_dependency_that_no_rule_is_left_for_becomes_wanted);
	tcase_add_test(tests, a_long_lock_with_a_choice_at_every_pack_is_applied_as_it_is);
	tcase_add_loop_test(tests, a_hundred_thousand_packs_take_memory_in_proportion, 0,
	                    COUNT_OF(shapes));
	tcase_add_loop_test(tests, a_damaged_state_is_refused, 0, COUNT_OF(damaged));
	tcase_add_test(tests, odd_characters_survive_a_save);
}
