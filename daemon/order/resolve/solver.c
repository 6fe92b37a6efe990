#include "daemon/order/resolve/solver.h"

/* The steps that backjumping may waste: so many, and more for each candidate that is IN. */
enum { BACKJUMP_STEPS = 50000, BACKJUMP_STEPS_PER_PACK = 1000 };

static void set(struct solver *solver, struct candidate *candidate, enum truth truth,
                struct fact reason)
{
	solver->work++;
	if (candidate->truth == OPEN) {
		candidate->truth = truth;
		solver->taken += truth == IN;
		candidate->reason = reason;
		candidate->refutation = NULL;
		candidate->level = (uint32_t)solver->decisions.count;
		solver->trail.at[solver->trail.count++] = candidate;
	} else if (candidate->truth != truth && !solver->stuck) {
		solver->stuck = true;
		solver->contradicted = candidate;
		solver->contradiction = reason;
	}
}

static void assume(struct solver *solver, struct candidate *candidate)
{
	set(solver, candidate, IN, (struct fact){ .candidate = candidate });
}

static void examine(struct solver *solver, struct clause *clause)
{
	const struct providers *required = clause->required;
	if (required->open == 0)
		set(solver, clause->owner, OUT, (struct fact){ .clause = clause });
	else if (required->open == 1 && clause->owner->truth == IN)
		set(solver, solver->formula->candidates.at[required->open_sum], IN,
		    (struct fact){ .clause = clause });
}

static void exclude(struct solver *solver, struct candidate *loser, struct candidate *winner,
                    struct clause *conflict)
{
	if (loser != winner && (!conflict || loser->copies != winner->copies))
		set(solver, loser, OUT, (struct fact){ conflict, loser, winner, NULL });
}

/* Of many winners against the same packs, only the first has to go through them. */
static bool is_first(const struct candidate **first, const struct candidate *winner)
{
	if (!*first || (*first)->truth != IN)
		*first = winner;
	return *first == winner;
}

static void follow_in(struct solver *solver, struct candidate *candidate)
{
	const struct id_copies *copies = candidate->copies;
	for (size_t i = copies->packs.count + 1; i-- > 0;)
		if (copies->candidates[i])
			exclude(solver, copies->candidates[i], candidate, NULL);
	LIST_EACH (clause, &candidate->clauses) {
		if (clause->required)
			examine(solver, clause);
		else if (clause->kind == RULE_CONFLICTS &&
		         is_first(&clause->providers->options_excluded_by, candidate))
			LIST_EACH (option, &clause->providers->options)
				exclude(solver, option->candidate, candidate, clause);
	}
	for (const struct option *option = candidate->options; option; option = option->next)
		if (option->providers->conflicts.count &&
		    is_first(&option->providers->conflicts_excluded_by, candidate))
			LIST_EACH (conflict, &option->providers->conflicts)
				exclude(solver, (*conflict)->owner, candidate, *conflict);
	LIST_EACH (cycle, &candidate->cycles)
		if (--(*cycle)->unmade == 0)
			set(solver, candidate, OUT, (struct fact){ .cycle = *cycle });
}

static void follow_out(struct solver *solver, const struct candidate *candidate)
{
	for (const struct option *option = candidate->options; option; option = option->next) {
		struct providers *providers = option->providers;
		solver->work++;
		providers->open_sum -= candidate->number;
		if (--providers->open <= 1)
			LIST_EACH (clause, &providers->requirements)
				examine(solver, *clause);
	}
}

static bool propagate(struct solver *solver)
{
	while (!solver->stuck && solver->propagated < solver->trail.count) {
		struct candidate *candidate = solver->trail.at[solver->propagated++];
		if (candidate->truth == IN)
			follow_in(solver, candidate);
		else
			follow_out(solver, candidate);
	}
	return !solver->stuck;
}

void solver_undo(struct solver *solver, size_t count)
{
	solver->stuck = false;
	if (count == solver->decisions.count)
		return;
	const size_t kept = solver->decisions.at[count].trail;
	while (solver->trail.count > kept) {
		struct candidate *candidate = solver->trail.at[--solver->trail.count];
		const enum truth followed =
			solver->trail.count < solver->propagated ? candidate->truth : OPEN;
		for (size_t i = 0; followed == IN && i < candidate->cycles.count; i++)
			candidate->cycles.at[i]->unmade++;
		for (const struct option *option = candidate->options; followed == OUT && option;
		     option = option->next) {
			option->providers->open++;
			option->providers->open_sum += candidate->number;
		}
		solver->taken -= candidate->truth == IN;
		candidate->truth = OPEN;
	}
	formula_spend(solver->formula, solver->work - solver->decisions.at[count].work);
	solver->work = solver->decisions.at[count].work;
	solver->propagated = kept;
	solver->decisions.count = count;
}

void solver_start(struct solver *solver, struct formula *formula, struct arena *arena)
{
	const size_t count = formula->candidates.count;
	*solver = (struct solver){ .formula = formula,
		                   .arena = arena,
		                   .trail.at = NEW_ARRAY(arena, struct candidate *, count),
		                   .first_step = formula->steps };
	LIST_EACH (each, &formula->candidates) {
		(*each)->truth = OPEN;
		LIST_EACH (cycle, &(*each)->cycles)
			(*cycle)->unmade = (*cycle)->choices.count;
		if (is_fixed(*each))
			assume(solver, *each);
	}
	LIST_EACH (each, &formula->specs) {
		struct providers *providers = *each;
		providers->open = (uint32_t)providers->options.count;
		providers->open_sum = 0;
		LIST_EACH (option, &providers->options)
			providers->open_sum += option->candidate->number;
		for (size_t i = 0; !providers->open && i < providers->requirements.count; i++)
			examine(solver, providers->requirements.at[i]);
	}
	/* The request comes last, so that a proof shows why each of its options is no use. */
	if (propagate(solver))
		assume(solver, formula->root);
	propagate(solver);
}

