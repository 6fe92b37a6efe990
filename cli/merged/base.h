/* A game's own data, which goes under the packs. */
#ifndef MERGED_BASE_H
#define MERGED_BASE_H

#include "libpack/common/io.h"

/* Paths here are real: absolute, and free of links. */
struct base {
	const char *path;
	const char *skipped; /* a folder to leave out, since it is being written; or NULL */
	/* The current folder, if a mount covers it: it can then be reached only as "."; or NULL. */
	const char *covered;
	/* Called for each folder before it is read; may be NULL. */
	void (*entering)(void *context, const char *source);
	void *context;
};

/* `path` is within the base, and `source` opens it. `status` is that of a file or folder; it is
 * NULL, with the cause in errno, for what cannot be read. Returns false if out of memory. */
typedef bool base_visit_fn(void *context, const char *path, const char *source,
                           const struct stat *status);

/* Visits by name, each folder before what it has, following links. Leaves out links that lead
 * nowhere or in a circle, and devices and the like. */
bool base_walk(const struct base *base, base_visit_fn *visit, void *context, pack_error *error);

/* Whether the real path `path` is `folder` or lies under it. */
bool path_is_within(const char *path, const char *folder);

#endif
