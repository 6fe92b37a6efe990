#include "daemon/publish/view/publisher.h"

#include "daemon/publish/view/build.h"

#include <stdlib.h>
#include <time.h>

struct view_publisher {
	uint64_t last_serial;
	struct file_table table;
	uint64_t table_serial;   /* 0 until there is one */
	uint64_t catalog_serial; /* the last that the table was found to match */
	int order_fd;            /* -1 if there is none for this table */
	uint64_t order_serial, snapshot_serial;
};

struct view_publisher *view_publisher_create(void)
{
	struct view_publisher *publisher = calloc(1, sizeof *publisher);
	if (!publisher)
		return NULL;
	/* Serials start from the time, so a client cannot take an earlier packd's image for ours.
	 */
	struct timespec now = { 0 };
	clock_gettime(CLOCK_REALTIME, &now);
	publisher->last_serial = (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
	publisher->order_fd = -1;
	return publisher;
}

void view_publisher_free(struct view_publisher *publisher)
{
	if (!publisher)
		return;
	arena_free(&publisher->table.arena);
	close_quietly(publisher->order_fd);
	free(publisher);
}

static void free_table(void *table)
{
	arena_free(&((struct file_table *)table)->arena);
}

static bool update_table(struct view_publisher *publisher, const struct catalog *catalog,
                         struct report *report)
{
	const struct file_table *previous = publisher->table_serial ? &publisher->table : NULL;
	if (!previous || (publisher->catalog_serial != catalog->serial &&
	                  !table_is_current(previous, catalog))) {
		struct file_table *next = NEW(report->arena, struct file_table);
		arena_defer(report->arena, free_table, next);
		next->id = publisher->last_serial + 1;
		if (!table_build(next, previous, catalog, report))
			return false;
		arena_free(&publisher->table.arena);
		publisher->table = *next;
		next->arena = (struct arena){ 0 };
		publisher->table_serial = ++publisher->last_serial;
		close_quietly(publisher->order_fd);
		publisher->order_fd = -1;
	}
	publisher->catalog_serial = catalog->serial;
	return true;
}

static bool update_order(struct view_publisher *publisher, const struct snapshot *snapshot,
                         struct report *report)
{
	if (publisher->order_fd >= 0 && publisher->snapshot_serial == snapshot->serial)
		return true;
	struct os_memory_file *image = image_create(report->arena, "packd-order");
	if (!image)
		return report_errno(report, "cannot create the view's order");
	if (!order_write(image, &publisher->table, snapshot, report))
		return false;
	close_quietly(publisher->order_fd);
	publisher->order_fd = image->fd;
	image->fd = -1;
	publisher->order_serial = ++publisher->last_serial;
	publisher->snapshot_serial = snapshot->serial;
	return true;
}

bool view_publish(struct view_publisher *publisher, const struct snapshot *snapshot,
                  struct view_image *table, struct view_image *order, struct report *report)
{
	if (!update_table(publisher, snapshot->catalog, report) ||
	    !update_order(publisher, snapshot, report))
		return false;
	*table = (struct view_image){ publisher->table.image->fd, publisher->table_serial };
	*order = (struct view_image){ publisher->order_fd, publisher->order_serial };
	return true;
}
