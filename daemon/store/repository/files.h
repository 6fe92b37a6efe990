/* Small jobs on files that several processes share. */
#ifndef REPOSITORY_FILES_H
#define REPOSITORY_FILES_H

#include "daemon/store/disk/staged.h"

const struct staged *stage_bytes(const char *folder, const struct buffer *bytes,
                                 struct report *report);
/* Writes `first`, then `second` unless that is NULL, to `path`, whole and durably, making its
 * folder. */
bool file_put(const char *path, const struct buffer *first, const struct buffer *second,
              struct report *report);
/* Waits until the folder is ours, for as long as `owner` lasts. */
bool folder_lock(struct arena *owner, const char *folder, struct report *report);
/* Opens or makes a file, and locks it. NULL if another process has it, or it cannot be made. */
int *file_claim(struct arena *owner, const char *path);

#endif
