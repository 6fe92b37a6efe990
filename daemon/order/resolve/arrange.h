/* Putting chosen packs in order, with as little change to the loaded ones as their rules allow. */
#ifndef RESOLVE_ARRANGE_H
#define RESOLVE_ARRANGE_H

#include "daemon/order/resolve/graph.h"

struct placing {
	bool absent; /* it is not to be in the order at all */
	bool stays;  /* it has the place `slot`; else it is new, and goes just before that place */
	bool listed; /* no recommendation takes it from its turn */
	bool frozen; /* rules between two such packs are not looked at */
	uint32_t slot;
	uint32_t was; /* its place in an order whose broken rules may stay broken, or MAP_NONE */
};

struct draft {
	struct state state; /* in no order yet */
	struct placing *placings;
	index_list roots; /* what was asked for, in the order asked */
	edge_list edges;  /* besides those of the members' own rules */
};

/* Has every member stay in its place, and leaves alone the rules that are broken there. `room` is
 * for members yet to be added. */
struct draft draft_of(struct arena *arena, const struct state *state, size_t room);
/* Gives the order; or false, and some of the cycles that prevent one. */
bool arrange(struct arena *arena, const struct catalog *catalog, const struct draft *draft,
             struct state *result, cycle_list *cycles);
/* The turn of each vertex that is new: depth first, with a recommended pack put off if it has to
 * follow. Cycles are cut anywhere. */
index_list sequence_newcomers(const struct graph *graph, const struct draft *draft);

#endif
