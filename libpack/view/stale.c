#include "libpack/view/stale.h"

#include "libpack/view/view.h"

#include <stdlib.h>

enum { REMEMBERED = 16 };

struct stale_log {
	atomic_uint references, position;
	/* Half of a revision tells it from the others well enough, and is atomic everywhere. */
	atomic_uint revisions[REMEMBERED];
};

struct stale_log *stale_log_create(void)
{
	return stale_log_retain(calloc(1, sizeof(struct stale_log)));
}

struct stale_log *stale_log_retain(struct stale_log *log)
{
	if (log)
		log->references++;
	return log;
}

void stale_log_release(struct stale_log *log)
{
	if (log && --log->references == 0)
		free(log);
}

void stale_log_add(struct stale_log *log, uint64_t revision)
{
	if (log)
		log->revisions[log->position++ % REMEMBERED] = (unsigned)revision;
}

unsigned stale_log_position(const struct stale_log *log)
{
	return log->position;
}

bool view_has_stale(const pack_view *view, unsigned start, unsigned end)
{
	for (unsigned back = 1; back <= end - start && back <= REMEMBERED; back++) {
		const unsigned revision = view->stale_log->revisions[(end - back) % REMEMBERED];
		for (uint32_t number = 0; number < view->pack_count; number++)
			if ((unsigned)part_of(view, number)->revision == revision)
				return true;
	}
	return false;
}
