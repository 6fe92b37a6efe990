/* Turns the kernel's reports of file changes into marks on a tree's nodes, and logged edits. */
#ifndef CATALOG_WATCHER_H
#define CATALOG_WATCHER_H

#include "daemon/index/catalog/edit_log.h"
#include "daemon/index/catalog/tree.h"

/* NULL if out of memory. One that the kernel refuses exists all the same, but watches nothing. It
 * borrows `edits`. */
struct watcher *watcher_create(struct edit_log *edits);
void watcher_free(struct watcher *watcher);    /* accepts NULL */
int watcher_fd(const struct watcher *watcher); /* -1 if it watches nothing */
size_t watcher_count(const struct watcher *watcher);
/* The limit that last made a watch fail, for people; NULL if none has. */
const char *watcher_limit(const struct watcher *watcher);

/* Starts watching a folder or file, from any thread. Returns the watch, or -1. */
int watcher_add(struct watcher *watcher, const char *path);
/* Has `watch`, or -1 for none, report to `node`. Ends a watch that no node has any more. */
void watcher_assign(struct watcher *watcher, struct node *node, int watch);

/* Marks nodes for everything reported so far. False if reports were lost. */
bool watcher_drain(struct watcher *watcher);

#endif
