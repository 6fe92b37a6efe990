/* The resolver against brute force, on small random catalogs. The model shares no code with it. */
#include "tests/unit/world.h"

#include "daemon/order/advice.h"
#include "daemon/order/explain/wording.h"

enum { IDS = 6, VERSIONS = 3, ALIASES = 2, MOST_RULES = 6, SELECTIONS = 1 << (2 * IDS) };
enum { BATCHES = 8, CATALOGS_A_BATCH = 500 };

struct model_term {
	int name;          /* an id if below IDS, else an alias */
	unsigned versions; /* bit N is set if version N is allowed */
};

struct model_rule {
	enum rule_kind kind;
	struct model_term terms[2];
	int count;
};

struct model_pack {
	bool exists;
	unsigned aliases;
	struct model_rule rules[MOST_RULES];
	int count;
};

/* A version for each id; 0 if it is not loaded. */
struct selection {
	int of[IDS];
};

static struct model_pack packs[IDS][VERSIONS + 1];
static struct selection solutions[SELECTIONS];
static int solution_count;
static uint64_t seed;
static struct buffer *transcript; /* the packs and commands so far, shown with a failure */

static const struct {
	const char *text;
	unsigned versions;
} bounds[] = { { "", 14 },  { "", 14 },    { "", 14 },  { "=1", 2 },
	       { "=2", 4 }, { ">=2", 12 }, { "<3", 6 }, { "!=2", 10 } };

static int roll(int limit)
{
	return (int)random_below(&seed, (uint32_t)limit);
}

static const char *rule_spec(const struct model_rule *rule)
{
	const char *text = "";
	for (int i = 0; i < rule->count; i++) {
		size_t bound = 0;
		while (bounds[bound].versions != rule->terms[i].versions)
			bound++;
		const int name = rule->terms[i].name;
		text = arena_printf(&test_arena, "%s%s%c%s", text, i ? "|" : "",
		                    name < IDS ? 'a' + name : 'x' + name - IDS, bounds[bound].text);
	}
	return text;
}

/* Names from `lowest` on, and aliases if `aliases`. */
static struct model_rule random_rule(enum rule_kind kind, int lowest, bool aliases)
{
	const bool is_order = kind >= RULE_LOAD_AFTER;
	struct model_rule rule = { .kind = kind, .count = !is_order && roll(3) == 0 ? 2 : 1 };
	for (int i = 0; i < rule.count; i++)
		rule.terms[i] = (struct model_term){
			lowest + roll(IDS + (aliases ? ALIASES : 0) - lowest),
			bounds[is_order ? 0 : roll(COUNT_OF(bounds))].versions
		};
	return rule;
}

/* Without cycles, a pack comes only after higher ids, and only the last ids have aliases. */
static struct model_pack random_pack(int id, bool cycles)
{
	static const enum rule_kind kinds[MOST_RULES] = { RULE_REQUIRES,   RULE_REQUIRES,
		                                          RULE_RECOMMENDS, RULE_CONFLICTS,
		                                          RULE_LOAD_AFTER, RULE_LOAD_BEFORE };
	struct model_pack pack = { .exists = roll(5) > 0 };
	pack.aliases = cycles || id >= IDS / 2 ? (unsigned)roll(1 << ALIASES) : 0;
	for (int i = 0; i < MOST_RULES; i++) {
		const enum rule_kind kind = kinds[i];
		const bool is_free = cycles || kind == RULE_RECOMMENDS || kind == RULE_CONFLICTS;
		if (roll(kind == RULE_REQUIRES && !cycles ? 3
		         : kind >= RULE_LOAD_AFTER        ? 12
		                                          : 5) > 1)
			continue;
		if (is_free)
			pack.rules[pack.count++] = random_rule(kind, 0, true);
		else if (kind != RULE_LOAD_BEFORE && id + 1 < IDS)
			pack.rules[pack.count++] = random_rule(kind, id + 1, id < IDS / 2);
	}
	return pack;
}

static const char *info_of(const struct model_pack *pack)
{
	struct buffer *info = arena_buffer(&test_arena);
	if (pack->aliases)
		buffer_printf(info, "alias <%s>\n",
		              (const char *[]){ "x", "y", "x, y" }[pack->aliases - 1]);
	for (int i = 0; i < pack->count; i++) {
		const struct model_rule *rule = &pack->rules[i];
		const bool goes_on = i + 1 < pack->count && rule[1].kind == rule->kind;
		if (i == 0 || rule[-1].kind != rule->kind)
			buffer_printf(info, "%s <", rule_key(rule->kind));
		buffer_printf(info, "\"%s\"%s", rule_spec(rule), goes_on ? ", " : ">\n");
	}
	return buffer_text(info);
}

