/* Writes a ZIP whose bytes depend on nothing but its names and contents, their order, and
 * which are executable. */
#ifndef STORE_ZIP_WRITER_H
#define STORE_ZIP_WRITER_H

#include "daemon/store/disk/staged.h"

struct zip_writer;

struct zip_job {
	const char *task;   /* for progress */
	uint64_t total;     /* bytes that will be added; 0 if unknown */
	bool names_encoded; /* names may be in a code page, so none is marked as UTF-8 */
};

/* False for an empty file, and for a kind that is compressed already. */
bool is_worth_deflating(const char *path, uint64_t size);

/* Lasts as long as report->arena. NULL with the report failed; the others fail that report too. */
struct zip_writer *zip_writer_open(const struct staged *file, struct zip_job job,
                                   struct report *report);
/* Starts an entry of exactly `size` bytes. `path` is UTF-8, and ends in '/' for a folder. */
bool zip_writer_begin(struct zip_writer *writer, const char *path, uint64_t size, bool executable);
/* Adds to that entry. `writer` is untyped so that this can be a sink. */
bool zip_writer_add(void *writer, const void *bytes, size_t size);
bool zip_writer_finish(struct zip_writer *writer);

#endif
