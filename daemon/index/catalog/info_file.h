/* A file in Info syntax that is in no pack: packd.conf, or one given to `check`. */
#ifndef CATALOG_INFO_FILE_H
#define CATALOG_INFO_FILE_H

#include "daemon/index/info/info.h"

/* Reads the absolute `path`. Origins, and what it includes, are relative to its folder. */
struct info info_read_file(struct arena *arena, const char *path, const char *numbered_type);
/* What an info_reader says after read_file() has failed with this errno. ENOMEM escapes. */
const char *info_read_failure(int cause);

#endif
