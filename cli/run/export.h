/* Keeping a folder of plain files equal to the merged tree, less what someone else put there.
 *
 * An export removes what is no longer wanted, writes the new files aside, records both the old and
 * the new, moves them into place, and records just the new. So wherever it is interrupted, the next
 * one knows every file that is ours. */
#ifndef RUN_EXPORT_H
#define RUN_EXPORT_H

#include "cli/core/session.h"

/* Returns the result: "folder", "files" and "changes". A failure ends the program. `base` may be
 * NULL. */
cJSON *export_tree(pack_client *client, const char *base, const char *folder, bool dry_run);

#endif