static bool term_takes(const struct model_term *term, int id, int version)
{
	return version && packs[id][version].exists && term->versions >> version & 1 &&
	       (term->name < IDS ? term->name == id
	                         : packs[id][version].aliases >> (term->name - IDS) & 1);
}

static bool rule_takes(const struct model_rule *rule, int id, int version)
{
	return term_takes(rule->terms, id, version) ||
	       (rule->count > 1 && term_takes(&rule->terms[1], id, version));
}

static bool is_met(const struct model_rule *rule, const struct selection *selection, int but)
{
	for (int id = 0; id < IDS; id++)
		if (id != but && rule_takes(rule, id, selection->of[id]))
			return true;
	return false;
}

static bool is_solution(const struct selection *selection)
{
	for (int id = 0; id < IDS; id++) {
		const struct model_pack *pack = &packs[id][selection->of[id]];
		if (selection->of[id] && !pack->exists)
			return false;
		for (const struct model_rule *rule = pack->rules; rule < pack->rules + pack->count;
		     rule++)
			if (rule->kind == RULE_REQUIRES
			            ? !is_met(rule, selection, -1)
			            : rule->kind == RULE_CONFLICTS && is_met(rule, selection, id))
				return false;
	}
	return true;
}

/* Takes a pack whenever one may come next, which never rules out an order that exists. */
static bool has_order(const struct selection *selection)
{
	struct selection placed = { 0 }, rest = *selection;
	for (int turn = 0; turn < IDS * IDS; turn++) {
		const int id = turn % IDS;
		bool may_come = rest.of[id];
		for (int other = 0; other < IDS; other++) {
			const struct model_pack *pack = &packs[other][rest.of[other]];
			for (const struct model_rule *rule = pack->rules;
			     rule < pack->rules + pack->count; rule++) {
				if (other == id && rule->kind == RULE_REQUIRES)
					may_come &= is_met(rule, &placed, id);
				if (other == id && rule->kind == RULE_LOAD_AFTER)
					may_come &= !is_met(rule, &rest, id);
				if (other != id && rule->kind == RULE_LOAD_BEFORE)
					may_come &= !rule_takes(rule, id, rest.of[id]);
			}
		}
		if (may_come) {
			placed.of[id] = rest.of[id];
			rest.of[id] = 0;
		}
	}
	return memcmp(&placed, selection, sizeof placed) == 0;
}

static void make_worlds(struct world *world, struct world *shuffled, bool cycles)
{
	transcript = arena_buffer(&test_arena);
	for (int id = 0; id < IDS; id++) {
		for (int version = 1; version <= VERSIONS; version++) {
			packs[id][version] = random_pack(id, cycles);
			if (!packs[id][version].exists)
				continue;
			const char *name = arena_printf(&test_arena, "%c_%d", 'a' + id, version);
			world_put(world, name, info_of(&packs[id][version]));
			buffer_printf(transcript, "== %s\n%s", name, info_of(&packs[id][version]));
		}
	}
	LIST_EACH (pack, &world->packs) {
		LIST_ADD(&test_arena, &shuffled->packs, *pack);
		const int other = roll((int)shuffled->packs.count);
		shuffled->packs.at[shuffled->packs.count - 1] = shuffled->packs.at[other];
		shuffled->packs.at[other] = *pack;
	}
	world_scan(world);
	world_scan(shuffled);
	solution_count = 0;
	for (int code = 0; code < SELECTIONS; code++) {
		for (int id = 0; id < IDS; id++)
			solutions[solution_count].of[id] = code >> (2 * id) & 3;
		solution_count += is_solution(&solutions[solution_count]) &&
		                  has_order(&solutions[solution_count]);
	}
}

struct request {
	struct model_rule goals[3];
	int count;
	struct selection chosen;
};

static bool is_solvable(const struct request *request)
{
	for (int i = 0; i < solution_count; i++) {
		bool fits = true;
		for (int id = 0; fits && id < IDS; id++)
			fits = !request->chosen.of[id] ||
			       request->chosen.of[id] == solutions[i].of[id];
		for (int goal = 0; fits && goal < request->count; goal++)
			fits = is_met(&request->goals[goal], &solutions[i], -1);
		if (fits)
			return true;
	}
	return false;
}

