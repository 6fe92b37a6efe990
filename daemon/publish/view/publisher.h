/* The images that clients map, as sealed descriptors. Used by one thread at a time. */
#ifndef VIEW_PUBLISHER_H
#define VIEW_PUBLISHER_H

#include "daemon/index/archive/archive.h"
#include "daemon/order/state/snapshot.h"

struct view_publisher;

struct view_image {
	int fd;          /* borrowed until the publisher's next use */
	uint64_t serial; /* never 0; differs whenever the image does */
};

struct view_publisher *view_publisher_create(void);         /* NULL if out of memory */
void view_publisher_free(struct view_publisher *publisher); /* accepts NULL */

/* A sink whose listings the first table need not read again; NULL if out of memory. It has to be
 * out of use before any other call. */
const struct listing_sink *view_publisher_start_draft(struct view_publisher *publisher);
/* Frees those, unless a table has them. May be called while another thread publishes. */
void view_publisher_drop_draft(struct view_publisher *publisher);

/* The images of `snapshot`. Builds only what differs from the last call. Unless `changes` is NULL,
 * what has changed on disk may be in that image instead of a new table. It has no descriptor, and
 * the serial 0, if there is no need of it. */
bool view_publish(struct view_publisher *publisher, const struct snapshot *snapshot,
                  struct view_image *table, struct view_image *order, struct view_image *changes,
                  struct report *report);

#endif
