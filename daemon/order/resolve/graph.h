/* Rules of order as a graph, and its cycles. */
#ifndef RESOLVE_GRAPH_H
#define RESOLVE_GRAPH_H

#include "daemon/order/state/state.h"

enum edge_kind {
	EDGE_NEED,    /* `need`, of the later one */
	EDGE_RULE,    /* `rule`: the earlier one's if it is a loadBefore, else the later one's */
	EDGE_ASKED,   /* --before or --after */
	EDGE_FROZEN,  /* neighbours in an order that may not change */
	EDGE_JUNCTION /* within a fan */
};

/* One vertex has to come before another. */
struct edge {
	uint32_t earlier, later;
	enum edge_kind kind;
	union {
		const struct need *need;
		const struct rule *rule;
	};
};

typedef LIST(struct edge) edge_list;

/* The edges of vertex N are at[first[N]] up to at[first[N + 1]], in the order added. */
struct edge_index {
	const struct edge **at;
	uint32_t *first;
};

/* Start with { arena, packs, packs }. The vertices from `packs` on are junctions. */
struct graph {
	struct arena *arena;
	uint32_t packs, count;
	edge_list edges;
	struct edge_index before, after; /* by the later vertex, and by the earlier */
};

/* The packs that a spec names, behind junctions, so that a rule on all of them takes two edges:
 * head N stands for the first N + 1 packs, and tail N for those from N on. */
struct fan {
	size_t count;
	uint32_t *heads, *tails;
};

/* For rules of this kind. */
struct fan graph_fan(struct graph *graph, const index_list *packs, enum rule_kind kind);
/* Adds a rule of `owner` on the packs of a fan, but for those from `skip` up to `resume`. */
void graph_add_rule(struct graph *graph, uint32_t owner, const struct rule *rule,
                    const struct fan *fan, size_t skip, size_t resume);
/* Fills in `before` and `after`. */
void graph_finish(struct graph *graph);

/* In each cycle, an edge's earlier pack is the later one of the next edge. */
typedef LIST(edge_list) cycle_list;

/* Cycles that share no vertex, with the junctions left out; first those that `starts` lead to. */
cycle_list graph_cycles(const struct graph *graph, const index_list *starts);

#endif
