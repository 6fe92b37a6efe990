/* What `export` has written in a folder. After the line "packd export 1", each entry is
 *
 *   KIND SIZE DIGEST REVISION INODE MODIFIED CHANGED PATH
 *
 * and a NUL. KIND is f or d, and the numbers are in hexadecimal. While a file is being replaced,
 * its path has two entries. */
#ifndef MERGED_EXPORT_RECORD_H
#define MERGED_EXPORT_RECORD_H

#include "libpack/common/buffer.h"

struct exported {
	const char *path; /* within the folder */
	bool is_folder;
	uint64_t size, digest; /* the bytes' CRC-32, then their Adler-32 */
	uint64_t revision;     /* of the source */
	/* While these hold, the file need not be read to know that it is unchanged. */
	uint64_t inode, modified_ns, changed_ns;
};

/* Start with { 0 }, and free `memory`. A failed addition shows in memory.failed. */
struct export_record {
	struct exported *at;
	size_t count;
	struct buffer memory;
};

void export_record_add(struct export_record *record, const struct exported *entry);
void export_record_sort(struct export_record *record);
/* The first entry with that path in a sorted record, or NULL. */
const struct exported *export_record_find(const struct export_record *record, const char *path);

/* Sorts the entries. Their paths point into `text`, which a NUL has to follow. */
bool export_record_parse(struct export_record *record, const char *text, size_t size,
                         pack_error *error);
void export_record_format(const struct export_record *record, struct buffer *out);

#endif
