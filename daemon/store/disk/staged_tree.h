/* A folder that is written under a hidden name, for a mod whose game reads no archive. */
#ifndef STORE_STAGED_TREE_H
#define STORE_STAGED_TREE_H

#include "daemon/store/disk/staged.h"

/* Makes an empty one in `folder`, which is removed with `owner` unless it has been moved away. NULL
 * with the report failed. */
const struct staged *staged_tree_create(struct arena *owner, const char *folder,
                                        const char *state_folder, struct report *report);
/* Removes those that a crash has left. For start-up, once the journals have been taken back. */
void staged_trees_recover(const char *state_folder);

#endif