struct prover {
	struct solver *solver;
	fact_list *proof;
	uint32_t stamp;
};

static void cite_candidate(struct prover *prover, struct candidate *candidate)
{
	if (candidate->stamp != prover->stamp)
		LIST_ADD(prover->solver->arena, &prover->solver->cited, candidate);
	candidate->stamp = prover->stamp;
}

static void cite_reason(struct prover *prover, const struct fact *reason)
{
	LIST_ADD(prover->solver->arena, prover->proof, *reason);
	if (reason->cycle) {
		LIST_EACH (choice, &reason->cycle->choices)
			cite_candidate(prover, *choice);
	} else if (reason->other) {
		cite_candidate(prover, reason->other);
	} else if (reason->clause) {
		struct providers *providers = clause_options(reason->clause);
		for (size_t i = 0;
		     providers->stamp != prover->stamp && i < providers->options.count; i++)
			cite_candidate(prover, providers->options.at[i].candidate);
		providers->stamp = prover->stamp;
		if (reason->clause->required)
			cite_candidate(prover, reason->clause->owner);
	}
}

static void cite_proof(struct prover *prover, const fact_list *proof)
{
	LIST_EACH (fact, proof) {
		if (fact->candidate && !fact->other)
			cite_candidate(prover, fact->candidate);
		else
			LIST_ADD(prover->solver->arena, prover->proof, *fact);
	}
}

/* Follows `reason` and the premises of `proof`, either of which may be NULL, back to decisions and
 * to the values from before `level`. Those are the premises of the result. */
static const fact_list *prove(struct solver *solver, const struct fact *reason,
                              const fact_list *proof, size_t level)
{
	struct prover prover = { solver, NEW(solver->arena, fact_list), ++solver->formula->stamp };
	solver->cited.count = 0;
	if (reason)
		cite_reason(&prover, reason);
	if (proof)
		cite_proof(&prover, proof);
	for (size_t i = 0; i < solver->cited.count; i++) {
		struct candidate *candidate = solver->cited.at[i];
		if (candidate->level < level)
			LIST_ADD(solver->arena, prover.proof,
			         (struct fact){ .candidate = candidate });
		else if (candidate->refutation)
			cite_proof(&prover, candidate->refutation);
		else
			cite_reason(&prover, &candidate->reason);
	}
	return prover.proof;
}

static const fact_list *prove_contradiction(struct solver *solver)
{
	const fact_list value = { &(struct fact){ .candidate = solver->contradicted }, 1, 1 };
	return prove(solver, &solver->contradiction, &value, solver->decisions.count);
}

const fact_list *solver_why_unmet(struct solver *solver, struct clause *clause)
{
	return solver->sat ? sat_refute(solver, clause)
	                   : prove(solver, &(struct fact){ .clause = clause }, NULL, 0);
}

static void rule_out(struct solver *solver, struct candidate *candidate, const fact_list *proof)
{
	set(solver, candidate, OUT, (struct fact){ .candidate = candidate });
	candidate->refutation = proof;
	propagate(solver);
}

/* Takes back the latest decision, which `proof` refutes. */
static void refute_decision(struct solver *solver, const fact_list *proof)
{
	struct candidate *candidate = solver->decisions.at[solver->decisions.count - 1].candidate;
	solver_undo(solver, solver->decisions.count - 1);
	rule_out(solver, candidate, proof);
}

bool solver_try(struct solver *solver, struct candidate *candidate)
{
	if (solver->stuck || candidate->truth != OPEN)
		return !solver->stuck && candidate->truth == IN;
	if (solver->sat && !sat_take(solver->sat, candidate)) {
		rule_out(solver, candidate, NULL);
	} else {
		LIST_ADD(solver->arena, &solver->decisions,
		         (struct decision){ candidate, solver->trail.count, solver->work });
		assume(solver, candidate);
		if (!propagate(solver))
			refute_decision(solver, prove_contradiction(solver));
	}
	solver->stuck |= !formula_spend(solver->formula, 0);
	return !solver->stuck && candidate->truth == IN;
}

static bool start_sat(struct solver *solver, const fact_list **refutation)
{
	solver->dead_end = prove(solver, NULL, prove_contradiction(solver), 0);
	solver_undo(solver, 0);
	solver->sat = sat_create(solver);
	if (sat_take(solver->sat, solver->formula->root))
		return true;
	*refutation = sat_refute(solver, NULL);
	return false;
}

bool solver_backjump(struct solver *solver, const fact_list **refutation)
{
	struct formula *formula = solver->formula;
	*refutation = NULL;
	while (solver->stuck) {
		if (!formula_spend(formula, 0))
			return false;
		if (solver->decisions.count &&
		    formula->steps - solver->first_step >
		            BACKJUMP_STEPS + BACKJUMP_STEPS_PER_PACK * solver->taken)
			return start_sat(solver, refutation);
		const fact_list *proof = prove_contradiction(solver);
		/* A decision that the proof does not cite had no part in the dead end. */
		for (size_t level;
		     (level = solver->decisions.count) &&
		     solver->decisions.at[level - 1].candidate->stamp != formula->stamp;) {
			solver_undo(solver, level - 1);
			formula_spend(formula, proof->count);
			proof = prove(solver, NULL, proof, level - 1);
		}
		if (!solver->decisions.count) {
			*refutation = proof;
			return false;
		}
		formula_spend(formula, proof->count);
		refute_decision(solver, proof);
	}
	return true;
}
