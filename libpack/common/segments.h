/* The names between the slashes of a path. */
#ifndef COMMON_SEGMENTS_H
#define COMMON_SEGMENTS_H

#include <string.h>

/* The segment that comes after `depth` others, or else the last one; and its length. */
static inline const char *path_segment(const char *path, size_t depth, size_t *length)
{
	for (const char *slash; depth && (slash = strchr(path, '/')); depth--)
		path = slash + 1;
	*length = strcspn(path, "/");
	return path;
}

static inline size_t count_slashes(const char *text)
{
	size_t count = 0;
	for (; *text; text++)
		count += *text == '/';
	return count;
}

#endif
