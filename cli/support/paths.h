/* Paths relative to the current folder. */
#ifndef SUPPORT_PATHS_H
#define SUPPORT_PATHS_H

/* NULL, with errno set, if it has been removed. */
const char *current_folder(void);
/* `text` with the paths in it that are under the current folder made relative. */
const char *shorten_paths(const char *text);

#endif