static void choose(struct request *request, const struct model_rule *rule);

static void choose_for_pack(struct request *request, int id)
{
	const struct model_pack *pack = &packs[id][request->chosen.of[id]];
	for (int i = 0; i < pack->count && pack->rules[i].kind <= RULE_RECOMMENDS; i++)
		choose(request, &pack->rules[i]);
}

/* The first alternative, lowest id and highest version that leaves the rest solvable. */
static void choose(struct request *request, const struct model_rule *rule)
{
	if (is_met(rule, &request->chosen, -1))
		return;
	for (int option = 0; option < rule->count * IDS * VERSIONS; option++) {
		const int id = option / VERSIONS % IDS, version = VERSIONS - option % VERSIONS;
		if (request->chosen.of[id] ||
		    !term_takes(&rule->terms[option / (IDS * VERSIONS)], id, version))
			continue;
		request->chosen.of[id] = version;
		if (is_solvable(request)) {
			choose_for_pack(request, id);
			return;
		}
		request->chosen.of[id] = 0;
	}
}

static struct selection selection_of(const struct state *state, int *places)
{
	struct selection selection = { 0 };
	for (size_t i = 0; i < state->members.count; i++) {
		const int id = state->members.at[i].id.text[0] - 'a';
		ck_assert_int_eq(selection.of[id], 0);
		selection.of[id] = state->members.at[i].version[0] - '0';
		if (places)
			places[id] = (int)i;
	}
	return selection;
}

