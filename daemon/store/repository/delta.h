/* Rebuilding a published ZIP from an older one, fetching only what differs. */
#ifndef REPOSITORY_DELTA_H
#define REPOSITORY_DELTA_H

#include "daemon/store/repository/format/index.h"
#include "daemon/store/repository/job.h"

/* Leaves its result in the cache, where the download finds and hashes it. If it cannot, or the
 * result is wrong, that fetches the whole file: so this fails only if the request has to end. */
bool delta_prepare(struct repo_job *job, const text_list *mirrors, const struct index_file *file,
                   const char *old_zip);
/* "packs/HASH" and the suffix. */
const char *published_name(struct arena *arena, const struct index_file *file, const char *suffix);

#endif
