/* Between pack records and index lines, both ways. */
#ifndef REPOSITORY_DESCRIBE_H
#define REPOSITORY_DESCRIBE_H

#include "daemon/store/disk/staged.h"
#include "daemon/store/repository/format/index.h"

#define NO_HASH "0000000000000000000000000000000000000000000000000000000000000000"

bool pack_has_plugin(const struct pack *pack);
/* The lines of a pack and those nested in it, with NO_HASH for their contents. `packs` gets sorted
 * to match. The lines borrow from the records. */
entry_array entries_describe(struct arena *arena, pack_array *packs, const struct index_file *file);
/* The same with their hashes, for what payload_open() gave. Refuses an invalid pack. */
bool entries_read(const struct staged *opened, const struct index_file *file, entry_array *entries,
                  struct report *report);
/* Records that resolve as the packs would, at `path` under a root after all others. `arena` owns
 * them. */
pack_array entries_records(struct arena *arena, struct arena *scratch, const entry_array *entries,
                           const char *path, unsigned root);

#endif
