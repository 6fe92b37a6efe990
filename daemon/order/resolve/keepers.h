/* A lock says that a pack is a dependency, but not whose. */
#ifndef RESOLVE_KEEPERS_H
#define RESOLVE_KEEPERS_H

#include "daemon/order/resolve/puzzle.h"

/* Changes which of a lock's packs meet its clauses, until a wanted pack leads to every dependency,
 * as far as that can be done. If that is so already, it changes nothing. */
void keepers_find(struct puzzle *puzzle);

#endif
