#include "daemon/order/resolve/plan.h"

#include "daemon/order/state/wants.h"

/* The formula knows nothing of order, so each cycle that comes up is added to it, and the choices
 * are made anew. At first that rules out just the cycle. But packs with many versions can form very
 * many, so later it rules out the cycle's last choice, and in the end the request. */
enum { EXACT_ROUNDS = 128, MOST_ROUNDS = 192 };

uint32_t plan_goal_place(const struct plan *plan, size_t number)
{
	const struct candidate *met = plan->formula.root->clauses.at[number].met;
	return met ? plan->places[met->number] : MAP_NONE;
}

void plan_want_unreached(struct plan *plan)
{
	struct member *members = plan->draft.state.members.at;
	const bool *reached = state_reach(plan->solver.arena, &plan->draft.state, NULL);
	LIST_EACH (root, &plan->draft.roots)
		if (!reached[*root])
			members[*root].wants = wants_of_id(plan->solver.arena, &members[*root].id);
}

static void fill_needs(const struct plan *plan, const struct candidate *candidate, uint32_t place)
{
	need_list *needs = &plan->draft.state.members.at[place].needs;
	*needs = (need_list){ NEW_ARRAY(plan->solver.arena, struct need, candidate->clauses.count),
		              0, 0 };
	const struct rule *latest = NULL;
	LIST_EACH (clause, &candidate->clauses) {
		const bool is_leftover = !clause->rule || (latest && clause->rule <= latest);
		latest = is_leftover ? latest : clause->rule;
		if (!clause->met)
			continue;
		const struct need need = { clause->kind, clause->text,
			                   plan->places[clause->met->number] };
		bool is_repeat = false;
		for (size_t i = 0; is_leftover && !is_repeat && i < needs->count; i++)
			is_repeat = needs->at[i].member == need.member &&
			            strcmp(needs->at[i].spec, need.spec) == 0;
		if (!is_repeat)
			needs->at[needs->count++] = need;
		/* That another pack now meets the rule from a later place is no fault of an edit's.
		 */
		if (clause->former && clause->former != clause->met->copies)
			plan->draft.placings[place].was = MAP_NONE;
	}
}

static struct placing placing_of(const struct treatment *treatment, uint32_t slot, bool stays)
{
	return (struct placing){ .stays = stays,
		                 .frozen = treatment->frozen,
		                 .slot = slot,
		                 .was = treatment->excused_in ? treatment->was : MAP_NONE };
}

static void make_draft(struct plan *plan)
{
	static const struct treatment as_new;
	const struct formula *formula = &plan->formula;
	const uint32_t placed = (uint32_t)formula->placed;
	struct draft *draft = &plan->draft;
	const struct state base = { { formula->base.state->members.at, placed, placed } };
	*draft = draft_of(plan->solver.arena, &base, plan->visited.count);
	for (uint32_t i = 0; i < placed; i++) {
		draft->placings[i] = placing_of(&formula->treatments[i], i, true);
		draft->placings[i].absent = !formula->treatments[i].fixed;
	}
	plan->places = NEW_ARRAY(plan->solver.arena, uint32_t, formula->candidates.count);
	LIST_EACH (each, &plan->visited) {
		const struct id_copies *copies = (*each)->copies;
		const bool stays = copies->place != MAP_NONE;
		const uint32_t place = plan->places[(*each)->number] =
			stays ? copies->place : (uint32_t)draft->state.members.count++;
		if (copies->member)
			draft->state.members.at[place] = *copies->member;
		if ((*each)->pack && !(stays && excuses(*each)))
			member_set_pack(&draft->state.members.at[place], (*each)->pack);
		draft->placings[place] =
			placing_of(is_current(*each) ? &copies->treatment : &as_new,
		                   stays ? place : placed, stays);
	}
	LIST_EACH (each, &plan->visited)
		if ((*each)->expanded)
			fill_needs(plan, *each, plan->places[(*each)->number]);
	for (size_t i = 0; i < formula->goals.count; i++)
		if (plan_goal_place(plan, i) != MAP_NONE)
			LIST_ADD(plan->solver.arena, &draft->roots, plan_goal_place(plan, i));
}

/* A dependency leaves with its last user. */
static void drop_unneeded(const struct plan *plan)
{
	const struct draft *draft = &plan->draft;
	const size_t count = draft->state.members.count;
	bool *absent = NEW_ARRAY(plan->solver.arena, bool, count);
	for (size_t i = 0; i < count; i++)
		absent[i] = draft->placings[i].absent;
	const bool *reached = state_reach(plan->solver.arena, &draft->state, absent);
	for (size_t i = 0; i < count; i++)
		draft->placings[i].absent = !reached[i] && !draft->placings[i].frozen;
}

