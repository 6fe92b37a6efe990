/* Finding a workspace and the places that belong to it, the same way in clients and in packd. */
#ifndef COMMON_WORKSPACE_H
#define COMMON_WORKSPACE_H

#include "libpack/common/error.h"

#include <limits.h>

/* Every path is absolute, and owned by the struct. */
struct workspace {
	char *config; /* its packd.conf, or NULL if it is just `roots` */
	char **roots;
	size_t root_count;
	char *identity; /* the real path of `config`, else of the roots */
	char *profile;  /* or NULL */
	char *home;     /* PACK_HOME, or NULL for the XDG folders */
	bool temporary; /* `home` is removed when packd exits; set only in packd */
	char *state_folder, *cache_folder, *socket;
};

/* Follows `options`, then the environment and the current folder. Creates nothing. */
bool workspace_find(struct workspace *workspace, const pack_options *options, pack_error *error);
/* The workspace of `roots` or `config` that has the home and the profile of `like`. */
bool workspace_find_like(struct workspace *workspace, const struct workspace *like,
                         const char *const *roots, const char *config, pack_error *error);
void workspace_free(struct workspace *workspace);
/* The path of a file in the state folder. False with errno set. */
bool workspace_file(const struct workspace *workspace, const char *name, char path[PATH_MAX]);
/* A connection to the workspace's packd, or -1 with errno ENOENT or ECONNREFUSED if none runs. */
int workspace_connect(const struct workspace *workspace);
/* The same for the packd of the packs folder beside a packd.conf that no packd has served yet. */
int workspace_connect_former(const struct workspace *workspace);

#endif
