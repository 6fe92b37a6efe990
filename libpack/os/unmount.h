/* Ending FUSE mounts. */
#ifndef OS_UNMOUNT_H
#define OS_UNMOUNT_H

#include <stdbool.h>

/* Whether `path` is a mount whose program has gone. */
bool os_mount_is_dead(const char *path);
/* Takes a mount of this user's away at once, even while it is in use. */
bool os_unmount(const char *path);

#endif
