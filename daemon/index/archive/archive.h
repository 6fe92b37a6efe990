/* The packs in a ZIP file on disk. */
#ifndef ARCHIVE_ARCHIVE_H
#define ARCHIVE_ARCHIVE_H

#include "daemon/index/pack/pack.h"

enum archive_outcome {
	ARCHIVE_READ,
	ARCHIVE_TROUBLED, /* a system call failed, so another try may give other packs */
	ARCHIVE_TOO_SLOW  /* no packs were added */
};

/* Adds the pack that the open ZIP `fd` is, then every pack nested in it, parents first. A ZIP that
 * cannot be read gives an invalid pack. `arena` owns the packs and the list. With `only_if_quick`,
 * it gives up rather than inflate more than a few MiB of nested ZIPs. */
enum archive_outcome archive_read_packs(struct arena *arena, const struct pack_site *site, int fd,
                                        uint64_t size, bool only_if_quick, pack_array *packs);

#endif
