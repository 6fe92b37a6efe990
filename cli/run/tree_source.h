/* What `export`, `mount` and {tree} have in common. A failure ends the program. */
#ifndef RUN_TREE_SOURCE_H
#define RUN_TREE_SOURCE_H

#include "cli/core/session.h"
#include "cli/merged/tree.h"

extern const struct flag flag_base;

/* The real path of --base, or NULL if that was not given. */
const char *base_folder(const struct invocation *call);
/* The real path that `folder` has, or would have if it were made. */
const char *target_folder(const char *folder);
/* Refuses a folder for the tree if a file is in its way, packd would read packs from it, or it has
 * packd's own files. `action` is such as "mount on". */
void check_target(pack_client *client, const char *folder, const char *action);
/* The tree as it is now, kept until the exit. `base` may be NULL. */
const struct merged_tree *current_tree(pack_client *client, const char *base, const char *target);
void warn_of_left_out(const struct merged_tree *tree);

#endif
