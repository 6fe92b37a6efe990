/* Keeping a mount up with packd and with its base. */
#ifndef MOUNT_FOLLOWER_H
#define MOUNT_FOLLOWER_H

#include "cli/mount/filesystem.h"

#include <pthread.h>

/* Start with FOLLOWER_INITIAL, and fill in the first group. */
struct follower {
	struct base base; /* its path is NULL if there is none */
	bool restarts_packd;
	struct filesystem *filesystem; /* from before the threads start */

	pack_client *client;
	int base_watch;
	pthread_mutex_t lock;     /* held while the mount changes; guards what follows */
	struct merged_tree *tree; /* the one that is shown */
	bool base_may_differ;     /* from that, with no report to come */
};

#define FOLLOWER_INITIAL                                            \
	{                                                           \
		.base_watch = -1, .lock = PTHREAD_MUTEX_INITIALIZER \
	}

/* Connects to the packd of the environment's workspace, and makes the first tree. */
bool follower_open(struct follower *follower, pack_error *error);
/* Each runs for good on a thread of its own, whose context is the follower. */
void *follow_packd(void *context);
void *follow_stale_reads(void *context);
void *follow_base(void *context);

#endif
