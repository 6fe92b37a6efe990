/* From a formula to a load order, or to why there is none. */
#ifndef RESOLVE_PLAN_H
#define RESOLVE_PLAN_H

#include "daemon/order/resolve/arrange.h"
#include "daemon/order/resolve/solver.h"

/* `later` has to come after the `later` of the cycle's next step. */
struct cycle_step {
	struct member later;
	enum edge_kind kind;
	const struct rule *rule; /* NULL if no pack has one for it */
	struct need need;        /* with EDGE_NEED */
};

struct plan {
	struct formula formula;
	/* Gives the draft's members their wants or holds, and may move new ones to other slots.
	 * After a cycle it is called again, with another draft. */
	void (*annotate)(struct plan *plan);
	void *context;

	struct solver solver;
	candidate_list visited;
	clause_list skipped; /* recommendations and extras that cannot be loaded */
	clause_list guessed; /* rules for an alias that took the lowest id */
	LIST(struct cycle *) cycles;
	struct draft draft; /* the placed members of the base, and then the other visited ones */
	uint32_t *places;   /* in the draft, by a visited candidate's number */
	const fact_list *refutation;
};

/* If it fails, `refutation` says why; or is NULL if it gave up. */
bool plan_solve(struct plan *plan, struct state *result);
/* The place in the draft of the pack that meets goal `number`; MAP_NONE if an excused one has none.
 */
uint32_t plan_goal_place(const struct plan *plan, size_t number);

/* For annotate(): makes wanted each pack of the request that no want leads to. */
void plan_want_unreached(struct plan *plan);

/* Makes the choices of a request: in its order, depth first, each taking the most preferred copy
 * that leaves the rest solvable. Sets `chosen` in ids and `met` in clauses, and lists the visited.
 */
bool choose_all(struct plan *plan);

#endif
