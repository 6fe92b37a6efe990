/* Creating, renaming and syncing files. */
#ifndef OS_FILE_H
#define OS_FILE_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { OS_UNNAMED_PATH_SIZE = 32 };

/* Closes a descriptor that may be -1, leaving errno alone. */
void close_quietly(int fd);

/* A new file in `folder` that has no name, so that a crash leaves nothing behind. While it is open,
 * this process can open it, or give it a name by linkat() with AT_SYMLINK_FOLLOW, through `path`.
 * Returns -1 with EOPNOTSUPP where the system or the file system cannot make one. */
int os_open_unnamed(const char *folder, char path[OS_UNNAMED_PATH_SIZE]);
/* $TMPDIR, else /tmp. */
const char *os_temporary_folder(void);
/* A new private file libpack-KIND-XXXXXX in that folder, open for reading and writing; or -1. The
 * caller unlinks it. */
int os_open_temporary(const char *kind, char path[PATH_MAX]);

/* Fails with EEXIST rather than replace `to`. Only on Linux is that test atomic. */
bool os_rename_new(const char *from, const char *to);
/* Swaps two names atomically. Fails with EINVAL where that cannot be done. */
bool os_rename_exchange(const char *a, const char *b);
/* Makes whole trees durable. They must be on one file system. */
bool os_sync_trees(const char *const *paths, size_t count);

/* Whether this errno from an open() with O_NOFOLLOW means that the file is a symbolic link. */
bool os_is_nofollow_error(int cause);
/* The time that a file changed now would get, or an earlier one. */
int64_t os_file_clock_ns(void);

#endif
