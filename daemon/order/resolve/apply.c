/* The state that a list or a lock gives. */
#include "daemon/order/resolve/list_file.h"

#include "daemon/order/resolve/notices.h"
#include "daemon/order/resolve/repeat.h"
#include "daemon/order/resolve/wording.h"
#include "daemon/order/state/wants.h"

struct apply {
	const struct catalog *catalog;
	const struct state *current;
	const struct list_file *list;
	const pack_array *pinned;
};

/* Whether the list is what `order` prints now. Its held packs are then not the user's to save. */
static bool repeats_order(struct arena *arena, const struct list_file *list,
                          const struct state *order)
{
	size_t next = 0;
	LIST_EACH (member, &order->members) {
		if (!member->pack)
			continue;
		if (next == list->lines.count)
			return false;
		const struct want *want = &list->lines.at[next++].want;
		const struct name name = name_of(arena, want->spec);
		if (want_has_choices(want) || !name_same(&name, &member->id))
			return false;
	}
	return next == list->lines.count && !list->is_lock;
}

static struct state saved_part(struct arena *arena, const struct state *order)
{
	bool has_holds = false;
	LIST_EACH (member, &order->members)
		has_holds |= member->held || member->holds.count;
	if (!has_holds)
		return *order;
	const struct draft copy = draft_of(arena, order, 0);
	bool *saved = NEW_ARRAY(arena, bool, order->members.count);
	for (size_t i = 0; i < order->members.count; i++) {
		saved[i] = !order->members.at[i].held;
		copy.state.members.at[i].holds = (hold_list){ 0 };
	}
	return state_keep(arena, &copy.state, saved);
}

static bool add_goals(struct puzzle *puzzle, const struct apply *apply)
{
	const struct state *current = apply->current;
	const struct list_file *list = apply->list;
	const pack_array *pinned = apply->pinned;
	const bool skips_held = repeats_order(puzzle->arena, list, current);
	const struct member *member = current->members.at;
	puzzle_expect(puzzle, list->lines.count);
	for (size_t i = 0; i < list->lines.count; i++) {
		const struct list_line *line = &list->lines.at[i];
		while (skips_held && !member->pack)
			member++;
		if (skips_held && member++->held)
			continue;
		struct goal goal = { .want = line->want,
			             .pinned = pinned ? pinned->at[i] : NULL,
			             .line = line->line,
			             .dependency = line->dependency };
		const char *fault = spec_parse(puzzle->arena, line->want.spec, &goal.spec);
		if (fault)
			return report_fail(puzzle->report, PACK_ERROR_REFUSED, "%s:%u: %s",
			                   list->name, line->line, fault);
		puzzle_recall(puzzle, &goal);
		goal.choices = puzzle_choices(puzzle, &line->want, MANNER_FRESH);
		LIST_ADD(puzzle->arena, &puzzle->goals, goal);
	}
	return true;
}

/* A line that names one id makes that id the preferred choice wherever there is one. */
static void mark_listed(struct puzzle *puzzle, const struct goal *goal)
{
	const struct reading reading = term_read(puzzle->catalog, goal->spec.terms);
	if (!goal->pinned && (goal->spec.count > 1 || reading.is_alias || !reading.packs.count))
		return;
	struct family *family =
		puzzle_family(puzzle, goal->pinned ? &goal->pinned->id : &reading.packs.at[0]->id);
	if (family->line)
		return;
	family->line = goal;
	if (want_has_choices(&goal->want))
		family->choices = goal->choices;
}

/* A bare id, listed with all that it needs now, says nothing new: as in the output of `order`, the
 * pack stays as it is, with its choices, and a dependency if it is one. */
static bool says_nothing_new(struct puzzle *puzzle, const struct family *family)
{
	if (!family->seated || !family->line || want_has_choices(&family->line->want) ||
	    !spec_is_id(&family->line->spec, family->id))
		return false;
	LIST_EACH (need, &family->member->needs) {
		const struct member *needed = &family->home->state->members.at[need->member];
		if (needed->pack && !puzzle_family(puzzle, &needed->id)->line)
			return false;
	}
	return true;
}

static const struct choices as_it_is = { .manner = MANNER_KEEP };

static void add_wants(const struct puzzle *puzzle, const struct goal *goal, const struct node *node,
                      struct member *member)
{
	const struct family *family = node->family;
	const bool stays_as_it_is = family->choices == &as_it_is && node_is_seated(node) &&
	                            !goal->pinned && !want_has_choices(&goal->want) &&
	                            spec_is_id(&goal->spec, family->id);
	if (goal->dependency)
		return;
	struct want want = goal->want;
	want.spec = spec_is_id(&goal->spec, &member->id) ? member->id.text : want.spec;
	if (stays_as_it_is || (goal->pinned && family->member)) {
		const want_list kept = wants_met(puzzle->arena, puzzle->catalog,
		                                 &family->member->wants, node->pack);
		const struct want line = wants_line(puzzle->arena, &kept, &member->id);
		if (stays_as_it_is ? kept.count || !family->member->wants.count
		                   : kept.count && want_same(&line, &want)) {
			LIST_EACH (old, &kept)
				wants_add(puzzle->arena, &member->wants, *old);
			return;
		}
	}
	wants_add(puzzle->arena, &member->wants, want);
}

