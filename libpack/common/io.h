/* Files and folders. Whatever fails here leaves the cause in errno. */
#ifndef COMMON_IO_H
#define COMMON_IO_H

#include "libpack/common/buffer.h"
#include "libpack/os/file.h"

#include <sys/stat.h>

/* A file's identity. It has the ctime, which a writer cannot set to an earlier time. */
struct stamp {
	uint64_t device, inode, size;
	int64_t modified_ns, changed_ns;
};

struct stamp stamp_of(const struct stat *status);
/* All zero if `path` is NULL, or leads to nothing. */
struct stamp stamp_at(const char *path);
bool stamp_same(const struct stamp *a, const struct stamp *b);

/* Keeps a closed standard descriptor from being reused for a file or a socket. It opens /dev/null
 * there in the wrong direction, so that using it still fails. */
bool occupy_standard_descriptors(void);

/* Reads `size` bytes at `offset`. Returns how many there were, or -1. */
int64_t read_at(int fd, void *bytes, size_t size, uint64_t offset);
bool write_all(int fd, const void *bytes, size_t size);
/* Adds a regular file to `out`. Never blocks on a FIFO (EINVAL); past `limit` bytes is EFBIG.
 * `flags` are added to open's, and *stamp, if not NULL, gets the identity before the read. */
bool read_file(int folder, const char *path, int flags, size_t limit, struct buffer *out,
               struct stamp *stamp);
/* Whether we are root, and another user owns `path` or, if that is absent, the nearest folder above
 * it. That user could not remove the folders that we made there. */
bool is_root_in_user_folder(const char *path);
/* Creates a folder and its missing parents. */
bool make_folders(const char *path, mode_t mode);
/* Removes a file or a whole tree, read-only folders too, following no link. Absent is fine. */
bool remove_tree(int folder, const char *path);

#endif
