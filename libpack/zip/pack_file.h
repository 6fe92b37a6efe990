/* Opening and reading a pack's file on disk, so that a read gives the bytes that were listed or
 * fails as stale. A message gives just the cause. */
#ifndef ZIP_PACK_FILE_H
#define ZIP_PACK_FILE_H

#include "libpack/common/io.h"
#include "libpack/zip/zip.h"

/* A stamp in fewer bytes, since the view has one for every file. */
struct identity {
	uint64_t inode, size;
	int64_t changed_ns;
	uint32_t rest; /* a hash of the device and the modification time */
};

struct identity identity_of(const struct stat *status);
bool identity_same(const struct identity *a, const struct identity *b);
/* Fails as PACK_ERROR_STALE if `fd` is not, or no longer, that file; -1 always passes. Called after
 * a failed read, it replaces the error if a change explains it. */
bool identity_check(int fd, const struct identity *identity, pack_error *error);

/* Opens for reading a path of any length, with `flags` added. Never blocks. A file that is gone is
 * PACK_ERROR_STALE. Returns -1 on failure, with the cause in errno too. */
int pack_file_open(const char *path, int flags, pack_error *error);

/* Memory for a whole file, with a NUL after it; or NULL. */
void *alloc_contents(uint64_t size, pack_error *error);

/* Reads parts of a file or a ZIP's entry. Start with { 0 }, and close it even if opening failed. */
struct file_reader {
	int fd; /* what `identity` is checked on; -1 for a ZIP that has been inflated */
	bool owns_fd;
	struct identity identity;
	struct zip_stream *zip;
};

bool file_reader_open(struct file_reader *reader, const char *path, const struct identity *identity,
                      pack_error *error);
/* Borrows `fd`, the outermost ZIP, and what `source` refers to. `restarts` may be NULL. */
bool file_reader_open_entry(struct file_reader *reader, int fd, const struct identity *identity,
                            const struct zip_source *source, const struct zip_entry *entry,
                            struct zip_restarts *restarts, pack_error *error);
/* Reads exactly `size` bytes, then checks the identity. */
bool file_reader_read(struct file_reader *reader, void *bytes, size_t size, uint64_t offset,
                      pack_error *error);
void file_reader_close(struct file_reader *reader);

#endif
