/* The order that holds give. The saved packs are frozen, and those held before stay if they can. */
#include "daemon/order/request.h"

/* Saved members keep what they need as it is, and gain only the extras that holds have loaded. */
static void restore_needs(const struct plan *plan, uint32_t place)
{
	need_list *needs = &plan->draft.state.members.at[place].needs;
	const need_list walked = *needs;
	*needs = plan->formula.base.state->members.at[place].needs;
	needs->room = needs->count;
	LIST_EACH (need, &walked)
		if (need->member >= plan->formula.placed)
			LIST_ADD(plan->solver.arena, needs, *need);
}

static void annotate(struct plan *plan)
{
	const struct formula *formula = &plan->formula;
	struct draft *draft = &plan->draft;
	LIST_EACH (each, &plan->visited) {
		const uint32_t place = plan->places[(*each)->number];
		draft->state.members.at[place].held = place >= formula->placed;
		if (place < formula->placed)
			restore_needs(plan, place);
		else if (!(*each)->goal || !(*each)->goal->hold->last)
			draft->placings[place].slot = 0;
	}
	struct map locked = { 0 }; /* by holder: the place of its latest locked pack */
	LIST_EACH (goal, &formula->root->clauses) {
		const struct hold *hold = clause_goal(formula, goal)->hold;
		/* The hold of a missing pack passes to whatever copy another hold has brought. */
		const struct candidate *held = goal->met ? goal->met : goal->former->chosen;
		if (!held || !held->visit)
			continue;
		const uint32_t place = plan->places[held->number];
		LIST_ADD(plan->solver.arena, &draft->state.members.at[place].holds, *hold);
		uint32_t *latest =
			hold->sha256 ? map_at(plan->solver.arena, &locked, hold->holder) : NULL;
		if (latest && *latest != MAP_NONE && *latest != place)
			LIST_ADD(plan->solver.arena, &draft->edges,
			         (struct edge){
					 .earlier = *latest, .later = place, .kind = EDGE_ASKED });
		if (latest)
			*latest = place;
	}
	for (uint32_t i = 1; i < formula->placed; i++)
		LIST_ADD(plan->solver.arena, &draft->edges,
		         (struct edge){ .earlier = i - 1, .later = i, .kind = EDGE_FROZEN });
}

/* The saved members, and then the others of `previous`. `places` gets where each of that went. */
static struct state merge(struct arena *arena, const struct state *saved,
                          const struct state *previous, uint32_t *places)
{
	const struct state_index index = index_state(arena, NULL, saved);
	struct state base = state_copy(arena, saved, previous->members.count);
	for (size_t i = 0; i < previous->members.count; i++) {
		const struct member *member = &previous->members.at[i];
		places[i] = index_find(&index, &member->id);
		if (places[i] == MAP_NONE) {
			places[i] = (uint32_t)base.members.count++;
			base.members.at[places[i]] =
				(struct member){ member->id, member->version, member->source,
				                 .pack = member->pack };
		} else if (!is_at_source(&base.members.at[places[i]]) &&
		           strcmp(member->source, base.members.at[places[i]].source) == 0) {
			/* The order's stand-in was found with the held packs in view. */
			base.members.at[places[i]].pack = member->pack;
		}
	}
	/* A hold's choices are complete, so an extra stays only if one names it again. */
	for (size_t i = 0; i < previous->members.count; i++)
		for (size_t j = 0;
		     places[i] >= saved->members.count && j < previous->members.at[i].needs.count;
		     j++) {
			const struct need *need = &previous->members.at[i].needs.at[j];
			if (need->kind != RULE_EXTRAS || !previous->members.at[i].pack ||
			    !previous->members.at[need->member].pack)
				LIST_ADD(arena, &base.members.at[places[i]].needs,
				         (struct need){ need->kind, need->spec,
				                        places[need->member] });
		}
	return base;
}

static const char *hold_key(struct arena *arena, const struct hold *hold)
{
	return arena_printf(arena, "%s\n%s\n%s", hold->holder, hold->want.spec,
	                    hold->source ? hold->source : "");
}

/* The copy that a locked hold names, or NULL. */
static const struct pack *locked_copy(const struct formula *formula, const struct goal *goal)
{
	const pack_array packs =
		goal->hold->source ? spec_candidates(formula->arena, formula->catalog, &goal->spec)
				   : (pack_array){ 0 };
	LIST_EACH (pack, &packs)
		if (strcmp((*pack)->site.path, goal->hold->source) == 0)
			return *pack;
	return NULL;
}

