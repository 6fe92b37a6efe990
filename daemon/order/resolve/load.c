#include "daemon/order/resolve/resolve.h"

#include "daemon/order/resolve/notices.h"
#include "daemon/order/resolve/repeat.h"
#include "daemon/order/resolve/situation.h"
#include "daemon/order/resolve/wording.h"
#include "daemon/order/state/wants.h"
#include "libpack/common/glob.h"

struct load {
	const struct situation *now;
	const struct load_request *request;
	struct puzzle *puzzle;
	struct plan plan;
	uint32_t landmark; /* the place of --before or --after, or MAP_NONE */
};

static void add_goal(struct puzzle *puzzle, const struct want *choices, struct spec spec)
{
	struct goal goal = { .want = *choices, .spec = spec };
	goal.want.spec = spec.text;
	LIST_ADD(puzzle->arena, &puzzle->goals, goal);
}

static bool add_glob(struct puzzle *puzzle, const struct want *choices, const char *glob)
{
	const struct pack_run packs = puzzle->catalog->packs;
	const char *pattern = name_of(puzzle->arena, glob).key;
	struct tally tally = { puzzle->report, "invalid packs were left out; see packctl check",
		               0 };
	const size_t before = puzzle->goals.count;
	for (size_t i = 0; i < packs.count; i++) {
		const struct pack *pack = packs.at[i];
		if ((i && name_same(&packs.at[i - 1]->id, &pack->id)) ||
		    !(glob_match(pattern, pack->id.key) || strcmp(pattern, pack->id.key) == 0))
			continue;
		if (!pack->invalid) {
			add_goal(puzzle, choices, spec_of_id(puzzle->arena, &pack->id));
		} else if (tally_admits(&tally)) {
			report_notice(puzzle->report, "left out %s, which is invalid: %s",
			              pack->id.text,
			              problem_text(puzzle->arena, pack->site.path, pack->invalid));
		}
	}
	tally_finish(&tally);
	return puzzle->goals.count > before ||
	       report_fail(puzzle->report, PACK_ERROR_REFUSED,
	                   "no %spack matches %s\n  try: packctl list", tally.count ? "valid " : "",
	                   glob);
}

static bool add_goals(struct load *load)
{
	struct puzzle *puzzle = load->puzzle;
	const struct want *choices = &load->request->choices;
	LIST_EACH (text, &load->request->specs) {
		struct spec spec;
		if (glob_has_wildcard(*text)) {
			if (!add_glob(puzzle, choices, *text))
				return false;
		} else if (spec_read(puzzle->catalog, *text, &spec, puzzle->report)) {
			add_goal(puzzle, choices, spec);
		} else {
			return false;
		}
	}
	const struct choices *shared = puzzle_choices(puzzle, choices, MANNER_FRESH);
	LIST_EACH (goal, &puzzle->goals)
		goal->choices = shared;
	return true;
}

/* A loaded pack that is asked for again has its choices brought up to date and its rules mended. */
static void name_member(struct load *load, uint32_t place)
{
	static const struct want no_choices = { .spec = "" };
	struct puzzle *puzzle = load->puzzle;
	const struct member *member = &load->now->saved->members.at[place];
	struct family *family = puzzle_family(puzzle, &member->id);
	if (family->choices)
		return;
	const struct want *old = member->wants.count ? member->wants.at : &no_choices;
	const struct want merged = want_merge(puzzle->arena, old, &load->request->choices);
	family->choices = puzzle_choices(puzzle, &merged,
	                                 want_same(old, &merged) ? MANNER_KEEP : MANNER_TRIM);
	if (family->seated) {
		family->seated->named = true;
		family->seated->was[HOME_BASE] = MAP_NONE;
		puzzle_reach(puzzle, family->seated);
	}
}

/* The loaded pack that a goal names, or MAP_NONE. */
static uint32_t member_meant(struct puzzle *puzzle, struct goal *goal)
{
	const struct roster *base = &puzzle->homes[HOME_BASE];
	puzzle_recall(puzzle, goal);
	return goal->meant ? (uint32_t)(goal->meant - base->state->members.at)
	                   : roster_meant(base, &goal->spec);
}

