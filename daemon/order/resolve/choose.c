/* The walk over the request and its rules. prefer.c meets each clause; this has the order of them,
 * and takes choices back when the solver backjumps. */
#include "daemon/order/resolve/choose.h"

void walk_remember(struct walk *walk, void *field, size_t size)
{
	struct undo undo = { field, size, 0 };
	if (!walk->solver->decisions.count)
		return; /* nothing goes back past the first decision */
	memcpy(&undo.value, field, size);
	LIST_ADD(walk->solver->arena, &walk->undos, undo);
}

static struct checkpoint checkpoint(const struct walk *walk)
{
	const struct plan *plan = walk->plan;
	return (struct checkpoint){ walk->at, walk->undos.count, plan->visited.count,
		                    plan->skipped.count, plan->guessed.count };
}

static void rewind_to(struct walk *walk, const struct checkpoint *checkpoint)
{
	while (walk->undos.at && walk->undos.count > checkpoint->undos) {
		const struct undo *undo = &walk->undos.at[--walk->undos.count];
		memcpy(undo->field, &undo->value, undo->size);
	}
	walk->at = checkpoint->at;
	walk->plan->visited.count = checkpoint->visited;
	walk->plan->skipped.count = checkpoint->skipped;
	walk->plan->guessed.count = checkpoint->guessed;
}

static enum recommends_policy policy_of(const struct candidate *candidate,
                                        const struct candidate *user)
{
	const enum recommends_policy own = candidate->copies->treatment.policy;
	if (!is_current(candidate))
		return RECOMMENDS_AFRESH;
	if (own != RECOMMENDS_INHERIT)
		return own;
	return user->policy == RECOMMENDS_TRIM ? RECOMMENDS_TRIM : RECOMMENDS_KEEP;
}

/* Goes down into a candidate that is IN, unless the walk has been there. `via` may be NULL. */
static void enter(struct walk *walk, struct candidate *candidate, struct clause *via)
{
	const struct candidate *user = walk->at.owner;
	const struct choices *own = candidate->copies->treatment.choices;
	prefer_chosen(walk, candidate);
	if (candidate->visit)
		return;
	LIST_ADD(walk->solver->arena, &walk->plan->visited, candidate);
	WALK_SET(walk, candidate->visit, (uint32_t)walk->plan->visited.count);
	candidate->goal = user->goal;
	if (!candidate->expanded)
		return;
	WALK_SET(walk, candidate->depth, user->depth + 1);
	candidate->via = via;
	candidate->required_from =
		via && via->kind == RULE_REQUIRES ? user->required_from : candidate->depth;
	candidate->choices = own ? own : user->choices;
	candidate->policy = policy_of(candidate, user);
	walk->at.owner = candidate;
	walk->at.clause = 0;
}

static void meet(struct walk *walk, struct clause *clause)
{
	struct candidate *owner = clause->owner;
	struct candidate *met = clause->kind == RULE_CONFLICTS ? NULL : prefer_option(walk, clause);
	if (!met)
		return;
	WALK_SET(walk, clause->met, met);
	if (owner->policy == RECOMMENDS_WHILE_LISTED && met->pack && !met->copies->line)
		WALK_SET(walk, owner->policy, RECOMMENDS_AFRESH);
	/* A pack with a line of its own makes its choices when that comes, unless an enabled pack
	 * requires it earlier. */
	const bool is_disabled = !owner->pack && owner != walk->formula->root;
	if ((clause->kind == RULE_REQUIRES && !is_disabled) || !met->copies->line)
		enter(walk, met, clause);
}

/* The request's own steps: what to keep, then the goals, and then the loaded packs that no goal has
 * led to, which may have to choose again because what they needed has gone. */
static void take_root_step(struct walk *walk, size_t step)
{
	static const struct choices none;
	struct formula *formula = walk->formula;
	struct candidate *root = formula->root;
	if (step < formula->keeps.count) {
		const struct keep *keep = &formula->keeps.at[step];
		if ((!keep->user || keep->user->truth == IN) &&
		    !(keep->follows_parent && is_stranded(formula, keep->candidate)) &&
		    solver_try(walk->solver, keep->candidate))
			prefer_chosen(walk, keep->candidate);
		return;
	}
	step -= formula->keeps.count;
	root->goal = step < formula->goals.count ? &formula->goals.at[step] : NULL;
	root->choices = root->goal ? root->goal->choices : &none;
	if (root->goal) {
		meet(walk, &root->clauses.at[step]);
		return;
	}
	const struct id_copies *copies = formula->ids.at[step - formula->goals.count];
	struct candidate *chosen = copies->chosen;
	if (chosen && copies->place != MAP_NONE &&
	    (is_fixed(chosen) ? chosen->expanded : copies->member->wants.count > 0))
		enter(walk, chosen, NULL);
}

/* Makes one decision at most. False at the end. */
static bool take_step(struct walk *walk)
{
	const struct formula *formula = walk->formula;
	struct candidate *owner = walk->at.owner;
	if (owner == formula->root) {
		if (walk->at.root_step ==
		    formula->keeps.count + formula->goals.count + formula->ids.count)
			return false;
		take_root_step(walk, walk->at.root_step++);
	} else if (walk->at.clause < owner->clauses.count) {
		meet(walk, &owner->clauses.at[walk->at.clause++]);
	} else {
		WALK_SET(walk, owner->depth, 0);
		walk->at.owner = owner->via ? owner->via->owner : formula->root;
		walk->at.clause =
			owner->via ? (size_t)(owner->via - walk->at.owner->clauses.at) + 1 : 0;
	}
	return true;
}

static void start_walk(struct walk *walk)
{
	const struct formula *formula = walk->formula;
	walk->plan->visited = (candidate_list){ 0 };
	walk->plan->skipped = walk->plan->guessed = (clause_list){ 0 };
	LIST_EACH (providers, &formula->specs)
		(*providers)->best = NULL;
	LIST_EACH (each, &formula->candidates) {
		(*each)->visit = 0;
		(*each)->copies->chosen = NULL;
		LIST_EACH (clause, &(*each)->clauses)
			clause->met = NULL;
	}
	LIST_EACH (each, &formula->candidates)
		if (is_fixed(*each))
			prefer_chosen(walk, *each);
	formula->root->policy = RECOMMENDS_KEEP;
}

/* A walk that comes to its end has found a solution, so each option that it took did leave the rest
 * solvable. */
bool choose_all(struct plan *plan)
{
	struct solver *solver = &plan->solver;
	struct walk walk = { .plan = plan,
		             .formula = &plan->formula,
		             .solver = solver,
		             .at.owner = plan->formula.root };
	LIST(struct checkpoint) checkpoints = { 0 }; /* from just before each decision */
	start_walk(&walk);
	for (bool goes_on = true; goes_on;) {
		const struct checkpoint before = checkpoint(&walk);
		goes_on = solver->stuck || take_step(&walk);
		if (solver->stuck || solver->decisions.count > checkpoints.count)
			LIST_ADD(solver->arena, &checkpoints, before);
		if (!solver->stuck)
			continue;
		if (!solver_backjump(solver, &plan->refutation))
			return false;
		checkpoints.count = solver->decisions.count;
		rewind_to(&walk, &checkpoints.at[checkpoints.count]);
	}
	return true;
}
