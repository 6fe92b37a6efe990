/* The files and names that several loaded packs have, and the rules for which of those matter. */
#ifndef CLASHES_CLASHES_H
#define CLASHES_CLASHES_H

#include "cli/core/session.h"

struct globs {
	const char **at; /* folded */
	size_t count;
};

struct loaded_pack {
	const char *id;
	size_t place;
	struct globs shared;  /* if any, its game reads all other files from its own folder */
	uint64_t wins, loses; /* files, as the command counts them */
	bool is_visible;      /* by any file, alias or asset */
};

struct clashes {
	const pack_view *view;
	struct loaded_pack *packs; /* sorted by id */
	size_t pack_count;
	struct globs ignore; /* from packd.conf */
	struct text *path;   /* working memory */
};

struct clashes clashes_open(pack_client *client);
/* NULL if that pack is not loaded. */
struct loaded_pack *clashes_pack(const struct clashes *clashes, const char *id);

/* These take a name as pack_overrides() gives it. */
bool clash_is_file(const char *name);
/* An alias or an asset without its "/packs/". */
const char *clash_name(const char *name);
bool clash_is_ignored(const struct clashes *clashes, const char *name);
/* Whether the game reads the file from this pack, whatever hides it in the merged tree. */
bool clash_is_harmless(const struct loaded_pack *pack, const char *name);

#endif
