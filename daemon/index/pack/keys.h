/* The keys of a pack's Info that mean something to us. */
#ifndef PACK_KEYS_H
#define PACK_KEYS_H

#include "daemon/index/pack/pack.h"

/* Fills in all of a new record that follows from its `site` and `info`. */
void pack_interpret(struct pack *pack, struct arena *scratch);

#endif
