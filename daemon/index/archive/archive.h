/* The packs in a ZIP file on disk. */
#ifndef ARCHIVE_ARCHIVE_H
#define ARCHIVE_ARCHIVE_H

#include "daemon/index/archive/listing.h"

enum archive_outcome {
	ARCHIVE_READ,
	ARCHIVE_IO_ERROR, /* a system call failed, so another try may give other packs */
	ARCHIVE_TOO_SLOW  /* no packs were added */
};

/* Takes the files of packs while their ZIP's directory is at hand, to spare it a second reading.
 * Any thread may call it. The listing cannot be read, and it and `scratch` last for the call. */
struct listing_sink {
	void (*take)(void *context, const struct listing *listing, struct arena *scratch);
	void *context;
};

/* Adds the pack that the open ZIP `fd` is, then every pack nested in it, parents first. A ZIP that
 * cannot be read gives an invalid pack. `arena` owns the packs and the list. With `only_if_quick`,
 * it gives up rather than inflate more than a few MiB of nested ZIPs. `sink` may be NULL, and gets
 * nothing of a ZIP that has ZIPs in it. */
enum archive_outcome archive_read_packs(struct arena *arena, const struct pack_site *site, int fd,
                                        uint64_t size, bool only_if_quick,
                                        const struct listing_sink *sink, pack_array *packs);

#endif
