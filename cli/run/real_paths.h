/* Real paths of packs and files, byte for byte. A failure ends the program. `into` is the folder
 * for what has to be taken out of archives; NULL is packd's cache. */
#ifndef RUN_REAL_PATHS_H
#define RUN_REAL_PATHS_H

#include "cli/core/session.h"

/* The order as rows of id, version and, if `with_paths`, a path that exists. `params` may choose
 * another order than the present one, and is added to. */
const cJSON *real_packs(pack_client *client, cJSON *params, bool with_paths, const char *into);
/* What pack_find() gives, as rows of id, path, size and "real". */
const cJSON *real_files(pack_client *client, const char *glob, unsigned flags, const char *into);

#endif
