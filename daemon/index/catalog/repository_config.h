/* The repository blocks of packd.conf. See packd.conf(5). */
#ifndef CATALOG_REPOSITORY_CONFIG_H
#define CATALOG_REPOSITORY_CONFIG_H

#include "daemon/index/info/info.h"

#define FETCHED_FOLDER "fetched" /* in a root */

struct repository_config {
	const char *name;
	text_list urls;    /* of its mirrors; a folder is a path */
	const char *trust; /* a key's fingerprint, or NULL */
	text_list packs;   /* folded globs: only these ids, and these only from here */
	unsigned line;
};

typedef LIST(struct repository_config) repository_configs;

/* In the order of the file. A folder's path may still be relative. */
repository_configs repositories_read(struct arena *arena, const struct info *info,
                                     problem_list *problems);
/* Whether the value belongs to one of those blocks. */
bool is_repository_value(const repository_configs *repositories, const struct info_value *value);
repository_configs repositories_copy(struct arena *arena, const repository_configs *repositories);
/* What is wrong with it, and how to mend that; or NULL. It never quotes a URL, which may have a
 * password. */
const char *repository_fault(struct arena *arena, const struct repository_config *repository);
bool is_fingerprint(const char *text);
/* Whether `path`, which is under `root`, is in that root's FETCHED_FOLDER. */
bool is_in_fetched(const char *root, const char *path);

#endif
