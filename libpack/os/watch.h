/* Reports of file changes, through inotify: the kernel's, or that of the library libinotify. */
#ifndef OS_WATCH_H
#define OS_WATCH_H

#include <stdbool.h>

enum os_change {
	OS_CHANGE_NAME = 1 << 0,       /* the entry was created, deleted or renamed */
	OS_CHANGE_CONTENT = 1 << 1,    /* written to */
	OS_CHANGE_ATTRIBUTES = 1 << 2, /* permissions, owner or times */
	OS_CHANGE_TO_FOLDER = 1 << 3   /* the entry is a folder */
};

/* `name` is an entry of the watched folder, or NULL for the watched file or folder itself. With no
 * `changes`, that has been moved or deleted. */
typedef void os_change_fn(void *context, int watch, const char *name, unsigned changes);

/* Whether a change is reported by the time that the call that made it returns. If not, the
 * descriptor only wakes the caller: os_watch_read() treats every report as lost. */
bool os_watch_is_exact(void);
/* A descriptor that is readable when there are reports, or -1. */
int os_watch_open(void);
/* The watch, or -1; with ENOSPC at a limit. One file has one watch, whatever the path. */
int os_watch_add(int fd, const char *path);
/* Accepts a watch that the system has ended already. */
void os_watch_remove(int fd, int watch);
/* Visits what has been reported so far. False if reports were lost. */
bool os_watch_read(int fd, os_change_fn *visit, void *context);
/* For people: the setting that limits os_watch_open() or, if `fd` is open, os_watch_add(). */
const char *os_watch_limit_name(int fd);

#endif
