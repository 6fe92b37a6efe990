/* What a workspace asks of its repositories. Each reads their heads anew, unless it is offline.
 * Results are in the report's arena. */
#ifndef REPOSITORY_CLIENT_H
#define REPOSITORY_CLIENT_H

#include "daemon/order/state/list_file.h"
#include "daemon/order/state/snapshot.h"
#include "daemon/store/repository/job.h"

struct listed_pack {
	const char *id, *version, *repository, *title;
};

typedef LIST(struct listed_pack) listed_array;

/* The newest version of each id that has all the words of `text`, by id. */
bool repo_search(struct repo_job *job, const struct catalog *catalog, const char *text,
                 listed_array *found);

struct fetch_request {
	text_list specs;     /* for an upgrade, ids; none means all */
	struct want choices; /* its spec is not used */
	bool will_load;      /* so they have to fit the present order */
	bool allows_plugins;
	const char *from; /* the repository to take them from, whoever has their ids; or NULL */
};

struct fetch_outcome {
	listed_array packs; /* the outermost one of each file that was fetched */
	text_list paths;    /* of the same */
	text_list yanked;   /* the paths of copies on disk that have been yanked since they were
	                       fetched */
	step_list steps;    /* that the load or upgrade will take */
};

/* These put packs into a root, all or none, and leave the order alone. */
bool repo_fetch_specs(struct repo_job *job, const struct snapshot *snapshot,
                      const struct fetch_request *request, struct fetch_outcome *outcome);
bool repo_fetch_upgrades(struct repo_job *job, const struct snapshot *snapshot,
                         const struct fetch_request *request, struct fetch_outcome *outcome);
bool repo_fetch_lock(struct repo_job *job, const struct snapshot *snapshot,
                     const struct list_file *lock, const char *from, struct fetch_outcome *outcome);

struct outdated_pack {
	const char *id, *loaded, *allowed, *newest;
};

typedef LIST(struct outdated_pack) outdated_array;

bool repo_outdated(struct repo_job *job, const struct snapshot *snapshot, outdated_array *packs);

/* ---- Editing packd.conf, which keeps its comments ---- */

/* Checks the repository first. Without config->trust, it asks the person at the terminal, and fills
 * that in. A workspace that has no roots, or just `folder`/packs, gets a packd.conf in `folder`. */
bool repo_add(struct repo_job *job, const struct config *workspace, const char *folder,
              struct repository_config *config);
bool repo_remove(struct repo_job *job, const char *path, const char *name);

#endif
