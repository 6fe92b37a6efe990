/* Creating and sharing views. */
#ifndef VIEW_CREATE_H
#define VIEW_CREATE_H

#include "libpack/pack.h"

struct inflated_cache;
struct stale_log;

/* Makes a view from the images that packd sent, taking over both descriptors whatever the outcome.
 * `table_fd` is -1 when the file table is still that of `previous`. */
pack_view *view_create(const pack_view *previous, int table_fd, int order_fd, pack_error *error);
/* Has a view from view_create(), which no other thread has yet, use its client's cache and log. */
void view_attach(pack_view *view, struct inflated_cache *cache, struct stale_log *log);
/* A view with the table and order of `previous`, and these changes in place of its own; none if
 * `fd` is -1. Takes over the descriptor whatever the outcome. */
pack_view *view_with_changes(pack_view *previous, int fd, pack_error *error);
/* A view with one reference and a table of its own, both all zero; or NULL. */
pack_view *view_create_empty(pack_error *error);
/* One more pack_view_release() is needed. Safe from many threads. */
pack_view *view_retain(pack_view *view);

#endif