static void name_members(struct load *load)
{
	struct puzzle *puzzle = load->puzzle;
	const struct state *saved = load->now->saved;
	bool *mended = NEW_ARRAY(puzzle->arena, bool, saved->members.count);
	bool mends = false;
	index_list named = { 0 };
	for (size_t i = 0; saved->members.count && i < puzzle->goals.count; i++) {
		const uint32_t place = member_meant(puzzle, &puzzle->goals.at[i]);
		if (place == MAP_NONE)
			continue;
		LIST_ADD(puzzle->arena, &named, place);
		mends |= mended[place] = !saved->members.at[place].pack;
	}
	puzzle->mended = mended;
	LIST_EACH (place, &named)
		name_member(load, *place);
	if (!mends)
		return;
	/* What needed the missing copy has a say in the next. */
	LIST_EACH (member, &saved->members)
		LIST_EACH (need, &member->needs)
			if (mended[need->member] && member->pack)
				puzzle_reach(puzzle, puzzle_family(puzzle, &member->id)->seated);
}

static void wish_other_versions(struct puzzle *puzzle, const struct member *member)
{
	const struct pack_run copies = catalog_copies(puzzle->catalog, &member->id);
	struct family *family = puzzle_family(puzzle, &member->id);
	if (!family->choices && want_has_choices(member->wants.at)) {
		struct want declined = member->wants.at[0];
		declined.with.count = 0;
		family->choices = puzzle_choices(puzzle, &declined, MANNER_KEEP);
	}
	for (size_t i = 0; i < copies.count && !copies.at[i]->invalid; i++)
		if (copies.at[i] != member->pack &&
		    wants_met(puzzle->arena, puzzle->catalog, &member->wants, copies.at[i]).count)
			puzzle_wish(puzzle, puzzle_node(puzzle, copies.at[i]), false);
}

/* With --replace nothing is fixed, but as much as can be is kept: what is wanted as it is, else in
 * another version, and then the dependencies. */
static void wish_to_keep(struct load *load)
{
	struct puzzle *puzzle = load->puzzle;
	const struct state *saved = load->now->saved;
	LIST_EACH (member, &saved->members) {
		struct node *node = puzzle_family(puzzle, &member->id)->seated;
		if (node && member->wants.count)
			puzzle_wish(puzzle, node, false);
	}
	LIST_EACH (member, &saved->members)
		if (member->wants.count && member->pack)
			wish_other_versions(puzzle, member);
	LIST_EACH (member, &saved->members) {
		struct node *node = puzzle_family(puzzle, &member->id)->seated;
		if (node && !member->wants.count)
			puzzle_wish(puzzle, node, true);
	}
}

/* Held packs are in no saved state, but a choice that goes along with them is the better one. */
static void wish_held(struct load *load)
{
	struct puzzle *puzzle = load->puzzle;
	if (!load->now->holds.count)
		return;
	LIST_EACH (member, &load->now->order->members)
		if (member->held && member->pack)
			puzzle_wish(puzzle, puzzle_node(puzzle, member->pack), false);
}

static void add_want(struct arena *arena, struct member *member, const struct goal *goal)
{
	const bool is_id = spec_is_id(&goal->spec, &member->id);
	struct want want = member->wants.count ? member->wants.at[0] : goal->want;
	want.spec = is_id ? member->id.text : goal->spec.text;
	member->wants = wants_merge(arena, &member->wants, &goal->want);
	LIST_EACH (old, &member->wants)
		if (is_id || strcmp(old->spec, want.spec) == 0)
			return;
	LIST_ADD(arena, &member->wants, want_merge(arena, &want, &goal->want));
}

static void place_by_landmark(struct load *load)
{
	struct draft *draft = &load->plan.draft;
	const uint32_t landmark = load->landmark;
	const bool is_before = load->request->before;
	const uint32_t slot = is_before ? landmark : landmark + 1;
	for (size_t i = 0; i < draft->state.members.count; i++)
		if (!draft->placings[i].stays)
			draft->placings[i].slot = slot;
	LIST_EACH (root, &draft->roots) {
		struct placing *placing = &draft->placings[*root];
		if (*root == landmark)
			continue;
		if (placing->stays && (placing->slot < landmark) != is_before) {
			placing->stays = false;
			draft->state.members.at[*root].moves++;
			placing->slot = slot;
		}
		LIST_ADD(load->puzzle->arena, &draft->edges,
		         (struct edge){ .earlier = is_before ? *root : landmark,
		                        .later = is_before ? landmark : *root,
		                        .kind = EDGE_ASKED });
	}
}

