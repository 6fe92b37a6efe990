/* The images that clients map, as sealed descriptors. Used by one thread at a time. */
#ifndef VIEW_PUBLISHER_H
#define VIEW_PUBLISHER_H

#include "daemon/order/state/snapshot.h"

struct view_publisher;

struct view_image {
	int fd;          /* borrowed until the publisher's next use */
	uint64_t serial; /* never 0; differs whenever the image does */
};

struct view_publisher *view_publisher_create(void);         /* NULL if out of memory */
void view_publisher_free(struct view_publisher *publisher); /* accepts NULL */

/* The images of `snapshot`. Builds only what differs from the last call. */
bool view_publish(struct view_publisher *publisher, const struct snapshot *snapshot,
                  struct view_image *table, struct view_image *order, struct report *report);
/* The same, but what has changed on disk may be in a third image instead of a new table. That has
 * no descriptor, and the serial 0, if there is no need of it. */
bool view_publish_changes(struct view_publisher *publisher, const struct snapshot *snapshot,
                          struct view_image *table, struct view_image *order,
                          struct view_image *changes, struct report *report);

#endif
