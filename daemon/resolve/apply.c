/* The state that a list or a lock gives. */
#include "daemon/resolve/list_file.h"

#include "daemon/resolve/notices.h"
#include "daemon/resolve/wants.h"
#include "daemon/resolve/wording.h"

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
	const struct draft copy = draft_of(arena, order, 0);
	bool *saved = NEW_ARRAY(arena, bool, order->members.count);
	for (size_t i = 0; i < order->members.count; i++) {
		saved[i] = !order->members.at[i].held;
		copy.state.members.at[i].holds = (hold_list){ 0 };
	}
	return state_keep(arena, &copy.state, saved);
}

static bool add_goals(struct puzzle *puzzle, const struct state *current,
                      const struct list_file *list, const pack_array *pinned)
{
	const bool skips_held = repeats_order(puzzle->arena, list, current);
	const struct member *member = current->members.at;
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
	const struct puzzle *puzzle = plan->puzzle;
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
	}
	tally_finish(&tally);
	return true;
}

bool resolve_list(const struct catalog *catalog, const struct state *current,
                  const struct list_file *list, const pack_array *pinned, struct state *result,
                  struct report *report)
{
	struct puzzle puzzle = { .report = report,
		                 .catalog = catalog,
		                 .purpose = pinned ? PURPOSE_LOCK : PURPOSE_LIST,
		                 .file = list->name };
	const struct state saved = saved_part(report->arena, current);
	puzzle_start(&puzzle, &saved, NULL);
	if (!add_goals(&puzzle, current, list, pinned))
		return false;
	LIST_EACH (goal, &puzzle.goals)
		mark_listed(&puzzle, goal);
	for (size_t i = 0; i < puzzle.families.count; i++) {
		struct family *family = puzzle.families.at[i];
		if (says_nothing_new(&puzzle, family))
			family->choices = &as_it_is;
	}
	struct plan plan = { .puzzle = &puzzle, .shape = shape_list };
	return plan_solve(&plan, result) && (!pinned || check_lock_is_whole(&plan)) &&
	       check_lines_kept_order(&plan, result);
}
