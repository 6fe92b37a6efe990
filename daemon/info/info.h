/* Info text in, flat values out. Pure: every byte comes through a reader. See pack-info(5). */
#ifndef INFO_INFO_H
#define INFO_INFO_H

#include "daemon/info/problem.h"

enum { INFO_BYTE_LIMIT = 8 << 20 }; /* a file together with its includes */

enum info_flag {
	INFO_LIST = 1 << 0,
	INFO_SCRIPT = 1 << 1 /* the text of a script or an expression, never evaluated */
};

struct info_value {
	const char *key;          /* dotted; a named block has NAME.__type__ */
	const char *const *items; /* exactly one, unless it is a list */
	const unsigned *lines;    /* of each item; NULL if all are on origin.line */
	uint32_t count;
	uint32_t flags;
	struct origin origin;
};

struct info {
	const char *file; /* the name of the Info file, or NULL if the pack has none */
	const struct info_value *values; /* in byte order of the keys; none after an error */
	size_t count;
	problem_list problems;
};

struct info_reader {
	/* Adds the file at `path` (relative to the pack, '/' separated, with no "." or "..") to
	 * `out`, matching its name in any letter case. Returns NULL, or why not: "no such file". */
	const char *(*read)(void *context, const char *path, size_t limit, struct buffer *out);
	void *context;
};

/* Reads `file` and what it includes into *info, adding to the problems that it has. Everything,
 * the parser's own working memory too, comes from `arena`. */
void info_read(struct arena *arena, const struct info_reader *reader, const char *file,
               struct info *info);
/* The value of exactly `key`, or NULL. */
const struct info_value *info_find(const struct info *info, const char *key);
/* How well a file's name suits a pack's metadata: 2 for Info.dei, 1 for Info, in any case; or 0. */
int info_name_rank(const char *name, size_t length);

#endif