static void shape_load(struct plan *plan)
{
	struct load *load = plan->context;
	const struct puzzle *puzzle = plan->puzzle;
	LIST_EACH (node, &plan->visited) {
		struct member *member =
			&plan->draft.state.members.at[plan->indexes[(*node)->number]];
		if (!node_is_seated(*node) || (*node)->named) {
			const want_list old = member->wants;
			member->wants =
				wants_met(puzzle->arena, puzzle->catalog, &old, member->pack);
			/* The choices outlive a spec that the new copy does not fit. */
			if (old.count && !member->wants.count && (*node)->family->choices) {
				LIST_ADD(puzzle->arena, &member->wants, old.at[0]);
				member->wants.at[0].spec = member->id.text;
			}
		}
	}
	for (size_t i = 0; i < puzzle->goals.count; i++)
		add_want(puzzle->arena, &plan->draft.state.members.at[plan_goal_member(plan, i)],
		         &puzzle->goals.at[i]);
	if (load->landmark != MAP_NONE)
		place_by_landmark(load);
}

static bool solve(struct load *load, enum purpose purpose, struct state *result,
                  struct report *report)
{
	const struct load_request *request = load->request;
	struct puzzle *puzzle = load->puzzle;
	*puzzle = (struct puzzle){ .report = report,
		                   .catalog = load->now->catalog,
		                   .purpose = purpose,
		                   .deep = want_has_choices(&request->choices) };
	/* A load that can unload would, if repeated, fill the room that it has made. */
	puzzle->retries = !request->replace && !puzzle->deep;
	load->plan = (struct plan){ .puzzle = puzzle, .shape = shape_load, .context = load };
	puzzle_start(puzzle, load->now->saved, NULL);
	const char *landmark = request->before ? request->before : request->after;
	load->landmark = MAP_NONE;
	if (landmark && !situation_find(load->now, landmark, &load->landmark, report))
		return false;
	if (!add_goals(load))
		return false;
	name_members(load);
	wish_held(load);
	if (purpose == PURPOSE_REPLACE)
		wish_to_keep(load);
	return plan_solve(&load->plan, result);
}

/* Flags the named packs and what they require, by rules that edits have added too. */
static const bool *find_spared(const struct puzzle *puzzle, const struct state *result)
{
	struct arena *arena = puzzle->arena;
	struct roster roster = roster_of(arena, puzzle->catalog, result);
	const struct state linked = state_relink(&roster, false);
	bool *spared = NEW_ARRAY(arena, bool, result->members.count);
	index_list pending = { 0 };
	LIST_EACH (clause, &puzzle->root->clauses)
		LIST_ADD(arena, &pending, roster_find(&roster, clause->met->family->id));
	while (pending.count) {
		const uint32_t index = pending.at[--pending.count];
		LIST_EACH (need, &linked.members.at[index].needs)
			if (!spared[index] && need->kind == RULE_REQUIRES)
				LIST_ADD(arena, &pending, need->member);
		spared[index] = true;
	}
	return spared;
}

/* Flags the other providers of the named packs' aliases. What a named pack requires is no rival. */
static bool *find_rivals(const struct puzzle *puzzle, const struct state *result)
{
	struct arena *arena = puzzle->arena;
	const bool *spared = find_spared(puzzle, result);
	bool *rivals = NEW_ARRAY(arena, bool, result->members.count);
	struct map aliases = { 0 };
	LIST_EACH (clause, &puzzle->root->clauses)
		LIST_EACH (offer, &clause->met->pack->offers)
			if (offer->kind == NAME_ALIAS)
				*map_slot(arena, &aliases, offer->name.key, offer->name.hash) = 0;
	for (size_t i = 0; i < result->members.count; i++)
		if (!spared[i] && result->members.at[i].pack)
			LIST_EACH (offer, &result->members.at[i].pack->offers)
				rivals[i] |= map_get(&aliases, offer->name.key, offer->name.hash) !=
				             MAP_NONE;
	return rivals;
}

