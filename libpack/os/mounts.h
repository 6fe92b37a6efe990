/* Noticing that a file system has been mounted or unmounted, which no watch reports. */
#ifndef OS_MOUNTS_H
#define OS_MOUNTS_H

#include <stdbool.h>

/* A descriptor for os_mounts_changed(), or -1 where the system has none. */
int os_mounts_open(void);
/* Whether any mount has come or gone since the last call. */
bool os_mounts_changed(int fd);

#endif
