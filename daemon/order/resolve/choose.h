/* The choices of a request: in its order, depth first, each taking the most preferred copy that
 * leaves the rest solvable. */
#ifndef RESOLVE_CHOOSE_H
#define RESOLVE_CHOOSE_H

#include "daemon/order/resolve/logic.h"

/* Sets `chosen` in families, `visit` in nodes and `met` in clauses, and lists the nodes as they
 * were visited. Returns NULL, or a proof that the request cannot be met. */
const fact_list *choose_all(struct logic *logic, node_list *visited);

#endif
