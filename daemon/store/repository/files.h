/* Small jobs on files that several processes share. */
#ifndef REPOSITORY_FILES_H
#define REPOSITORY_FILES_H

#include "daemon/store/staged.h"

bool file_exists(const char *path);
bool folder_make(const char *path, struct report *report);
/* A staged file with the bytes of `first`, and then those of `second` unless that is NULL. */
const struct staged *stage_bytes(const char *folder, const struct buffer *first,
                                 const struct buffer *second, struct report *report);
/* Writes such a file at `path`, whole and durably, making its folder. */
bool file_put(const char *path, const struct buffer *first, const struct buffer *second,
              struct report *report);
/* Waits until the folder is ours, for as long as `owner` lasts. */
bool folder_lock(struct arena *owner, const char *folder, struct report *report);
/* Opens or makes a file, and locks it. NULL if another process has it, or it cannot be made. */
int *file_claim(struct arena *owner, const char *path);

#endif
