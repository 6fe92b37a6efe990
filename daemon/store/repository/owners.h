/* Which repository an id may come from. Nothing is fetched except by its id's owner. */
#ifndef REPOSITORY_OWNERS_H
#define REPOSITORY_OWNERS_H

#include "daemon/index/catalog/catalog.h"
#include "daemon/store/repository/repository.h"
#include "daemon/store/repository/sources.h"

struct owners {
	struct arena *arena;
	const struct catalog *catalog;
	repository_list repositories;
	struct sources sources;        /* of all roots */
	const struct repository *from; /* the one that the user has named, or NULL */
	struct map named; /* the ids that it was named for; it gets those under them too */
	text_list named_globs;
};

struct owner {
	const struct repository *repository; /* NULL if it may come from none */
	const char *reason; /* why it may come from no other; NULL if none lists it */
	bool is_beside_own; /* the user has a copy, and has named a repository too */
};

/* `from` is a repository's name, or NULL. */
bool owners_open(struct repo_job *job, const struct catalog *catalog, const char *from,
                 enum head_policy policy, struct owners *owners);
/* Whether the user has asked for this id from `from`. */
bool is_named_from(const struct owners *owners, const char *key);
struct owner owner_of(const struct owners *owners, const struct name *id);
/* Whether its `packs` key, if it has one, lets the repository have that id, and no other claims it.
 */
bool repository_may_have(const struct owners *owners, const struct repository *repository,
                         const char *key);
/* Whether it may have the id, and does. */
bool repository_lists(const struct owners *owners, const struct repository *repository,
                      const char *key);
/* The repository from which a pack on disk was fetched; or NULL. */
const struct repository *source_repository(const struct owners *owners, const struct pack *pack);
/* Why a file of `repository` may not be taken, for one of the ids in it; or NULL. */
const char *file_withheld(const struct owners *owners, const struct repository *repository,
                          const entry_array *entries);
/* If a repository that does not own the id lists it, says so, and how to get it; else NULL. */
const char *id_withheld(const struct owners *owners, const struct name *id);

#endif
