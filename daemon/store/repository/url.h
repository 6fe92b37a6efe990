/* Where a repository is: an http, https or s3 URL, or the absolute path of a folder. */
#ifndef REPOSITORY_URL_H
#define REPOSITORY_URL_H

#include "daemon/support/arena.h"

static inline bool url_is_local(const char *url)
{
	return *url == '/';
}

/* The file `name` under `base`, which keeps any query. */
const char *url_join(struct arena *arena, const char *base, const char *name);
/* For output: without its user, password and query. */
const char *url_shown(struct arena *arena, const char *url);
bool url_same_host(const char *a, const char *b);
/* The last part of its path, decoded; "" if that is no name for a file. */
const char *url_file_name(struct arena *arena, const char *url);

#endif
