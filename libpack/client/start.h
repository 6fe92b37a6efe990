/* Starting packd, and waiting for its end. */
#ifndef CLIENT_START_H
#define CLIENT_START_H

#include "libpack/common/workspace.h"

#include <sys/types.h>

/* Returns the new packd's first connection, or -1. `program` is NULL to search for it. `flags` are
 * of enum pack_connect_flag. *child is packd if it is transient, else its short-lived parent. */
int launch_packd(const char *program, const struct workspace *workspace, unsigned flags,
                 pid_t *child, pack_error *error);
/* Collects a child, if it has ended by the deadline, which may be 0. A `child` of 0 is none. */
void reap(pid_t child, int64_t deadline);

#endif
