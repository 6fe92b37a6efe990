/* Read-your-writes. A request takes a ticket, and waits until a refresh that began after that is
 * ready. A refresh looks for changes on disk, has them scanned, binds the snapshot to the new
 * catalog, and has the holds solved. With nothing to do it is ready at once. */
#ifndef ENGINE_REFRESH_H
#define ENGINE_REFRESH_H

#include <stdbool.h>
#include <stdint.h>

struct engine;

enum freshness {
	FRESH_CATALOG, /* every change on disk has been read */
	FRESH_ORDER,   /* every change that can affect the order has */
	FRESHNESS_COUNT
};

enum refresh_outcome { REFRESH_PENDING, REFRESH_READY, REFRESH_OUT_OF_MEMORY };

enum refresh_stage { STAGE_IDLE, STAGE_SCANNING, STAGE_SETTLING };

/* Refreshes run one at a time, and are numbered from 1. A ticket is such a number. */
struct refresh {
	enum refresh_stage stage;
	uint64_t wanted, begun, scanned, ready[FRESHNESS_COUNT], failed;
	uint64_t inflated;        /* the archives that this one deferred have been read, */
	uint64_t after_inflating; /* and this one takes them into the catalog */
	uint64_t before_change;   /* the next change waits for this one */
	bool audits;              /* the next scan compares every file */
};

/* Asks for a refresh. Returns its ticket. */
uint64_t engine_refresh(struct engine *engine);
/* The same for a timer: it takes up only what watches have reported, and what is due for a poll. */
void engine_poll(struct engine *engine);
enum refresh_outcome engine_freshness(const struct engine *engine, uint64_t ticket,
                                      enum freshness needed);
/* Has the next refresh compare every file, for changes that no watch reports. */
void engine_request_audit(struct engine *engine);

/* ---- For the engine's tasks, as they finish ---- */

void refresh_after_scan(struct engine *engine);
void refresh_fail(struct engine *engine);
/* Ends the present refresh if it waits for nothing more, and begins the next that is wanted. */
void refresh_advance(struct engine *engine);

#endif
