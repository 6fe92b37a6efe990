/* Writing to where a repository is kept: a folder, or S3. */
#ifndef REPOSITORY_PLACE_H
#define REPOSITORY_PLACE_H

#include "daemon/store/disk/staged.h"
#include "daemon/store/repository/job.h"

struct upload {
	const char *name;
	const struct staged *file;
};

typedef LIST(struct upload) upload_list;

/* Where to stage what will be written there. NULL, with the report failed, if it is no such place.
 */
const char *place_staging(struct repo_job *job, const char *place);
/* Writes files that are named after their contents, durably. */
bool place_add(struct repo_job *job, const char *place, const upload_list *uploads);
/* Writes a file if `condition` holds: "*" if it must be new, else the ETag that it had. In a
 * folder, the caller's lock stands in for the ETag. If it does not hold, only *conflicts is set. */
bool place_put(struct repo_job *job, const char *place, const char *name,
               const struct buffer *bytes, const char *condition, bool *conflicts);

#endif
