/* Getting files whose hash is known: from the cache, else from each mirror in turn. */
#ifndef REPOSITORY_DOWNLOAD_H
#define REPOSITORY_DOWNLOAD_H

#include "daemon/store/disk/staged.h"
#include "daemon/store/repository/format/digest.h"
#include "daemon/store/repository/job.h"

struct download {
	text_list mirrors;
	const char *name; /* under each mirror; NULL if they are the URLs of the file itself */
	struct blob blob;
	bool size_is_limit; /* the size is not known */
	/* Where the bytes go while they are hashed; at most one. With `bytes` they are not cached.
	 */
	const struct staged *copy;
	struct buffer *bytes;

	const char *path; /* of the checked file; NULL if it could not be had */
	text_list causes; /* of each failure: "URL: CAUSE" */

	const char *part; /* what has arrived so far */
	int *claim;       /* on `part`, if that is in the cache */
	size_t attempts;
	bool was_resumed;
};

typedef LIST(struct download) download_list;

/* Where the cache keeps the file. Whatever is there is hashed again before each use. */
const char *cache_path(const struct repo_job *job, const char *hash, const char *suffix);
/* Removes its files, but for those that a job is writing. Adds the folder if it had any. */
void download_cache_clear(const struct repo_job *job, text_list *cleared);
/* A file that cannot be had does not fail this, but has no `path`. */
bool downloads_run(struct repo_job *job, const download_list *downloads, const char *task);
/* Downloads a file that is in no repository, and gives a path that ends in its name. `hash` may be
 * NULL. */
bool download_url(struct repo_job *job, const char *url, const char *hash, const char **path);

#endif
