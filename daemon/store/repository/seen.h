/* What a client remembers outside its cache, so that no mirror can take it back in time: the newest
 * head of each repository, and which repository it found at each URL under each trusted key. */
#ifndef REPOSITORY_SEEN_H
#define REPOSITORY_SEEN_H

#include "daemon/index/catalog/config.h"
#include "daemon/store/repository/heads.h"

enum head_age { HEAD_NEWER, HEAD_SAME, HEAD_OLDER, HEAD_FORKED };

/* By key list, then by serial. */
enum head_age head_age(const struct mirror_head *offered, const struct head *known);

struct seen {
	const char *identity;      /* NULL if none is known */
	const char *pin;           /* the file that has it */
	const struct buffer *file; /* of the head */
	bool is_untrusted;         /* the trusted key has signed nothing that leads to it */
	struct head head;          /* its serial is 0 if none is known */
};

/* The name under which a URL of this repository is remembered. */
const char *pin_name(struct arena *arena, const struct repository_config *config, const char *url);
/* Fills in what is known of those URLs. */
bool seen_read(struct repo_job *job, const struct repository_config *config, struct seen *seen);
/* The same for a repository that was known by other URLs, or is new. */
bool seen_read_identity(struct repo_job *job, const char *identity, struct seen *seen);
/* Remembers the head, unless a newer one is known by now and still trusted, and pins the URLs to
 * its repository. */
bool seen_save(struct repo_job *job, const struct repository_config *config,
               const struct seen *seen, const struct mirror_head *head);

#endif