static bool check_choices(const struct load_request *request, struct report *report)
{
	const struct want none = { 0 };
	const struct want both = want_merge(report->arena, &none, &request->choices);
	const struct want with =
		want_merge(report->arena, &none, &(struct want){ .with = request->choices.with });
	if (both.with.count != with.with.count)
		return report_fail(
			report, PACK_ERROR_USAGE,
			"--with and --without name the same pack\n  try: leave one of them out");
	if (request->before && request->after)
		return report_fail(
			report, PACK_ERROR_USAGE,
			"--before and --after do not go together\n  try: leave one of them out");
	return request->specs.count ||
	       report_fail(report, PACK_ERROR_USAGE, "no pack was named\n  try: packctl list");
}

/* What outlasts the runs of a load. */
struct series {
	const struct situation *now;
	const struct load_request *request;
	struct arena *arena;
	named_list named;
};

/* A repeat tries skipped recommendations again, and what stood against one may be gone by then if
 * it was a cycle or a held pack. It also sees anew what a load has mended, or has found missing. */
static bool may_do_more(const struct puzzle *puzzle)
{
	LIST_EACH (each, &puzzle->families) {
		const struct family *family = *each;
		if (family->member && (!family->member->pack || family->seated->named))
			return true;
	}
	return puzzle->retries && puzzle->skipped.count &&
	       (puzzle->met_cycle || puzzle->wishes.count);
}

static bool run_once(const struct situation *now, const struct load_request *request,
                     struct pass *pass)
{
	struct load load = { .now = now, .request = request, .puzzle = &pass->puzzle };
	struct report *report = pass->report;
	if (!solve(&load, PURPOSE_LOAD, &pass->result, report)) {
		if (!request->replace)
			return false;
		*report = (struct report){ .arena = report->arena };
		if (!solve(&load, PURPOSE_REPLACE, &pass->result, report))
			return false;
	}
	const struct state loaded = pass->result;
	if (request->replace)
		pass->result = state_evict(now, &loaded, find_rivals(load.puzzle, &loaded), report);
	const bool has_evicted = pass->result.members.at != loaded.members.at;
	pass->is_final =
		!(has_evicted || may_do_more(load.puzzle)) || state_same(now->saved, &pass->result);
	return true;
}

static bool lay_holds(const struct situation *now, const struct state *saved, struct state *order,
                      struct arena *arena)
{
	return resolve_holds(now->catalog, saved, &now->holds, now->order, order,
	                     &(struct report){ .arena = arena });
}

static bool run_load(void *context, struct pass *pass)
{
	struct series *series = context;
	const struct situation *start = series->now;
	if (pass->from) {
		struct state order;
		const struct situation now = { start->catalog, pass->from, &order, start->holds };
		return lay_holds(start, pass->from, &order, pass->report->arena) &&
		       run_once(&now, series->request, pass) &&
		       lay_holds(start, &pass->result, &order, pass->report->arena);
	}
	if (!run_once(start, series->request, pass))
		return false;
	LIST_EACH (goal, &pass->puzzle.root->clauses)
		LIST_ADD(series->arena, &series->named, named_by(goal));
	return true;
}

bool resolve_load(const struct situation *now, const struct load_request *request,
                  struct state *result, struct report *report)
{
	struct series series = { .now = now, .request = request, .arena = report->arena };
	if (!check_choices(request, report) ||
	    !repeat_until_settled(run_load, &series, result, report))
		return false;
	notices_of_load(now->catalog, &series.named, result, report);
	return true;
}

bool resolve_fresh(const struct catalog *catalog, const text_list *specs, struct state *result,
                   struct report *report)
{
	static const struct state nothing;
	const struct situation now = { .catalog = catalog, .saved = &nothing, .order = &nothing };
	const struct load_request request = { .specs = *specs };
	struct series series = { .now = &now, .request = &request, .arena = report->arena };
	return repeat_until_settled(run_load, &series, result, report);
}
