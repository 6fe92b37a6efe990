/* The engine's own slow work. At most one task of each kind runs at a time. */
#ifndef ENGINE_TASK_H
#define ENGINE_TASK_H

#include "daemon/index/catalog/indexer.h"
#include "daemon/order/state/snapshot.h"

struct engine;

enum task_kind {
	TASK_SCAN,    /* reads what has changed on disk */
	TASK_INFLATE, /* reads the archives that scans have deferred */
	TASK_HOLDS,   /* solves the holds, after a holder has gone or the settings have changed */
	TASK_LINKS,   /* brings the link folder up to the snapshot */
	TASK_CACHE,   /* writes the index cache */
	TASK_COUNT
};

struct task {
	struct engine *engine;
	enum task_kind kind;
	bool is_running;
	int64_t grace_ends_ms; /* it may go on until then although the engine is stopping */
	struct arena arena;
	struct report report; /* its code says whether the task has failed */

	const struct snapshot *snapshot; /* the current one when it began; may be NULL */
	uint64_t ticket;                 /* of the last refresh that had been scanned by then */
	bool audits;
	struct holdings holdings;

	const struct catalog *catalog;
	struct indexer_status index_status;
	const struct snapshot *outcome;
};

/* Begins a task that is due; NULL if none is. With `changes_wait`, the links are not updated twice
 * in a row, so that a busy disk cannot keep changes from running. */
struct task *engine_next_task(struct engine *engine, bool changes_wait);
/* On any thread. */
void task_run(struct task *task);
/* On the engine's thread again. */
void task_finish(struct task *task);

/* All three steps, due or not, for an engine that is stopping. */
void task_run_now(struct engine *engine, enum task_kind kind);

#endif
