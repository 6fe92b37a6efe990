/* A repository as a client has it: its newest verified index. */
#ifndef REPOSITORY_REPOSITORY_H
#define REPOSITORY_REPOSITORY_H

#include "daemon/index/catalog/config.h"
#include "daemon/store/repository/format/lookup.h"
#include "daemon/store/repository/job.h"

struct repository {
	const struct repository_config *config;
	const char *identity;
	text_list mirrors; /* those that are up to date first */
	struct lookup index;
	/* In a folder of plain packs, the pack of each row. Its index then has no hashes. */
	pack_array plain;
};

typedef LIST(struct repository) repository_list;

enum head_policy {
	NEEDS_FRESH,
	ACCEPTS_STALE /* a lock decides, so an expired or unreachable head is only a notice */
};

/* Lasts as long as the report's arena. */
bool repository_open(struct repo_job *job, const struct repository_config *config,
                     enum head_policy policy, struct repository *repository);
/* All or none: an id must never pass to a later repository because an earlier one failed. */
bool repositories_open(struct repo_job *job, const struct config *config, enum head_policy policy,
                       repository_list *repositories);
/* Whether it is a local folder with no head. */
bool repository_is_plain(struct arena *arena, const struct repository_config *config);
bool plain_folder_open(struct repo_job *job, struct repository *repository);

#endif
