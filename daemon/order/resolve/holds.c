#include "daemon/order/resolve/resolve.h"

#include "daemon/order/resolve/plan.h"

/* Saved members keep what they need as it is, and gain only the extras that holds have loaded. */
static void restore_needs(const struct plan *plan, struct member *member,
                          const struct member *saved)
{
	const size_t saved_count = plan->puzzle->homes[HOME_BASE].state->members.count;
	const need_list walked = member->needs;
	member->needs = saved->needs;
	member->needs.room = member->needs.count;
	LIST_EACH (need, &walked)
		if (need->member >= saved_count)
			LIST_ADD(plan->puzzle->arena, &member->needs, *need);
}

/* A rule between a saved pack and a held one can only have been broken in the earlier order, so
 * saved packs need their places there, whether or not a hold leads to them. */
static void recall_places(struct plan *plan)
{
	const struct puzzle *puzzle = plan->puzzle;
	const struct roster *previous = &puzzle->homes[HOME_PREVIOUS];
	for (size_t i = 0; i < puzzle->homes[HOME_BASE].state->members.count; i++) {
		const struct member *member = &plan->draft.state.members.at[i];
		const uint32_t place = roster_find(previous, &member->id);
		if (place != MAP_NONE && previous->state->members.at[place].pack == member->pack)
			plan->draft.placings[i].was[HOME_PREVIOUS] = place;
	}
}

/* The hold of a missing pack passes to whatever copy another hold has brought in its place. */
static uint32_t holding_member(const struct plan *plan, size_t goal)
{
	const struct clause *clause = &plan->puzzle->root->clauses.at[goal];
	const struct node *node = clause->met ? clause->met : clause->former->chosen;
	return node && node->visit ? plan->indexes[node->number] : MAP_NONE;
}

static void shape_holds(struct plan *plan)
{
	const struct puzzle *puzzle = plan->puzzle;
	const struct state *saved = puzzle->homes[HOME_BASE].state;
	struct draft *draft = &plan->draft;
	LIST_EACH (node, &plan->visited) {
		const uint32_t index = plan->indexes[(*node)->number];
		const struct goal *goal = (*node)->visitor;
		struct member *member = &draft->state.members.at[index];
		member->held = index >= saved->members.count;
		if (!member->held)
			restore_needs(plan, member, &saved->members.at[index]);
		else if (!goal || !goal->hold->last)
			draft->placings[index].slot = 0;
	}
	for (size_t i = 0; i < puzzle->goals.count; i++) {
		const uint32_t index = holding_member(plan, i);
		if (index != MAP_NONE)
			LIST_ADD(puzzle->arena, &draft->state.members.at[index].holds,
			         *puzzle->goals.at[i].hold);
	}
	recall_places(plan);
	for (uint32_t i = 1; i < saved->members.count; i++)
		LIST_ADD(puzzle->arena, &draft->edges,
		         (struct edge){ .earlier = i - 1, .later = i, .kind = EDGE_SAVED });
}

static const char *hold_key(struct arena *arena, const struct hold *hold)
{
	return arena_printf(arena, "%s\n%s", hold->holder, hold->want.spec);
}

/* From each hold that `previous` had to its member. */
static struct map index_holds(struct arena *arena, const struct state *previous)
{
	struct map holds = { 0 };
	for (uint32_t i = 0; previous && i < previous->members.count; i++) {
		LIST_EACH (hold, &previous->members.at[i].holds) {
			const char *key = hold_key(arena, hold);
			*map_slot(arena, &holds, key, hash_text(key)) = i;
		}
	}
	return holds;
}

/* The stand-ins that serve are those of the order, which were found with the held packs in view. */
static struct state with_stand_ins(struct arena *arena, const struct state *saved,
                                   const struct state *previous)
{
	struct state base = *saved;
	struct roster roster = { 0 };
	for (size_t i = 0; previous && i < saved->members.count; i++) {
		const struct member *member = &saved->members.at[i];
		if (member->pack && strcmp(member->pack->site.path, member->source) == 0)
			continue;
		if (!roster.state) {
			roster = roster_of(arena, NULL, previous);
			base = draft_of(arena, saved, 0).state;
		}
		const uint32_t place = roster_find(&roster, &member->id);
		if (place != MAP_NONE &&
		    strcmp(previous->members.at[place].source, member->source) == 0)
			base.members.at[i].pack = previous->members.at[place].pack;
	}
	return base;
}

bool resolve_holds(const struct catalog *catalog, const struct state *saved, const hold_list *holds,
                   const struct state *previous, struct state *result, struct report *report)
{
	if (!holds->count) {
		*result = *saved;
		return true;
	}
	struct puzzle puzzle = { .report = report, .catalog = catalog, .purpose = PURPOSE_HOLD };
	const struct state base = with_stand_ins(report->arena, saved, previous);
	puzzle_start(&puzzle, &base, previous);
	const struct map earlier = index_holds(puzzle.arena, previous);
	LIST_EACH (hold, holds) {
		struct goal goal = { .want = hold->want, .hold = hold };
		if (!spec_read(puzzle.catalog, hold->want.spec, &goal.spec, report))
			return false;
		const char *key = hold_key(puzzle.arena, hold);
		const uint32_t index = map_get(&earlier, key, hash_text(key));
		if (previous && index != MAP_NONE) {
			goal.standing = true;
			goal.meant = &previous->members.at[index];
			goal.excused = !goal.meant->pack;
			/* An edited pack stays held, though the spec may no longer fit it. */
			if (!goal.excused && !spec_allows(catalog, &goal.spec, goal.meant->pack))
				goal.pinned = goal.meant->pack;
		}
		goal.choices = puzzle_choices(&puzzle, &hold->want, MANNER_FRESH);
		puzzle.deep |= hold->want.with.count > 0;
		LIST_ADD(puzzle.arena, &puzzle.goals, goal);
	}
	struct plan plan = { .puzzle = &puzzle, .shape = shape_holds };
	return plan_solve(&plan, result);
}
