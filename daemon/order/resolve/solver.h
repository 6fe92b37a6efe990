/* Which candidates can be loaded together with the decisions made so far.
 *
 * Unit propagation answers at once, but may allow a decision that later leads to a dead end.
 * Backjumping gets out of those at a cost in proportion to the dead end itself. Once that has
 * wasted more than the size of the solution warrants, PicoSAT vets each decision, and none is
 * wrong. */
#ifndef RESOLVE_SOLVER_H
#define RESOLVE_SOLVER_H

#include "daemon/order/resolve/formula.h"

struct decision {
	struct candidate *candidate; /* is IN */
	size_t trail;                /* its place there */
	uint64_t work;               /* what had been done before it */
};

struct solver {
	struct formula *formula;
	struct arena *arena;
	candidate_list trail; /* those that have a value, in the order that they got it */
	size_t propagated,
		taken; /* so many of them have had their consequences drawn, and are IN */
	LIST(struct decision) decisions;
	bool stuck; /* the decisions leave no solution, or the formula may spend no more */
	/* When stuck, this candidate has one value, and this reason for the other. */
	struct candidate *contradicted;
	struct fact contradiction;
	const fact_list *dead_end; /* the one at which PicoSAT took over, or NULL */
	candidate_list cited;      /* working memory for proofs */
	uint64_t
		work; /* steps behind the present values; they count as search if they are undone */
	uint64_t first_step; /* the formula's count when it started */
	struct sat *sat;
};

/* Forgets all values, and draws what follows from the request alone. */
void solver_start(struct solver *solver, struct formula *formula, struct arena *arena);
/* Takes the candidate IN, unless that is seen to be impossible. */
bool solver_try(struct solver *solver, struct candidate *candidate);
/* Keeps only the first `count` decisions. */
void solver_undo(struct solver *solver, size_t count);
/* When stuck, takes back decisions until it is not. Otherwise returns false, and sets `refutation`
 * to why the request cannot be met, or to NULL if it had to give up. */
bool solver_backjump(struct solver *solver, const fact_list **refutation);
/* Why every option of a recommendation is OUT. */
const fact_list *solver_why_unmet(struct solver *solver, struct clause *clause);

/* The formula and the solver's values in PicoSAT, which lives as long as the solver's arena. */
struct sat *sat_create(struct solver *solver);
/* Whether a solution has the candidate. If so, it is fixed for good. */
bool sat_take(struct sat *sat, struct candidate *candidate);
/* Rules that leave no solution with the solver's decisions, and with `clause` if it is not NULL.
 * NULL if it had to give up. */
const fact_list *sat_refute(struct solver *solver, struct clause *clause);

#endif
