/* The values that a pack or an asset has in its Info. */
#ifndef INSPECT_METADATA_H
#define INSPECT_METADATA_H

#include "daemon/order/state/snapshot.h"

struct metadata {
	LIST(const struct info_value *) values;
	size_t skipped; /* this much of each key is the name of the asset that they belong to */
};

/* The values of the asset or pack `name`, less hidden ones; or, if `key` is not NULL, that one. */
bool metadata_find(const struct snapshot *snapshot, const char *name, const char *key,
                   struct metadata *found, struct report *report);
/* The asset's `path`, from the top of its pack; "" if it has none. */
const char *asset_path(struct arena *arena, const struct provided *asset);

#endif
