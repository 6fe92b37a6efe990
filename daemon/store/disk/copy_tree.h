/* Copying a pack that cannot be renamed: to another mount, or out of an overlay's lower layer. */
#ifndef STORE_COPY_TREE_H
#define STORE_COPY_TREE_H

#include <stdbool.h>

/* Copies a file, link or folder durably, with modes and times. Files that `to` has already are
 * kept, so that it can also fill in a partly removed original. Both paths are absolute. It never
 * escapes, and leaves the cause of a failure in errno. */
bool copy_tree(const char *from, const char *to);
/* Removes a copy, whole or not, with whatever a crash left beside it. */
bool remove_copy(const char *to);

#endif
