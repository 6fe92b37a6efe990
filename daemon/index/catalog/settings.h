/* A workspace's settings as they apply to its tree, following edits of packd.conf. */
#ifndef CATALOG_SETTINGS_H
#define CATALOG_SETTINGS_H

#include "daemon/index/catalog/tree.h"
#include "libpack/common/workspace.h"

/* Start with { .workspace = ... }. */
struct settings {
	const struct workspace *workspace;
	struct arena arena; /* holds `config` */
	struct config config;
	struct stamp stamp; /* of packd.conf when it was last read */
	bool are_new;       /* no catalog has them yet */
	char *problem;      /* why its last edit was not taken up, or NULL */
};

/* Reads them for the first time, and gives `tree` its roots. */
bool settings_read(struct settings *settings, struct tree *tree, struct report *report);
bool settings_were_edited(const struct settings *settings);
/* Reads them again if they were edited, and marks what that changes in `tree`. After a bad edit the
 * earlier ones stay: a running game is better off with those than with none. */
void settings_follow(struct settings *settings, struct tree *tree, struct arena *scratch);
void settings_free(struct settings *settings);

#endif
