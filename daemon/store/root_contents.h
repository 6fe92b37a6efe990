/* The packs that a root has now. Under the root's lock this is exact, where the catalog may be from
 * before another install. */
#ifndef STORE_ROOT_CONTENTS_H
#define STORE_ROOT_CONTENTS_H

#include "daemon/index/catalog/catalog.h"
#include "daemon/store/disk/moves.h"
#include "daemon/store/effects.h"

struct root_contents {
	struct arena *arena;
	const struct catalog *catalog;
	const char *root;
	struct map known;  /* the paths of the catalog's outermost packs in this root */
	pack_array recent; /* the packs at its top that the catalog lacks */
};

struct root_contents root_contents_read(struct arena *arena, const struct catalog *catalog,
                                        const char *root);
/* Reads the pack at `path`; NULL if there is none. */
const struct pack *root_pack_at(const struct root_contents *contents, const char *path);
bool root_has_mod_at(const struct root_contents *contents, const char *path);
/* Plans to trash the other copies of the version of `pack`, since one could be preferred to it.
 * `path` is its file or link. Those that `change` removes already are skipped, and the rest added.
 */
bool root_displace_copies(const struct root_contents *contents, const struct pack *pack,
                          const char *path, struct moves *moves, struct root_change *change);
/* The path of `name` in `folder`. If the file system takes it for a file that is spelled otherwise,
 * as one that ignores case does, it has that file's spelling. */
const char *root_path_of(const struct root_contents *contents, const char *folder,
                         const char *name);

#endif
