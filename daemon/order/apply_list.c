/* The state that a list gives. No loaded pack is fixed, and none has a place to keep. */
#include "daemon/order/request.h"

#include "daemon/order/state/wants.h"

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
		if (want_has_choices(want) ||
		    strcmp(name_of(arena, want->spec).key, member->id.key) != 0)
			return false;
	}
	return next == list->lines.count;
}

static bool read_goals(const struct list_file *list, const struct state *current, goal_list *goals,
                       struct report *report)
{
	const bool skips_held = repeats_order(report->arena, list, current);
	const struct member *member = current->members.at;
	*goals = (goal_list){ NEW_ARRAY(report->arena, struct goal, list->lines.count), 0,
		              list->lines.count };
	LIST_EACH (line, &list->lines) {
		while (skips_held && !member->pack)
			member++;
		if (skips_held && member++->held)
			continue;
		struct goal goal = { .want = line->want, .line = line->line };
		const char *fault = spec_parse(report->arena, line->want.spec, &goal.spec);
		if (fault)
			return report_fail(report, PACK_ERROR_REFUSED, "%s:%u: %s", list->name,
			                   line->line, fault);
		LIST_ADD(report->arena, goals, goal);
	}
	return true;
}

/* A pack that no line names stays disabled, unless the list cannot do without it. */
static void keep_disabled(struct formula *formula)
{
	const struct member *members = formula->base.state->members.at;
	for (uint32_t i = 0; i < formula->base.state->members.count; i++) {
		if (!members[i].disabled)
			continue;
		formula_excuse(formula, i)->policy = RECOMMENDS_KEEP;
		struct id_copies *copies = formula_copies(formula, &members[i].id);
		formula_keep(formula, (struct keep){ .candidate = copies->current });
	}
}

static bool is_bare(const struct goal *goal, const struct name *id)
{
	return !want_has_choices(&goal->want) && spec_is_id(&goal->spec, id);
}

/* A line that names one id makes that id the preferred choice wherever there is one. A bare id,
 * listed with all that it needs now, says nothing new: as in the output of `order`, the pack stays
 * as it is. */
static void treat_listed(struct formula *formula)
{
	LIST_EACH (goal, &formula->goals) {
		const struct match match = term_match(formula->catalog, goal->spec.terms);
		if (goal->spec.count > 1 || match.is_alias || !match.packs.count)
			continue;
		struct id_copies *copies = formula_copies(formula, &match.packs.at[0]->id);
		if (copies->line)
			continue;
		copies->line = goal->line;
		if (want_has_choices(&goal->want))
			copies->treatment.choices = goal->choices;
		else if (copies->current && is_bare(goal, copies->id))
			copies->treatment.policy = RECOMMENDS_WHILE_LISTED;
	}
	const struct member *members = formula->base.state->members.at;
	for (size_t i = 0; i < formula->ids.count; i++) {
		struct id_copies *copies = formula->ids.at[i];
		if (copies->treatment.policy != RECOMMENDS_WHILE_LISTED)
			continue;
		LIST_EACH (need, &copies->member->needs)
			if (members[need->member].pack &&
			    !formula_copies(formula, &members[need->member].id)->line)
				copies->treatment.policy = RECOMMENDS_AFRESH;
	}
}

/* A pack that stays as it is keeps its wants, and stays a dependency if it is one. */
static void add_wants(const struct plan *plan, const struct goal *goal, const struct candidate *met,
                      struct member *member)
{
	struct arena *arena = plan->solver.arena;
	if (met->policy == RECOMMENDS_WHILE_LISTED && is_bare(goal, &member->id)) {
		const want_list *old = &met->copies->member->wants;
		const want_list kept = wants_met(arena, plan->formula.catalog, old, met->pack);
		LIST_EACH (want, &kept)
			wants_add(arena, &member->wants, *want);
		if (kept.count || !old->count)
			return;
	}
	struct want want = goal->want;
	want.spec = spec_is_id(&goal->spec, &member->id) ? member->id.text : want.spec;
	wants_add(arena, &member->wants, want);
}

static void annotate(struct plan *plan)
{
	const struct formula *formula = &plan->formula;
	struct draft *draft = &plan->draft;
	LIST_EACH (member, &draft->state.members)
		member->wants = (want_list){ 0 };
	for (size_t i = 0; i < formula->goals.count; i++) {
		const uint32_t place = plan_goal_place(plan, i);
		add_wants(plan, &formula->goals.at[i], formula->root->clauses.at[i].met,
		          &draft->state.members.at[place]);
		draft->placings[place].listed = true;
	}
	/* A disabled pack takes no listed one from its turn. */
	LIST_EACH (member, &draft->state.members) {
		size_t kept = 0;
		LIST_EACH (need, &member->needs)
			if (!member->disabled || !draft->placings[need->member].listed)
				member->needs.at[kept++] = *need;
		member->needs.count = kept;
	}
	/* A listed dependency that nothing needs any more is there because it is listed. */
	plan_want_unreached(plan);
}

/* Tells of each line whose pack went ahead of an earlier line's. */
static void tell_moved_up(const struct formula *formula, const struct state *result)
{
	const struct state_index index = index_state(formula->arena, NULL, result);
	struct tally tally = { formula->report, "packs were moved up", 0 };
	bool *seen = NEW_ARRAY(formula->arena, bool, result->members.count);
	index_list rising = { 0 };
	for (size_t i = 0; i < formula->goals.count; i++) {
		const uint32_t place =
			index_find(&index, formula->root->clauses.at[i].met->copies->id);
		if (!rising.count || rising.at[rising.count - 1] < place)
			LIST_ADD(formula->arena, &rising, place);
		else if (!seen[place])
			tally_notice(&tally, "%s:%u: %s has to come before %s, and was moved up",
			             formula->file, formula->goals.at[i].line,
			             result->members.at[place].id.text,
			             result->members.at[rising.at[indexes_below(&rising, place)]]
			                     .id.text);
		seen[place] = true;
	}
	tally_finish(&tally);
}

bool resolve_list(const struct situation *now, const struct list_file *list, struct state *result,
                  struct report *report)
{
	goal_list goals;
	if (!read_goals(list, now->order, &goals, report))
		return false;
	const struct state saved = state_enable(report->arena, now->catalog, now->saved, &goals);
	struct plan plan = { .annotate = annotate };
	struct formula *formula = &plan.formula;
	formula_start(formula, now->catalog, &saved, 0, report);
	formula->file = list->name;
	formula->prefers_earliest = true;
	formula_set_goals(formula, &goals);
	keep_disabled(formula);
	treat_listed(formula);
	if (!request_solve(&plan, result))
		return false;
	tell_moved_up(formula, result);
	return request_finish(&plan, result);
}
