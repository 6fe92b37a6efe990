/* What a publisher does to a repository. Results are in the report's arena. */
#ifndef REPOSITORY_PUBLISHER_H
#define REPOSITORY_PUBLISHER_H

#include "daemon/store/repository/client.h"

struct publisher {
	const char *place;  /* an absolute path, or s3://BUCKET/PATH */
	const char *signer; /* the public half of the key that the agent signs with; NULL to only
	                       read */
	bool sets_expiry;   /* else heads last as long as the last one did */
	uint64_t days;      /* 0 for never */
};

bool repo_init(struct repo_job *job, const struct publisher *publisher, const char **fingerprint);
/* Adds public keys, and retires keys or fingerprints. Gives the fingerprints that may sign then. */
bool repo_keys(struct repo_job *job, const struct publisher *publisher, const text_list *added,
               const text_list *retired, text_list *fingerprints);
/* `version` is for packs that have none, or NULL. With no `paths`, it only signs the head anew. */
bool repo_publish(struct repo_job *job, const struct publisher *publisher,
                  const struct catalog *catalog, const text_list *paths, const char *version,
                  listed_array *published);
/* A NULL `reason` undoes a yank. */
bool repo_yank(struct repo_job *job, const struct publisher *publisher, const char *spec,
               const char *reason, listed_array *changed);

#endif
