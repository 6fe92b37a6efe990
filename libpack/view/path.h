/* From a path as a caller wrote it to a key of the table. */
#ifndef VIEW_PATH_H
#define VIEW_PATH_H

#include "libpack/common/buffer.h"

enum path_scope {
	SCOPE_MERGED, /* "gfx/x.png" */
	SCOPE_PACKS,  /* "/packs" itself */
	SCOPE_NAMED   /* "/packs/NAME/gfx/x.png" */
};

struct split_path {
	enum path_scope scope;
	const char *name; /* of SCOPE_NAMED */
	size_t name_length;
	const char *rest;
};

struct split_path path_split(const char *path);

static inline bool is_separator(char c)
{
	return c == '/' || c == '\\';
}

/* Folded text that is on the stack while it is short and ASCII. Not to be copied. */
struct path_key {
	char *text; /* ends in a NUL */
	size_t length;
	bool failed; /* memory ran out */
	struct buffer heap;
	char short_text[4096];
};

void key_start(struct path_key *key);
/* Adds folded text, without treating it as a path. */
void key_add(struct path_key *key, const char *text, size_t length);
/* Walks from the folder that `key` is, taking "." and "..". False if that would leave the top, or
 * if the key has failed. */
bool key_walk(struct path_key *key, const char *path, size_t length);
/* Adds a '/', unless the key is the top. */
void key_end_folder(struct path_key *key);
void key_truncate(struct path_key *key, size_t length);
void key_free(struct path_key *key);

#endif
