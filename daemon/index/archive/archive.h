/* The packs in a ZIP file on disk. */
#ifndef ARCHIVE_ARCHIVE_H
#define ARCHIVE_ARCHIVE_H

#include "daemon/index/pack/pack.h"

/* Adds the pack that the open ZIP `fd` is, then every pack nested in it, parents first. A ZIP that
 * cannot be read gives an invalid pack. `arena` owns the packs and the list. Returns false if a
 * system call failed, in which case the result must not be cached. */
bool archive_read_packs(struct arena *arena, const struct pack_site *site, int fd, uint64_t size,
                        pack_array *packs);

#endif
