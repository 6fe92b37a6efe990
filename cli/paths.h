/* Paths between the user, who is in a folder, and packd, which is not. */
#ifndef CLI_PATHS_H
#define CLI_PATHS_H

/* Keeps links as they are spelled, since a link's name may be what makes it a pack. */
const char *absolute_path(const char *path);
/* `text` with the paths in it that are under the current folder made relative. */
const char *shorten_paths(const char *text);

#endif