#define EXPECT(condition)                                                            \
	do {                                                                         \
		if (!(condition))                                                    \
			ck_abort_msg("%s\n%s", #condition, buffer_text(transcript)); \
	} while (0)

static void check_rules(const struct state *state)
{
	int places[IDS] = { 0 };
	const struct selection loaded = selection_of(state, places);
	EXPECT(is_solution(&loaded));
	for (int id = 0; id < IDS; id++) {
		const struct model_pack *pack = &packs[id][loaded.of[id]];
		for (const struct model_rule *rule = pack->rules; rule < pack->rules + pack->count;
		     rule++) {
			bool earlier = false, later = false;
			for (int other = 0; other < IDS; other++) {
				earlier |= rule_takes(rule, other, loaded.of[other]) &&
				           places[other] < places[id];
				later |= rule_takes(rule, other, loaded.of[other]) &&
				         places[other] > places[id];
			}
			EXPECT(rule->kind != RULE_REQUIRES || earlier);
			EXPECT(rule->kind != RULE_LOAD_AFTER || !later);
			EXPECT(rule->kind != RULE_LOAD_BEFORE || !earlier);
		}
	}
}

static void check_reached(const struct state *state)
{
	EXPECT(!memchr(state_reach(&test_arena, state, NULL), false, state->members.count));
}

/* Wherever it is applied, a lock gives a state that has the same lock. */
static void check_lock(const struct world *world, const struct world *elsewhere)
{
	const struct world nothing = { .catalog = world->catalog };
	const struct world *const starts[] = { world, &nothing, elsewhere };
	for (size_t i = 0; i < COUNT_OF(starts); i++) {
		struct world locked = *starts[i];
		EXPECT(world_apply_lock(&locked, &world->saved));
		EXPECT(starts[i] != world || state_same(&locked.saved, &world->saved));
		EXPECT(strcmp(lock_text(&locked.saved), lock_text(&world->saved)) == 0);
		const struct state first = locked.saved;
		EXPECT(world_apply_lock(&locked, &world->saved) &&
		       state_same(&locked.saved, &first));
	}
}

static void expect_same(const struct world *after, const struct world *before)
{
	const bool same = state_same(&after->saved, &before->saved) &&
	                  state_same(&after->order, &before->order);
	if (!same) {
		state_write(&before->saved, transcript);
		buffer_add_text(transcript, "became\n");
		state_write(&after->saved, transcript);
	}
	EXPECT(same);
}

static void check_repeat(const struct world *world, const char *command)
{
	struct world again = *world;
	const bool done = world_run(&again, command);
	buffer_printf(transcript, "again: %s\n",
	              done ? order_text(&again.order) : test_report.message);
	/* It is refused, which changes nothing either, if it names a pack that it has unloaded. */
	const char *anchor = strstr(command, " --before ") ? strstr(command, " --before ")
	                                                   : strstr(command, " --after ");
	const int named =
		command[strncmp(command, "unload", 6) == 0 ? 7 : strlen(command) - 1] - 'a';
	EXPECT(done ||
	       ((anchor || *command == 'u') && !selection_of(&world->saved, NULL).of[named]));
	expect_same(&again, world);
}

static void check_list(const struct world *world)
{
	const char *list = order_as_list(world->catalog, &world->saved, &test_report);
	EXPECT(list);
	buffer_printf(transcript, "as a list:\n%s", list);
	const struct state enabled = state_enabled(&test_arena, &world->saved);
	struct world fresh = { .catalog = world->catalog };
	EXPECT(world_run(&fresh, arena_printf(&test_arena, "apply %s", list)));
	EXPECT(strcmp(order_text(&fresh.saved), order_text(&enabled)) == 0);
}

static void check_stability(const struct world *world, const char *command)
{
	check_repeat(world, command);
	check_list(world);
	struct world again = *world;
	EXPECT(world_run(&again, arena_printf(&test_arena, "apply %s", order_list(&world->order))));
	buffer_printf(transcript, "its order is applied\n");
	expect_same(&again, world);
	EXPECT(!test_report.notices.count);

	struct buffer *text = arena_buffer(&test_arena);
	struct state read;
	state_write(&world->saved, text);
	EXPECT(state_parse(buffer_text(text), text->length, &read, &test_report));
	EXPECT(state_same(&read, &world->saved));
}

/* Runs a command in both worlds, and checks all that holds for any command. */
static bool run(struct world *world, struct world *shuffled, const char *command)
{
	const struct world before = *world;
	const bool other_done = world_run(shuffled, command);
	const char *other_message = test_report.message;
	const bool done = world_run(world, command);
	buffer_printf(transcript, "$ %s\n%s\n", command,
	              done ? order_text(&world->order) : test_report.message);
	EXPECT(done == other_done && state_same(&world->order, &shuffled->order));
	if (!done) {
		EXPECT(test_report.code == PACK_ERROR_REFUSED &&
		       strstr(test_report.message, "\n  try: "));
		EXPECT(strcmp(test_report.message, other_message) == 0);
		EXPECT(!strstr(test_report.message, "cannot all be kept"));
		return false;
	}
	check_rules(&world->saved);
	check_rules(&world->order);
	check_reached(&world->saved);
	check_reached(&world->order);
	const struct situation now = world_situation(world);
	EXPECT(!order_audit(&test_arena, &now).count);
	const step_list steps = state_steps(&test_arena, &world->saved, &world->order, NULL);
	LIST_EACH (step, &steps)
		EXPECT(step->kind == STEP_ADDED && step->member->held);
	check_stability(world, command);
	check_lock(world, &before);
	return true;
}

static const char *random_goals(struct request *request, int count)
{
	const char *text = "";
	for (request->count = 0; request->count < count; request->count++) {
		request->goals[request->count] = random_rule(RULE_REQUIRES, 0, true);
		text = arena_printf(&test_arena, "%s %s", text,
		                    rule_spec(&request->goals[request->count]));
	}
	return text;
}

static void load_as_the_model_does(struct world *world, struct world *shuffled, int goals)
{
	struct request request = { .chosen = selection_of(&world->saved, NULL) };
	const char *specs = random_goals(&request, goals);
	if (world->saved.members.count && is_met(request.goals, &request.chosen, -1))
		return;
	const bool solvable = is_solvable(&request);
	EXPECT(run(world, shuffled, arena_printf(&test_arena, "load%s", specs)) == solvable);
	for (int i = 0; solvable && i < goals; i++)
		choose(&request, &request.goals[i]);
	const struct selection loaded = selection_of(&world->saved, NULL);
	EXPECT(memcmp(&loaded, &request.chosen, sizeof loaded) == 0);
}

START_TEST(it_refuses_only_the_unsolvable_and_takes_what_is_preferred)
{
	seed = (uint64_t)_i;
	for (int i = 0; i < CATALOGS_A_BATCH; i++) {
		struct world world = { 0 }, shuffled = { 0 };
		make_worlds(&world, &shuffled, false);
		for (int step = 0; step < 3; step++)
			load_as_the_model_does(&world, &shuffled, step ? 1 : 1 + roll(3));
		struct request request = { 0 };
		const char *specs = random_goals(&request, 1 + roll(2));
		EXPECT(run(&world, &shuffled,
		           arena_printf(&test_arena, "load --replace%s", specs)) ==
		       is_solvable(&request));
		arena_reset(&test_arena);
	}
}

START_TEST(it_refuses_a_cycle_only_if_every_choice_has_one)
{
	seed = 3000 + (uint64_t)_i;
	for (int i = 0; i < CATALOGS_A_BATCH / 2; i++) {
		struct world world = { 0 }, shuffled = { 0 };
		make_worlds(&world, &shuffled, true);
		struct request request = { 0 };
		const char *specs = random_goals(&request, 1 + roll(2));
		EXPECT(run(&world, &shuffled, arena_printf(&test_arena, "load%s", specs)) ==
		       is_solvable(&request));
		arena_reset(&test_arena);
	}
}

/* A first goal with a long dead end has PicoSAT answer for all that follows. */
START_TEST(a_long_search_on_the_way_changes_no_answer)
{
	seed = 5000 + (uint64_t)_i;
	for (int i = 0; i < CATALOGS_A_BATCH / 25; i++) {
		struct world world = { 0 }, shuffled = { 0 };
		make_worlds(&world, &shuffled, i % 2);
		world_put_pigeons(&world, 8);
		world_put(&world, "way", "");
		world_scan(&world);
		for (int step = 0; step < 2; step++) {
			struct world searched = world;
			const char *specs = random_goals(&(struct request){ 0 }, 1 + roll(3));
			buffer_printf(transcript, "$ load%s\n", specs);
			const bool done = world_run(
				&searched, arena_printf(&test_arena, "load pigeons|way%s", specs));
			EXPECT(done || (strstr(test_report.message, "\n  try: ") &&
			                !strstr(test_report.message, "cannot all be kept")));
			EXPECT(done ==
			       world_run(&world, arena_printf(&test_arena, "load way%s", specs)));
			EXPECT(strcmp(order_text(&searched.order), order_text(&world.order)) == 0);
			EXPECT(world_run(&world, "unload way"));
		}
		arena_reset(&test_arena);
	}
}

static const char *random_command(bool disables)
{
	static const char *const forms[] = {
		"load @",
		"load @ @",
		"load # --without #",
		"load @ --no-recommends",
		"load @ --replace",
		"load # --before #",
		"load # --after #",
		"unload #",
		"unload # --cascade",
		"unload # --keep-deps",
		"move # --first",
		"move # --last",
		"move # --after #",
		"hold @",
		"hold # --last",
		"release",
		"apply #;@;#",
		"apply # --without #;#",
		"disable #",
		"disable # #",
		"disable # --cascade",
		"disable # --cascade",
		"enable #",
		"enable # --cascade",
	};
	enum { TOGGLES = 6 }; /* the last forms */
	const int count = COUNT_OF(forms) - (disables ? 0 : TOGGLES);
	struct buffer *command = arena_buffer(&test_arena);
	for (const char *form = forms[roll(count)]; *form; form++) {
		const struct model_rule rule = random_rule(RULE_REQUIRES, 0, true);
		if (*form == '@')
			buffer_add_text(command, rule_spec(&rule));
		else
			buffer_printf(command, "%c", *form == '#' ? 'a' + roll(IDS) : *form);
	}
	return buffer_text(command);
}

START_TEST(every_command_keeps_every_rule)
{
	seed = 1000 + (uint64_t)_i;
	for (int i = 0; i < CATALOGS_A_BATCH; i++) {
		struct world world = { 0 }, shuffled = { 0 };
		make_worlds(&world, &shuffled, i % 2);
		for (int step = 0; step < 12; step++)
			run(&world, &shuffled, random_command(false));
		arena_reset(&test_arena);
	}
}

/* A pack that is disabled and enabled again leaves all in its place. */
static void check_round_trip(const struct world *world, int id)
{
	struct world toggled = *world;
	if (!world_run(&toggled, arena_printf(&test_arena, "disable %c --cascade", 'a' + id)))
		return;
	const char *command = "enable";
	const step_list steps = state_steps(&test_arena, &world->saved, &toggled.saved, NULL);
	LIST_EACH (step, &steps)
		command = arena_printf(&test_arena, "%s %s", command, step->member->id.text);
	buffer_printf(transcript, "disable %c --cascade, and %s\n", 'a' + id, command);
	EXPECT(world_run(&toggled, command));
	EXPECT(strcmp(order_text(&toggled.saved), order_text(&world->saved)) == 0);
}

START_TEST(disabled_packs_take_no_part_and_keep_their_places)
{
	seed = 6000 + (uint64_t)_i;
	for (int i = 0; i < CATALOGS_A_BATCH / 2; i++) {
		struct world world = { 0 }, shuffled = { 0 };
		make_worlds(&world, &shuffled, i % 2);
		for (int step = 0; step < 16; step++) {
			const char *command = random_command(step > 2);
			const bool done = world_run(&world, command);
			buffer_printf(transcript, "$ %s\n%s\n", command,
			              done ? order_text(&world.saved) : test_report.message);
			EXPECT(done || strstr(test_report.message, "\n  try: "));
			if (!done)
				continue;
			const struct state enabled = state_enabled(&test_arena, &world.saved);
			check_rules(&enabled);
			check_rules(&world.order);
			check_reached(&world.saved);
			check_stability(&world, command);
			if (!world.holds.count && !state_has_disabled(&world.saved))
				check_round_trip(&world, roll(IDS));
		}
		arena_reset(&test_arena);
	}
}

static void edit_at_random(struct world *world)
{
	const int id = roll(IDS);
	const char *name = arena_printf(&test_arena, "%c_%d", 'a' + id, 1 + roll(VERSIONS));
	const struct model_pack pack = random_pack(id, true);
	buffer_printf(transcript, "$ == %s\n%s", name, pack.exists ? info_of(&pack) : "gone\n");
	if (pack.exists)
		world_put(world, name, info_of(&pack));
	else
		world_remove(world, name);
	world_scan(world);
}

START_TEST(no_edit_blocks_an_unrelated_change)
{
	static const char *const unrelated[] = { "load n", "load n --replace",
		                                 "load n --without m" };
	seed = 2000 + (uint64_t)_i;
	for (int i = 0; i < CATALOGS_A_BATCH / 2; i++) {
		struct world world = { 0 }, shuffled = { 0 };
		make_worlds(&world, &shuffled, false);
		world_put(&world, "n", "");
		for (int step = 0; step < 12; step++) {
			const char *command = random_command(_i % 2);
			world_run(&world, command);
			buffer_printf(transcript, "$ %s\n%s\n", command, order_text(&world.order));
			edit_at_random(&world);
			const struct state before = world.saved;
			command = unrelated[roll(COUNT_OF(unrelated))];
			const bool done = world_run(&world, command);
			buffer_printf(transcript, "$ %s\n%s\n", command,
			              done ? order_text(&world.order) : test_report.message);
			EXPECT(done && world_run(&world, "unload n"));
			EXPECT(!state_steps(&test_arena, &before, &world.saved, NULL).count);
		}
		arena_reset(&test_arena);
	}
}

START_TEST(a_change_does_nothing_when_repeated_whatever_was_edited_before)
{
	seed = 4000 + (uint64_t)_i;
	for (int i = 0; i < CATALOGS_A_BATCH / 2; i++) {
		struct world world = { 0 }, shuffled = { 0 };
		make_worlds(&world, &shuffled, i % 2);
		for (int step = 0; step < 12; step++) {
			const char *command = random_command(_i % 2);
			const bool done = world_run(&world, command);
			buffer_printf(transcript, "$ %s\n%s\n", command,
			              done ? order_text(&world.order) : "refused");
			if (done)
				check_repeat(&world, command);
			if (roll(2))
				edit_at_random(&world);
		}
		arena_reset(&test_arena);
	}
}

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_change_does_nothing_when_repeated_whatever_was_edited_before,
	                    0, BATCHES);
	/* This batch has a rare case in which it matters where a need is put back. */
	tcase_add_loop_test(tests, disabled_packs_take_no_part_and_keep_their_places, 70, 71);
	tcase_add_loop_test(tests, it_refuses_a_cycle_only_if_every_choice_has_one, 0, BATCHES);
	tcase_add_loop_test(tests, a_long_search_on_the_way_changes_no_answer, 0, BATCHES);
	tcase_add_loop_test(tests, no_edit_blocks_an_unrelated_change, 0, BATCHES);
	tcase_add_loop_test(tests, it_refuses_only_the_unsolvable_and_takes_what_is_preferred, 0,
	                    BATCHES);
	tcase_add_loop_test(tests, disabled_packs_take_no_part_and_keep_their_places, 0, BATCHES);
	tcase_add_loop_test(tests, every_command_keeps_every_rule, 0, BATCHES);
}
