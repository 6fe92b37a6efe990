/* Names that no author chose: what sites and browsers add to a download, and what file managers
 * and editors leave in a folder. */
#ifndef ARCHIVE_STRAY_NAMES_H
#define ARCHIVE_STRAY_NAMES_H

#include "daemon/index/archive/listing.h"

/* These take the first `length` bytes of a name without its extension, and return how many stay.
 * Some always do. */

/* Takes off what is surely an addition: " (1)", " - Copy", or "-54-1-0-1550212641". */
size_t without_download_suffix(const char *stem, size_t length);
/* Takes off what may be one, or may belong to an id: "-main", "-2", "-v1.2" or a commit's hash. */
size_t without_likely_suffix(const char *stem, size_t length);
/* Whether many unrelated downloads have this name: "master", "download", "v1.2". */
bool is_generic_name(const char *stem);

/* Whether the file is a thumbnail cache, a backup or the like. Unlike litter it is a file of its
 * pack, and counts in its hash. */
bool is_clutter(const char *path);
/* The first few such files, for a message; NULL if there are none. */
const char *listing_clutter(struct arena *arena, const struct listing *listing);

#endif
