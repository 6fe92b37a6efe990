/* A folder that is written under a hidden name, for a mod whose game reads no archive. */
#ifndef STORE_STAGED_TREE_H
#define STORE_STAGED_TREE_H

#include "daemon/store/layout.h"
#include "daemon/store/staged.h"

/* Unpacks the entries of `pack` durably into a new one in `folder`, which is removed with `owner`
 * unless it has been moved away. NULL with the report failed. */
const struct staged *staged_tree_create(struct arena *owner, const char *folder,
                                        const char *state_folder, const struct input *input,
                                        const struct layout_pack *pack, struct report *report);
/* Whether the folder at `path` has the same files, litter aside. */
bool staged_tree_equals(const struct staged *staged, const char *path, struct arena *scratch);
/* Removes those that a crash has left. For start-up, once the journals have been taken back. */
void staged_trees_recover(const char *state_folder);

#endif
