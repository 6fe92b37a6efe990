/* Real paths in the link folder. */
#ifndef LINKS_REAL_PATH_H
#define LINKS_REAL_PATH_H

#include "daemon/publish/links/links.h"

/* The real path of `name`, which is NAME or NAME/PATH in any letter case; or, if that is NULL, of
 * the folder. Unless it is a `dry_run`, it starts keeping the folder. NULL with the report failed.
 */
const char *links_real_path(struct link_folder *links, const struct snapshot *snapshot,
                            bool is_bisecting, const char *name, bool dry_run,
                            struct report *report);

#endif
