/* A file in Info syntax that is in no pack: packd.conf, or one given to `check`. */
#ifndef INFO_DISK_H
#define INFO_DISK_H

#include "daemon/info/info.h"

/* Reads the absolute `path`. Origins, and what it includes, are relative to its folder. */
struct info info_read_file(struct arena *arena, const char *path);

#endif
