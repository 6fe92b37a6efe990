/* From a list or a lock to a load order. */
#ifndef LOCK_LIST_STATE_H
#define LOCK_LIST_STATE_H

#include "daemon/order/order.h"

/* The state that `list` gives. For a lock, it hashes the packs to find exactly those copies, or
 * refuses. */
bool list_state(const struct situation *now, const struct list_file *list, struct state *result,
                struct report *report);

#endif
