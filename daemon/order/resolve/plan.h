/* From a puzzle to a load order, or to a refusal. */
#ifndef RESOLVE_PLAN_H
#define RESOLVE_PLAN_H

#include "daemon/order/resolve/arrange.h"

struct plan {
	struct puzzle *puzzle;
	/* Gives the draft's members their wants or holds, and new ones their slots. It may be
	 * called again, with another draft. */
	void (*shape)(struct plan *plan);
	void *context;

	node_list visited;
	/* The base's members, at their places, and then the new ones. */
	struct draft draft;
	uint32_t *indexes; /* into the draft, by a visited node's number */
};

bool plan_solve(struct plan *plan, struct state *result);
/* Where in the draft the pack is that meets goal `number`; MAP_NONE if an excused one has none. */
uint32_t plan_goal_member(const struct plan *plan, size_t number);

#endif
