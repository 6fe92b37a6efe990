/* The turn of each new pack: depth first, with a recommended pack put off if it has to follow. */
#ifndef RESOLVE_SEQUENCE_H
#define RESOLVE_SEQUENCE_H

#include "daemon/order/resolve/arrange.h"

/* Edges by member: those of member N are at[first[N]] up to at[first[N + 1]]. */
struct edge_index {
	const struct edge **at;
	uint32_t *first;
};

/* `before` has the edges by their later member. Cycles are cut anywhere. */
index_list sequence_newcomers(struct arena *arena, const struct draft *draft,
                              const struct edge_index *before);

#endif
