/* Writing out the files of one archived pack. */
#ifndef LINKS_UNPACK_H
#define LINKS_UNPACK_H

#include "daemon/index/archive/listing.h"

/* Makes the read-only folder `path` from a listing. If `left_out` is NULL, an entry that cannot be
 * read is a failure; otherwise it is skipped, and its cause added there. */
bool unpack_listing(const struct listing *listing, const char *path, text_list *left_out,
                    struct report *report);
/* Where the file or folder at the folded path `key` is on disk, within its pack's folder or the
 * unpacked copy; NULL if there is none. */
const char *listed_path(struct arena *arena, const struct listing *listing, const char *key);

#endif
