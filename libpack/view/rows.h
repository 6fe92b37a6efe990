/* What a search has found, to be sorted before its visitor sees any of it. Start with { 0 }. */
#ifndef VIEW_ROWS_H
#define VIEW_ROWS_H

#include "libpack/common/buffer.h"

struct row {
	const char *key; /* sorted by `length` bytes of this, then by `rank` */
	size_t length;
	uint64_t rank;
	const char *text;   /* as it is shown */
	size_t text_length; /* where not all of it is */
	const pack_entry *file;
	uint32_t pack;
};

struct rows {
	struct row *at;
	size_t count;
	struct buffer memory;
};

void rows_add(struct rows *rows, struct row row);
/* Fails if any rows_add() did. */
bool rows_sort(struct rows *rows, pack_error *error);
/* The end of the rows that have the key of row `first`. */
size_t rows_group_end(const struct rows *rows, size_t first);
void rows_free(struct rows *rows);

/* The segment of a path that comes after `depth` others, and its length. */
const char *path_segment(const char *path, size_t depth, size_t *length);
size_t count_slashes(const char *text);

#endif
