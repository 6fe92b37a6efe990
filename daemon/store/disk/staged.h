/* A file that is written before it has a name, so that a crash leaves nothing of it. Where there
 * are no such files it has a hidden name, and the next one in that folder clears up after a crash.
 */
#ifndef STORE_STAGED_H
#define STORE_STAGED_H

#include "daemon/support/report.h"

struct staged {
	int fd;
	const char *folder; /* on whose file system it is */
	const char *path;   /* opens it again, in this process */
	bool hidden;        /* `path` is a hidden name: this file system has no nameless files */
};

/* Makes an empty one that lasts as long as `owner`. NULL with the report failed. */
struct staged *staged_create(struct arena *owner, const char *folder, struct report *report);
bool staged_write(const struct staged *staged, const void *bytes, size_t size,
                  struct report *report);
bool staged_write_at(const struct staged *staged, const void *bytes, size_t size, uint64_t offset,
                     struct report *report);
/* Fails the report with errno, as a failure to write the file. */
bool staged_fail(const struct staged *staged, struct report *report);
/* Whether `path` has the same bytes; for a staged tree, the same files, litter aside. */
bool staged_equals(const struct staged *staged, const char *path, struct arena *scratch);
/* `text`, with `shown` wherever it names the staged file. */
const char *staged_reword(const struct staged *staged, const char *text, const char *shown,
                          struct arena *arena);

/* These leave the cause of a failure in errno. The first never replaces what is at `to`. */
bool staged_link(const struct staged *staged, const char *to);
/* Makes files on one file system durable; many of them, with one sync. */
bool sync_files(const text_list *paths);
/* Makes the names in the folder around `path` survive a power cut. */
bool sync_parent(const char *path);

/* Syncs the file and puts it at `path`, in place of any file there. */
bool staged_replace(const struct staged *staged, const char *path, struct report *report);

#endif
