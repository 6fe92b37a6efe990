/* The paths that authoring commands are given, and the root that they write to. */
#ifndef STORE_PATHS_H
#define STORE_PATHS_H

#include "daemon/index/catalog/config.h"

/* What precedes the last '/' in an absolute path. */
const char *path_parent(struct arena *arena, const char *path);
/* Whether both exist and lead to one file or folder. */
bool is_same_file(const char *a, const char *b);
/* Whether the existing `path` is `folder` or lies in it, however either is spelled. */
bool path_within(struct arena *scratch, const char *path, const char *folder);
bool path_exists(const char *path);    /* if only as a link that leads nowhere */
bool path_is_folder(const char *path); /* or a link to one */
/* With its missing parents. */
bool folder_make(const char *path, struct report *report);
/* `path` if it is a folder, else the nearest folder above it. */
const char *path_nearest_folder(struct arena *arena, const char *path);
/* Whether a file at `path` would be one of the folder pack `source`: in it, and not hidden. */
bool path_would_join(const char *path, const char *source, struct arena *arena);

/* A client's absolute path without ".", ".." or spare slashes. Links stay, as their names give ids.
 * NULL with the report failed. */
const char *path_tidy(const char *path, struct report *report);

/* The id that a user chose, less any ".pack". NULL, with the report failed, if it breaks a rule. */
const char *id_given(const char *text, struct report *report);
/* A file name that gives exactly `id`, and `version` unless that is NULL or cannot be in a name. */
const char *pack_file_name(struct arena *arena, const char *id, const char *version);

/* The first root that can be written, or made. NULL with the report failed. */
const char *first_writable_root(const struct config *config, struct report *report);

#endif
