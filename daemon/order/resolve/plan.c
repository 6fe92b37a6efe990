#include "daemon/order/resolve/plan.h"

#include "daemon/order/resolve/choose.h"
#include "daemon/order/resolve/explain.h"
#include "daemon/order/resolve/keepers.h"
#include "daemon/order/resolve/notices.h"

/* Each round bars a pack of every cycle in sight, and costs a whole walk. */
enum { MOST_ROUNDS = 64 };

uint32_t plan_goal_member(const struct plan *plan, size_t number)
{
	const struct node *node = plan->puzzle->root->clauses.at[number].met;
	return node ? plan->indexes[node->number] : MAP_NONE;
}

static void fill_member(const struct plan *plan, const struct node *node)
{
	const struct puzzle *puzzle = plan->puzzle;
	const uint32_t index = plan->indexes[node->number];
	struct member *member = &plan->draft.state.members.at[index];
	member->pack = node->pack;
	if (!node->pack) {
		member->id = node->family->member->id;
		member->version = node->family->member->version;
		member->source = node->family->member->source;
	} else if (node->was[HOME_BASE] == MAP_NONE) {
		member->id = node->pack->id;
		member->version = node->pack->version_text;
		member->source = node->pack->site.path;
	}
	struct placing *placing = &plan->draft.placings[index];
	placing->absent = false;
	memcpy(placing->was, node->was, sizeof node->was);
	if (!node->expanded)
		return;
	member->needs = (need_list){ 0 };
	LIST_EACH (clause, &node->clauses) {
		if (!clause->met)
			continue;
		LIST_ADD(puzzle->arena, &member->needs,
		         (struct need){ clause->kind, clause->text,
		                        plan->indexes[clause->met->number] });
		/* That another pack now meets the rule from a later place is no fault of an edit's.
		 */
		if (clause->former && clause->former != clause->met->family)
			placing->was[HOME_BASE] = placing->was[HOME_PREVIOUS] = MAP_NONE;
	}
	member->needs.room = member->needs.count;
}

static void make_draft(struct plan *plan)
{
	const struct puzzle *puzzle = plan->puzzle;
	const struct state *base = puzzle->homes[HOME_BASE].state;
	struct draft *draft = &plan->draft;
	size_t added = 0;
	LIST_EACH (node, &plan->visited)
		added += (*node)->family->place == MAP_NONE;
	*draft = draft_of(puzzle->arena, base, added);
	for (size_t i = 0; puzzle_is_list(puzzle) && i < base->members.count; i++)
		draft->placings[i] = (struct placing){ .absent = true };
	LIST_EACH (each, &puzzle->families) {
		const struct family *family = *each;
		if (family->place != MAP_NONE)
			draft->placings[family->place].absent =
				!family->seated || !family->seated->fixed;
	}
	plan->indexes = NEW_ARRAY(puzzle->arena, uint32_t, puzzle->nodes.count);
	LIST_EACH (node, &plan->visited) {
		uint32_t index = (*node)->family->place;
		if (index == MAP_NONE) {
			index = (uint32_t)draft->state.members.count++;
			if (!puzzle_is_list(puzzle))
				draft->placings[index].slot = (uint32_t)base->members.count;
		}
		plan->indexes[(*node)->number] = index;
	}
	LIST_EACH (node, &plan->visited)
		fill_member(plan, *node);
	for (size_t i = 0; i < puzzle->goals.count; i++)
		if (plan_goal_member(plan, i) != MAP_NONE)
			LIST_ADD(puzzle->arena, &draft->roots, plan_goal_member(plan, i));
}

/* A dependency leaves with its last user. */
static void drop_unneeded(struct plan *plan)
{
	struct draft *draft = &plan->draft;
	const size_t count = draft->state.members.count;
	bool *absent = NEW_ARRAY(plan->puzzle->arena, bool, count);
	for (size_t i = 0; i < count; i++)
		absent[i] = draft->placings[i].absent;
	const bool *reached = state_reach(plan->puzzle->arena, &draft->state, absent);
	for (size_t i = 0; i < count; i++)
		draft->placings[i].absent = !reached[i];
}

/* Bars the pack of the cycle that was chosen last, if any was a matter of choice. */
static bool bar_cycle(struct plan *plan, const edge_list *cycle)
{
	struct node *latest = NULL;
	LIST_EACH (edge, cycle) {
		const struct member *member = &plan->draft.state.members.at[edge->later];
		struct node *node = puzzle_family(plan->puzzle, &member->id)->chosen;
		if (node && node->level && !node->wished &&
		    (!latest || node->level > latest->level ||
		     (node->level == latest->level && node->visit > latest->visit)))
			latest = node;
	}
	if (latest)
		latest->cycle = cycle_summary(plan->puzzle->arena, &plan->draft.state, cycle);
	return latest;
}

/* Bars a pack of each cycle; returns a cycle that has none to bar, or NULL. */
static const edge_list *bar_cycles(struct plan *plan, const cycle_list *cycles)
{
	LIST_EACH (cycle, cycles)
		if (!bar_cycle(plan, cycle))
			return cycle;
	return NULL;
}

bool plan_solve(struct plan *plan, struct state *result)
{
	struct puzzle *puzzle = plan->puzzle;
	struct logic logic = { .puzzle = puzzle };
	const char *refusal = NULL;
	puzzle_finish(puzzle);
	for (int round = 0; round < MOST_ROUNDS; round++) {
		const fact_list *proof = choose_all(&logic, &plan->visited);
		if (proof) {
			refusal = refusal ? refusal : explain_refusal(puzzle, proof);
			break;
		}
		if (puzzle->purpose == PURPOSE_LOCK)
			keepers_find(puzzle);
		make_draft(plan);
		plan->shape(plan);
		if (puzzle->purpose != PURPOSE_HOLD)
			drop_unneeded(plan);
		cycle_list cycles;
		if (arrange(puzzle->arena, puzzle->catalog, &plan->draft, result, &cycles))
			return notices_of_plan(plan, result);
		puzzle->met_cycle = true;
		const edge_list *binding = bar_cycles(plan, &cycles);
		if (binding || !refusal)
			refusal = explain_cycle(plan, binding ? binding : cycles.at);
		if (binding)
			break;
	}
	return report_fail(puzzle->report, PACK_ERROR_REFUSED, "%s", refusal);
}
