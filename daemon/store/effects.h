/* What an install or a remove will do to the loaded packs, and to the rules of any pack. */
#ifndef STORE_EFFECTS_H
#define STORE_EFFECTS_H

#include "daemon/order/state/snapshot.h"
#include "daemon/support/repeats.h"

struct root_change {
	struct map removed; /* the paths that go, with all that is under them */
	pack_array added;   /* at the paths that they will have; nested ones too */
};

/* Adds the records that the catalog will have once the first of `packs`, which holds the others,
 * is at `path`. */
void root_change_add(struct arena *arena, struct root_change *change, const pack_array *packs,
                     const char *path, unsigned root);
void effects_describe(const struct snapshot *snapshot, const struct root_change *change,
                      struct messages *messages);

#endif
