/* Going through the files of many packs, one pack at a time, in memory that does not add up. */
#ifndef LOCK_PACK_WALK_H
#define LOCK_PACK_WALK_H

#include "daemon/index/archive/listing.h"

struct pack_walk {
	struct report *report;
	struct report step; /* of the present pack: its memory, and why it cannot be read */
	struct listing listing;
	struct archive_cursor *cursor;
	const char *task;
	uint64_t done, total;
	size_t cluttered; /* packs whose clutter has been noted */
	bool stopped;     /* `report` has failed: the work was cancelled, or a resource ran out */
};

/* `task` and `total`, a number of packs, are for progress. */
struct pack_walk pack_walk_start(struct report *report, const char *task, size_t total);
/* These leave why they failed in walk->step. Opening frees what the last pack took. */
bool pack_walk_open(struct pack_walk *walk, const struct pack *pack);
bool pack_walk_read(struct pack_walk *walk, const struct listed_file *file,
                    void (*sink)(void *context, const void *bytes, size_t size), void *context);
/* Makes that failure the whole report's. Returns false. */
bool pack_walk_fail(struct pack_walk *walk);

#endif
