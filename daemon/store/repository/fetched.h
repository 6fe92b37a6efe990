/* Putting published files into a root's fetched/, all or none. */
#ifndef REPOSITORY_FETCHED_H
#define REPOSITORY_FETCHED_H

#include "daemon/store/repository/candidates.h"
#include "daemon/store/repository/client.h"

/* Downloads, checks and installs them. Fills in the outcome's packs and paths, also in a dry run.
 */
bool fetched_install(struct repo_job *job, const struct owners *owners, const remote_list *files,
                     struct fetch_outcome *outcome);
/* Waits for a job that is writing to one of the roots, and takes back what one has left half done.
 * Its journal is in the root, since the job may have had a temporary state. Returns whether there
 * was either, and so whether a catalog from before may be wrong. */
bool fetched_recover(const text_list *roots, struct arena *arena);

#endif
