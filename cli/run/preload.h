/* run --physfs */
#ifndef RUN_PRELOAD_H
#define RUN_PRELOAD_H

#include "cli/core/flags.h"

extern const struct flag flag_physfs;

/* Has the programs that start from now on load libpack-physfs.so. `folder` is the run's. */
void preload_physfs(const char *folder);

#endif
