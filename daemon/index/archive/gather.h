/* The parts that listings are made from. */
#ifndef ARCHIVE_GATHER_H
#define ARCHIVE_GATHER_H

#include "daemon/index/archive/archive_index.h"
#include "daemon/index/archive/listing.h"

/* Both add the files of a pack, each key once, in no particular order. */
bool gather_folder(struct listing *listing, struct report *report);
void gather_archived(struct arena *arena, const struct archive_index *index,
                     const struct archive_node *node, struct listing *listing);
/* Gives the files their keys, and keeps one of those that share a key. */
void listing_add_keys(struct arena *arena, struct listing *listing);
void listing_sort(struct listing *listing);

/* Opens the ZIP that has the files of listing->pack, and fills listing->archive. */
bool archive_cursor_seek(struct archive_cursor *cursor, struct listing *listing, pack_error *error);

/* Whether a call that failed with this errno could work a moment later. */
bool is_shortage(int cause);

#endif
