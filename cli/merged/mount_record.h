/* This user's mounts, of whatever workspace. Each helper keeps a locked file, with its mount's
 * path, in $TMPDIR/packctl-mounts-UID. So a file that is not locked means a dead mount, and with no
 * mounts there is no such folder. */
#ifndef MERGED_MOUNT_RECORD_H
#define MERGED_MOUNT_RECORD_H

#include "libpack/common/error.h"

#include <limits.h>
#include <sys/types.h>

/* The exit status of a helper that could not mount because FUSE is absent or not allowed. */
enum { MOUNT_NO_FUSE = 69 };

/* Locks a new record until this process ends. `record` gets its path. */
bool mount_record_create(const char *folder, char record[PATH_MAX], pack_error *error);
void mount_record_remove(const char *record);

/* `helper` is 0 if it has died, and -1 if its id cannot be seen from here. */
typedef void mount_record_fn(void *context, const char *record, const char *folder, pid_t helper);
void mount_records_visit(mount_record_fn *visit, void *context);

#endif