static void shape_list(struct plan *plan)
{
	const struct puzzle *puzzle = plan->puzzle;
	struct draft *draft = &plan->draft;
	LIST_EACH (member, &draft->state.members)
		member->wants = (want_list){ 0 };
	for (size_t i = 0; i < puzzle->goals.count; i++) {
		const uint32_t index = plan_goal_member(plan, i);
		add_wants(puzzle, &puzzle->goals.at[i], puzzle->root->clauses.at[i].met,
		          &draft->state.members.at[index]);
		draft->placings[index].listed = true;
	}
	/* A listed dependency that nothing needs any more is there because it is listed. */
	const bool *reached = state_reach(puzzle->arena, &draft->state, NULL);
	LIST_EACH (root, &draft->roots) {
		struct member *member = &draft->state.members.at[*root];
		if (!reached[*root])
			member->wants = wants_of_id(puzzle->arena, &member->id);
	}
}

static bool check_lock_is_whole(const struct plan *plan)
{
	const struct puzzle *puzzle = plan->puzzle;
	LIST_EACH (node, &plan->visited)
		LIST_EACH (clause, &(*node)->clauses)
			if (clause->met && !clause->met->family->line)
				return report_fail(puzzle->report, PACK_ERROR_REFUSED,
				                   "%s lacks %s\n  %s\n  try: make the lock again "
				                   "with packctl lock",
				                   puzzle->file, clause->text,
				                   rule_text(puzzle->arena, clause->owner->pack,
				                             clause->rule));
	return true;
}

/* Tells of each line whose pack went ahead of an earlier line's; for a lock, that is a refusal. */
static bool check_lines_kept_order(const struct plan *plan, const struct state *result)
{
	struct puzzle *puzzle = plan->puzzle;
	const struct roster roster = roster_of(puzzle->arena, NULL, result);
	struct tally tally = { puzzle->report, "packs were moved up", 0 };
	bool *seen = NEW_ARRAY(puzzle->arena, bool, result->members.count);
	index_list rising = { 0 };
	for (size_t i = 0; i < puzzle->goals.count; i++) {
		const uint32_t place =
			roster_find(&roster, puzzle->root->clauses.at[i].met->family->id);
		const bool is_repeat = seen[place];
		seen[place] = true;
		if (!rising.count || rising.at[rising.count - 1] < place)
			LIST_ADD(puzzle->arena, &rising, place);
		if (is_repeat || rising.at[rising.count - 1] == place || !tally_admits(&tally))
			continue;
		const uint32_t *passed = rising.at;
		while (*passed < place)
			passed++;
		const char *what =
			arena_printf(puzzle->arena, "%s:%u: %s has to come before %s", puzzle->file,
		                     puzzle->goals.at[i].line, result->members.at[place].id.text,
		                     result->members.at[*passed].id.text);
		if (puzzle->purpose == PURPOSE_LOCK)
			return report_fail(puzzle->report, PACK_ERROR_REFUSED,
			                   "%s\n  try: make the lock again with packctl lock",
			                   what);
		report_notice(puzzle->report, "%s, and was moved up", what);
		notices_doubt_last(puzzle, (struct doubt){ 0 });
	}
	tally_finish(&tally);
	return true;
}

static bool solve(const struct apply *apply, const struct state *saved, bool clings,
                  struct pass *pass)
{
	struct puzzle *puzzle = &pass->puzzle;
	*puzzle = (struct puzzle){ .report = pass->report,
		                   .catalog = apply->catalog,
		                   .purpose = apply->pinned ? PURPOSE_LOCK : PURPOSE_LIST,
		                   .file = apply->list->name,
		                   .clings = clings };
	puzzle_start(puzzle, saved, NULL);
	if (!add_goals(puzzle, apply))
		return false;
	LIST_EACH (goal, &puzzle->goals)
		mark_listed(puzzle, goal);
	for (size_t i = 0; i < puzzle->families.count; i++) {
		struct family *family = puzzle->families.at[i];
		if (says_nothing_new(puzzle, family))
			family->choices = &as_it_is;
	}
	for (size_t i = 0; clings && i < saved->members.count; i++) {
		struct node *node = puzzle_family(puzzle, &saved->members.at[i].id)->seated;
		if (node)
			puzzle_wish(puzzle, node, false);
	}
	struct plan plan = { .puzzle = puzzle, .shape = shape_list };
	return plan_solve(&plan, &pass->result) && (!apply->pinned || check_lock_is_whole(&plan)) &&
	       check_lines_kept_order(&plan, &pass->result);
}

/* The way out of a cycle is a guess, and may miss the one that the loaded packs have found. */
static bool solve_or_cling(const struct apply *apply, const struct state *saved, struct pass *pass)
{
	if (solve(apply, saved, false, pass))
		return true;
	if (apply->pinned || !pass->puzzle.met_cycle || !saved->members.count)
		return false;
	const struct report refusal = *pass->report;
	*pass->report = (struct report){ .arena = refusal.arena };
	if (solve(apply, saved, true, pass))
		return true;
	*pass->report = refusal;
	return false;
}

static bool had_choice(const struct puzzle *puzzle)
{
	LIST_EACH (group, &puzzle->groups)
		if ((*group)->options.count > 1)
			return true;
	return puzzle->met_cycle;
}

static bool run_list(void *request, struct pass *pass)
{
	const struct apply *apply = request;
	struct state *saved = NEW(pass->report->arena, struct state);
	*saved = pass->from ? *pass->from : saved_part(pass->report->arena, apply->current);
	if (!solve_or_cling(apply, saved, pass))
		return false;
	pass->is_final = apply->pinned || (saved->members.count ? state_same(saved, &pass->result)
	                                                        : !had_choice(&pass->puzzle));
	return true;
}

bool resolve_list(const struct catalog *catalog, const struct state *current,
                  const struct list_file *list, const pack_array *pinned, struct state *result,
                  struct report *report)
{
	struct apply apply = { catalog, current, list, pinned };
	return repeat_until_settled(run_list, &apply, result, report);
}
