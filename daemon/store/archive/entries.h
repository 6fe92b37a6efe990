/* What `install` asks of an archive's entries, whatever its format. */
#ifndef STORE_ENTRIES_H
#define STORE_ENTRIES_H

#include "daemon/support/report.h"
#include "libpack/zip/zip.h"

/* The bytes that one install may still unpack. */
struct unpack_limit {
	uint64_t left;
	const char *description; /* for a refusal */
};

struct unpack_limit unpack_limit_for(const char *folder, struct arena *arena);
/* Takes `size` from it, or refuses `archive`. */
bool unpack_limit_take(struct unpack_limit *limit, uint64_t size, const char *archive,
                       struct report *report);

/* The entry's UTF-8 `name` without "." or spare slashes, which may leave it empty. NULL, with
 * `archive` refused, if it would land outside the archive or is no plain file or folder. A last
 * '/' makes the record that of a folder. */
const char *entry_safe_path(const char *archive, const char *name, struct zip_record *record,
                            struct report *report);
/* Refuses `archive`, or its entry `name` if that is not NULL, as unreadable. */
bool entry_unreadable(const char *archive, const char *name, const char *cause,
                      struct report *report);
/* Whether the entry, or a folder that it is in, is one that packs skip. */
bool entry_is_litter(const char *path);

#endif
