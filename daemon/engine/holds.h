/* Who holds what. */
#ifndef ENGINE_HOLDS_H
#define ENGINE_HOLDS_H

#include "daemon/order/state/snapshot.h"

void holdings_add(struct arena *arena, struct holdings *holdings, struct hold hold, uint64_t owner);

/* A snapshot, with one reference, that has the init packs of the catalog's settings and the holds
 * whose owners are still there. Holds that cannot be kept are left out, as its problems. */
const struct snapshot *holds_settle(struct arena *arena, const struct snapshot *snapshot,
                                    bool (*is_there)(void *context, uint64_t owner), void *context);

#endif