/* Returns a map from each hold that `previous` had to its member there. */
static struct map treat_members(struct formula *formula, struct state_index *previous,
                                const uint32_t *places)
{
	struct map holds = { 0 };
	for (size_t i = 0; i < formula->placed; i++)
		formula->treatments[i] = (struct treatment){ .fixed = true,
			                                     .frozen = true,
			                                     .policy = RECOMMENDS_KEEP };
	for (uint32_t i = 0; i < previous->state->members.count; i++) {
		const struct member *member = &previous->state->members.at[i];
		struct treatment *treatment = &formula->treatments[places[i]];
		if (!treatment->frozen)
			*treatment = (struct treatment){ .sticky = true,
				                         .policy = member->pack ? RECOMMENDS_TRIM
				                                                : RECOMMENDS_KEEP };
		if (member->pack == formula->base.state->members.at[places[i]].pack) {
			treatment->excused_in = previous;
			treatment->was = i;
		}
		LIST_EACH (hold, &member->holds)
			*map_at(formula->arena, &holds, hold_key(formula->arena, hold)) = i;
	}
	return holds;
}

/* An order less its holds. */
static struct state saved_part(struct arena *arena, const struct state *order)
{
	const struct state copy = state_copy(arena, order, 0);
	bool *saved = NEW_ARRAY(arena, bool, order->members.count);
	for (size_t i = 0; i < order->members.count; i++) {
		saved[i] = !order->members.at[i].held;
		copy.members.at[i].holds = (hold_list){ 0 };
	}
	return state_keep(arena, &copy, saved);
}

/* Whether `previous` is these very holds over this very state. */
static bool is_met(struct arena *arena, const struct state *saved, const hold_list *holds,
                   const struct state *previous)
{
	struct map places = { 0 };
	size_t met = 0;
	for (uint32_t i = 0; i < holds->count; i++)
		*map_at(arena, &places, hold_key(arena, &holds->at[i])) = i;
	LIST_EACH (member, &previous->members) {
		LIST_EACH (hold, &member->holds) {
			const uint32_t place = map_find(&places, hold_key(arena, hold));
			if (place == MAP_NONE || !hold_same(hold, &holds->at[place]))
				return false;
			met++;
		}
	}
	if (met < holds->count)
		return false;
	const struct state before = saved_part(arena, previous);
	return state_same(&before, saved);
}

bool resolve_holds(const struct catalog *catalog, const struct state *saved, const hold_list *holds,
                   const struct state *previous, struct state *result, struct report *report)
{
	static const struct state nothing;
	const struct state enabled = state_enabled(report->arena, saved);
	saved = &enabled;
	previous = previous ? previous : &nothing;
	if (!holds->count || is_met(report->arena, saved, holds, previous)) {
		*result = holds->count ? *previous : *saved;
		return true;
	}
	uint32_t *places = NEW_ARRAY(report->arena, uint32_t, previous->members.count);
	const struct state base = merge(report->arena, saved, previous, places);
	struct plan plan = { .annotate = annotate };
	struct formula *formula = &plan.formula;
	formula_start(formula, catalog, &base, saved->members.count, report);
	formula->prefers_earliest = true;
	struct state_index earlier = index_state(formula->arena, catalog, previous);
	const struct map standing = treat_members(formula, &earlier, places);
	LIST_EACH (hold, holds) {
		struct goal goal = { .want = hold->want,
			             .verb = "hold",
			             .hold = hold,
			             .choices = formula_choices(formula, &hold->want) };
		if (!spec_read(catalog, hold->want.spec, &goal.spec, report))
			return false;
		const uint32_t place = map_find(&standing, hold_key(formula->arena, hold));
		goal.pinned = locked_copy(formula, &goal);
		if (place != MAP_NONE) {
			goal.standing = true;
			goal.former = &previous->members.at[place];
			goal.excused = !goal.former->pack;
			/* An edited pack stays held, though the spec may no longer fit it. */
			if (!goal.excused && !spec_allows(catalog, &goal.spec, goal.former->pack))
				goal.pinned = goal.former->pack;
		}
		formula->expands_fixed |= hold->want.with.count > 0;
		LIST_ADD(formula->arena, &formula->goals, goal);
	}
	return request_solve(&plan, result) && request_finish(&plan, result);
}
