/* Putting chosen packs in order, with as little change to the loaded ones as their rules allow. */
#ifndef RESOLVE_ARRANGE_H
#define RESOLVE_ARRANGE_H

#include "daemon/order/resolve/puzzle.h"

struct placing {
	bool absent; /* it is not to be in the order at all */
	bool stays;  /* it has the place `slot`; else it is new, and goes just before that place */
	bool listed; /* no recommendation takes it from its turn */
	uint32_t slot;
	uint32_t was[HOME_COUNT]; /* as in a node: a rule that is broken there is left broken */
};

enum edge_kind {
	EDGE_NEED,  /* `need`, of the later one */
	EDGE_RULE,  /* `rule`: the loadAfter of the later one, or the loadBefore of the earlier */
	EDGE_ASKED, /* --before or --after */
	EDGE_SAVED  /* neighbours in the saved order, which holds never change */
};

/* One member has to come before another. */
struct edge {
	uint32_t earlier, later;
	enum edge_kind kind;
	union {
		const struct need *need;
		const struct rule *rule;
	};
};

typedef LIST(struct edge) edge_list;
/* In each cycle, an edge's earlier member is the later one of the next edge. */
typedef LIST(edge_list) cycle_list;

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

#endif
