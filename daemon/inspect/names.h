/* The names under /packs: which there are, and which packs could provide one. */
#ifndef INSPECT_NAMES_H
#define INSPECT_NAMES_H

#include "daemon/order/state/snapshot.h"

typedef LIST(struct provided) provided_list;

/* The valid packs that have or offer `name`: the loaded ones in load order, then the others, whose
 * `member` is MAP_NONE. */
provided_list name_providers(struct arena *arena, const struct snapshot *snapshot,
                             const struct name *name);
/* What to say of a name that no loaded pack provides. */
const char *why_unprovided(struct arena *arena, const struct snapshot *snapshot, bool is_bisecting,
                           const struct name *name);
/* A line on how to get `spec` loaded. A bisect would refuse a load. */
const char *advise_absent(struct arena *arena, const struct snapshot *snapshot, bool is_bisecting,
                          const char *spec);

/* These take a folded glob, and sort by name. With `all`, a name that only packs which are not
 * loaded offer comes with the first of those. */
provided_list names_matching(struct arena *arena, const struct snapshot *snapshot, const char *glob,
                             bool all);
/* The glob may leave out the prefix that all assets have. */
provided_list assets_matching(struct arena *arena, const struct snapshot *snapshot,
                              const char *glob);

#endif
