/* A load order as a graph of its rules. */
#ifndef INSPECT_ORDER_GRAPH_H
#define INSPECT_ORDER_GRAPH_H

#include "daemon/order/state/state.h"

struct order_edge {
	const struct member *from, *to;
	enum rule_kind kind;
};

typedef LIST(struct order_edge) order_edge_list;

/* The needs of the members, and their loadAfter and loadBefore rules. */
order_edge_list order_edges(struct arena *arena, const struct catalog *catalog,
                            const struct state *order);
/* In Graphviz's DOT language. */
const char *order_as_dot(struct arena *arena, const struct state *order,
                         const order_edge_list *edges);
/* Whether somebody has asked for it, or holds it. */
bool member_is_wanted(const struct member *member);

#endif
