#include "libpack/view/rows.h"

#include <stdlib.h>
#include <string.h>

void rows_add(struct rows *rows, struct row row)
{
	buffer_add(&rows->memory, &row, sizeof row);
	rows->at = (void *)rows->memory.data;
	rows->count = rows->memory.length / sizeof row;
}

static int compare_keys(const struct row *a, const struct row *b)
{
	const int order = memcmp(a->key, b->key, a->length < b->length ? a->length : b->length);
	return order ? order : (a->length > b->length) - (a->length < b->length);
}

static int compare_rows(const void *first, const void *second)
{
	const struct row *a = first, *b = second;
	const int order = compare_keys(a, b);
	return order ? order : (a->rank > b->rank) - (a->rank < b->rank);
}

bool rows_sort(struct rows *rows, pack_error *error)
{
	if (rows->memory.failed)
		return error_memory(error);
	if (rows->count > 1)
		qsort(rows->at, rows->count, sizeof *rows->at, compare_rows);
	return true;
}

size_t rows_group_end(const struct rows *rows, size_t first)
{
	size_t end = first + 1;
	while (end < rows->count && compare_keys(&rows->at[first], &rows->at[end]) == 0)
		end++;
	return end;
}

void rows_free(struct rows *rows)
{
	buffer_free(&rows->memory);
	*rows = (struct rows){ 0 };
}

const char *path_segment(const char *path, size_t depth, size_t *length)
{
	for (const char *slash; depth && (slash = strchr(path, '/')); depth--)
		path = slash + 1;
	*length = strcspn(path, "/");
	return path;
}

size_t count_slashes(const char *text)
{
	size_t count = 0;
	for (; *text; text++)
		count += *text == '/';
	return count;
}
