#include "daemon/publish/view/publisher.h"

#include "daemon/publish/view/build.h"

#include <stdlib.h>
#include <time.h>

struct view_publisher {
	uint64_t last_serial;
	_Atomic(struct table_draft *) draft; /* whoever exchanges it for NULL owns it */
	struct listing_sink sink;
	struct file_table table;
	uint64_t table_serial; /* 0 until there is one */
	int order_fd;          /* -1 if there is none for this table */
	uint64_t order_serial, snapshot_serial;
	struct view_image changes;
	uint64_t amendments_shown; /* table.amendments_made, as of that image */
	uint64_t changes_written;  /* the bytes of all such images of this table */
};

struct view_publisher *view_publisher_create(void)
{
	struct view_publisher *publisher = calloc(1, sizeof *publisher);
	if (!publisher)
		return NULL;
	/* Serials start from the time, so that they differ from an earlier packd's. */
	struct timespec now = { 0 };
	clock_gettime(CLOCK_REALTIME, &now);
	publisher->last_serial = (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
	publisher->order_fd = publisher->changes.fd = -1;
	return publisher;
}

const struct listing_sink *view_publisher_start_draft(struct view_publisher *publisher)
{
	struct table_draft *draft = draft_create();
	publisher->draft = draft;
	publisher->sink = (struct listing_sink){ draft_add, draft };
	return draft ? &publisher->sink : NULL;
}

void view_publisher_drop_draft(struct view_publisher *publisher)
{
	draft_free(atomic_exchange(&publisher->draft, NULL));
}

void view_publisher_free(struct view_publisher *publisher)
{
	if (!publisher)
		return;
	view_publisher_drop_draft(publisher);
	arena_free(&publisher->table.arena);
	close_quietly(publisher->order_fd);
	close_quietly(publisher->changes.fd);
	free(publisher);
}

static void free_table(void *table)
{
	arena_free(&((struct file_table *)table)->arena);
}

static bool build_table(struct view_publisher *publisher, const struct catalog *catalog,
                        struct report *report)
{
	struct file_table *next = NEW(report->arena, struct file_table);
	arena_defer(report->arena, free_table, next);
	next->id = publisher->last_serial + 1;
	struct table_draft *draft = atomic_exchange(&publisher->draft, NULL);
	arena_defer(report->arena, draft_free, draft);
	if (!table_build(next, publisher->table_serial ? &publisher->table : NULL, draft, catalog,
	                 report))
		return false;
	arena_free(&publisher->table.arena);
	publisher->table = *next;
	next->arena = (struct arena){ 0 };
	publisher->table_serial = ++publisher->last_serial;
	close_quietly(publisher->order_fd);
	close_quietly(publisher->changes.fd);
	publisher->order_fd = -1;
	publisher->changes = (struct view_image){ -1, 0 };
	publisher->amendments_shown = publisher->changes_written = 0;
	return true;
}

/* Each image of the changes has all of them, so they cost more and more. A new table is due once
 * they have cost as much as it would, or soon will. The allowance is for what clients then have to
 * sort again. */
static bool is_due_for_compaction(const struct view_publisher *publisher)
{
	enum { IMAGES_AHEAD = 8, ALLOWANCE = 16 << 20 };
	return publisher->amendments_shown != publisher->table.amendments_made &&
	       publisher->changes_written + IMAGES_AHEAD * changes_size(&publisher->table) >
	               publisher->table.size + ALLOWANCE;
}

static bool update_table(struct view_publisher *publisher, const struct catalog *catalog,
                         bool takes_changes, struct report *report)
{
	bool fits = false;
	if (publisher->table_serial && !table_catch_up(&publisher->table, catalog, &fits, report))
		return false;
	if (fits && publisher->table.amended_count)
		fits = takes_changes && !is_due_for_compaction(publisher);
	return fits || build_table(publisher, catalog, report);
}

static bool update_changes(struct view_publisher *publisher, struct report *report)
{
	if (publisher->amendments_shown == publisher->table.amendments_made)
		return true;
	struct os_memory_file *image = image_create(report->arena, "packd-changes");
	if (!image)
		return report_errno(report, "cannot create the view's changes");
	if (!changes_write(image, &publisher->table, report))
		return false;
	close_quietly(publisher->changes.fd);
	publisher->changes = (struct view_image){ image->fd, ++publisher->last_serial };
	image->fd = -1;
	publisher->amendments_shown = publisher->table.amendments_made;
	publisher->changes_written += changes_size(&publisher->table);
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
                  struct view_image *table, struct view_image *order, struct view_image *changes,
                  struct report *report)
{
	if (!update_table(publisher, snapshot->catalog, changes != NULL, report) ||
	    !update_changes(publisher, report) || !update_order(publisher, snapshot, report))
		return false;
	*table = (struct view_image){ publisher->table.image->fd, publisher->table_serial };
	*order = (struct view_image){ publisher->order_fd, publisher->order_serial };
	if (changes)
		*changes = publisher->changes;
	return true;
}
