/* Starting and ending packctl-mount. A failure ends the program, except where it is returned. */
#ifndef RUN_MOUNTS_H
#define RUN_MOUNTS_H

#include "cli/core/session.h"

#include <sys/types.h>

struct mount_helper {
	pid_t pid;    /* 0 once it has been ended */
	int lifeline; /* it ends when this is closed, as when packctl is killed; else -1 */
	const char *folder;
};

/* Mounts the tree of the workspace that the environment names. `base` may be NULL. If FUSE is
 * absent or not allowed, returns NULL with the reason. One that is `tied` ends with packctl. */
struct mount_helper *mount_start(const char *folder, const char *base, bool tied,
                                 const char **reason);
/* Ends one that is tied. Accepts NULL. */
void mount_end(struct mount_helper *helper);

/* The id of the helper that serves `folder`, or 0. */
pid_t mount_find(const char *folder);
/* Ends that helper, and its mount. */
void mount_stop(const char *folder, pid_t helper);
/* Takes away the mounts whose helpers have died. If this user has none, it costs one system call.
 */
void mounts_clear_dead(void);
/* Whether that has taken `folder` away, in this command. */
bool mount_was_cleared(const char *folder);

#endif
