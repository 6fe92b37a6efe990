#include "daemon/inspect/lock/pack_walk.h"

struct pack_walk pack_walk_start(struct report *report, const char *task, size_t total)
{
	return (struct pack_walk){ .report = report,
		                   .step = { .arena = arena_child(report->arena) },
		                   .cursor = archive_cursor_create(report->arena),
		                   .task = task,
		                   .total = total };
}

bool pack_walk_fail(struct pack_walk *walk)
{
	if (!walk->stopped)
		report_format(walk->report, walk->step.code, "%s", walk->step.message);
	walk->stopped = true;
	return false;
}

static bool carry_on(struct pack_walk *walk)
{
	const uint64_t done = walk->done < walk->total ? walk->done : walk->total;
	walk->stopped = !report_progress(walk->report, walk->task, done, walk->total);
	return !walk->stopped;
}

/* A lack of memory or descriptors says nothing about the pack. */
static bool note_failure(struct pack_walk *walk)
{
	if (walk->step.code == PACK_ERROR_MEMORY || walk->listing.lacked_resources)
		pack_walk_fail(walk);
	return false;
}

bool pack_walk_open(struct pack_walk *walk, const struct pack *pack)
{
	arena_reset(walk->step.arena);
	walk->step = (struct report){ .arena = walk->step.arena };
	if (!carry_on(walk))
		return false;
	walk->done++;
	return listing_open_with(walk->cursor, pack, &walk->listing, &walk->step) ||
	       note_failure(walk);
}

struct relay {
	struct pack_walk *walk;
	void (*sink)(void *context, const void *bytes, size_t size);
	void *context;
};

static bool relay_block(void *context, const void *bytes, size_t size)
{
	const struct relay *relay = context;
	if (relay->sink)
		relay->sink(relay->context, bytes, size);
	return carry_on(relay->walk);
}

bool pack_walk_read(struct pack_walk *walk, const struct listed_file *file,
                    void (*sink)(void *context, const void *bytes, size_t size), void *context)
{
	struct relay relay = { walk, sink, context };
	return listing_read(&walk->listing, file, relay_block, &relay, &walk->step) ||
	       note_failure(walk);
}
