/* Reading a whole file on disk that somebody else may be writing. */
#ifndef STORE_PLAIN_FILE_H
#define STORE_PLAIN_FILE_H

#include "daemon/support/report.h"
#include "libpack/common/io.h"

enum { READ_BLOCK = 1 << 17 }; /* bytes that are read at a time */

struct plain_file {
	const char *path;
	int fd;
	struct stamp stamp;
};

/* A sink that returns false has failed a report itself. */
typedef bool byte_sink(void *context, const void *bytes, size_t size);

/* Keeps it open as long as report->arena. Refuses what is no regular file. */
bool plain_file_open(struct plain_file *file, const char *path, struct report *report);
/* Gives its bytes to `sink` in blocks, and fails if it has changed since it was opened. */
bool plain_file_read(const struct plain_file *file, byte_sink *sink, void *context,
                     struct report *report);

#endif