/* NULL if the walk has not come to it. */
static struct candidate *candidate_at(const struct plan *plan, uint32_t place)
{
	const struct name *id = &plan->draft.state.members.at[place].id;
	const uint32_t number = map_get(&plan->formula.id_index, id->key, id->hash);
	struct candidate *chosen = number == MAP_NONE ? NULL : plan->formula.ids.at[number]->chosen;
	return chosen && chosen->visit ? chosen : NULL;
}

/* Adds what had to be chosen for the edge to be there: its later pack, and the option that meets
 * its requirement. What is in the order already is no choice. */
static void add_choices(struct plan *plan, struct cycle *cycle, const struct edge *edge)
{
	struct formula *formula = &plan->formula;
	struct candidate *later = candidate_at(plan, edge->later);
	const bool stays = later && is_current(later) && later->copies->place != MAP_NONE;
	if (later && !stays)
		LIST_ADD(formula->arena, &cycle->choices, later);
	for (size_t i = 0; later && edge->kind == EDGE_NEED && i < later->clauses.count; i++) {
		struct clause *clause = &later->clauses.at[i];
		if (clause->text == edge->need->spec && clause->required &&
		    clause->required->options.count > 1 &&
		    plan->places[clause->met->number] == edge->earlier &&
		    !(stays && clause->former == clause->met->copies)) {
			LIST_ADD(formula->arena, &cycle->choices, formula_proxy(formula, clause));
			return;
		}
	}
}

static void learn_cycle(struct plan *plan, const edge_list *edges, int round)
{
	struct arena *arena = plan->formula.arena;
	struct cycle *cycle = NEW(arena, struct cycle);
	LIST_ADD(arena, &cycle->choices, plan->formula.root);
	/* It is told from the pack that the request came to first. */
	const struct candidate *entry = NULL;
	size_t start = 0;
	LIST_EACH (edge, edges) {
		struct candidate *later = candidate_at(plan, edge->later),
				 *last = cycle->last_choice;
		if (later && later->level && !(later->kept && is_current(later)) &&
		    (!last || later->level > last->level ||
		     (later->level == last->level && later->visit < last->visit)))
			cycle->last_choice = later;
		if (later && later->goal && !(is_fixed(later) && excuses(later)) &&
		    (!entry || later->visit < entry->visit)) {
			entry = later;
			start = (size_t)(edge - edges->at);
		}
		if (round < EXACT_ROUNDS)
			add_choices(plan, cycle, edge);
	}
	if (round >= EXACT_ROUNDS && round < MOST_ROUNDS && cycle->last_choice)
		LIST_ADD(arena, &cycle->choices, cycle->last_choice);
	cycle->number = plan->cycles.count;
	cycle->entry = entry;
	cycle->goal = entry ? entry->goal : plan->formula.goals.at;
	for (size_t i = 0; i < edges->count; i++) {
		const struct edge *edge = &edges->at[(start + i) % edges->count];
		struct cycle_step step = { .later = plan->draft.state.members.at[edge->later],
			                   .kind = edge->kind };
		if (edge->kind == EDGE_NEED)
			step.need = *edge->need;
		step.rule =
			edge->kind == EDGE_NEED ? need_rule(&step.later, edge->need) : edge->rule;
		LIST_ADD(arena, &cycle->steps, step);
	}
	LIST_EACH (choice, &cycle->choices)
		LIST_ADD(arena, &(*choice)->cycles, cycle);
	LIST_ADD(arena, &plan->cycles, cycle);
}

bool plan_solve(struct plan *plan, struct state *result)
{
	struct formula *formula = &plan->formula;
	struct arena *arena = arena_child(formula->arena);
	formula_finish(formula);
	for (int round = 0; formula_spend(formula, 0); round++) {
		arena_free(arena);
		solver_start(&plan->solver, formula, arena);
		if (!choose_all(plan))
			return false;
		make_draft(plan);
		plan->annotate(plan);
		drop_unneeded(plan);
		cycle_list cycles;
		if (arrange(arena, formula->catalog, &plan->draft, result, &cycles))
			return true;
		LIST_EACH (cycle, &cycles)
			learn_cycle(plan, cycle, round);
	}
	return false;
}
