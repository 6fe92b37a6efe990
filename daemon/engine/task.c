#include "daemon/engine/engine.h"

#include "daemon/publish/links/links.h"
#include "daemon/support/log.h"
#include "libpack/os/clock.h"

/* How long a packd that is ending goes on solving holds for its links. */
enum { GRACE_MS = 500 };

/* ---- Scanning ---- */

static bool scan_is_due(const struct engine *engine)
{
	return engine->refresh.stage == STAGE_SCANNING;
}

static void begin_scan(struct task *task)
{
	task->audits = task->engine->refresh.audits;
	task->engine->refresh.audits = false;
}

static void run_scan(struct task *task)
{
	task->catalog = indexer_update(task->engine->indexer, task->audits, &task->arena,
	                               &task->index_status);
}

static void finish_scan(struct task *task)
{
	struct engine *engine = task->engine;
	if (task->report.code) {
		refresh_fail(engine);
		return;
	}
	catalog_release(engine->scanned);
	engine->scanned = catalog_retain(task->catalog);
	engine->index_status = task->index_status;
	refresh_after_scan(engine);
}

/* ---- Deferred archives ---- */

static bool inflating_is_due(const struct engine *engine)
{
	return engine->scanned && engine->scanned->deferred.count &&
	       engine->refresh.scanned >= engine->refresh.after_inflating;
}

static void run_inflating(struct task *task)
{
	indexer_read_deferred(task->engine->indexer, &task->report);
}

static void finish_inflating(struct task *task)
{
	struct refresh *refresh = &task->engine->refresh;
	refresh->after_inflating = refresh->begun + 1;
	if (task->report.code) {
		refresh->failed = refresh->begun;
		return;
	}
	refresh->inflated = task->ticket;
	engine_refresh(task->engine);
}

/* ---- Holds ---- */

static bool holds_are_due(const struct engine *engine)
{
	return engine->snapshot && engine->holds_are_stale && !engine->is_changing &&
	       engine->refresh.stage == STAGE_SETTLING;
}

static void begin_holds(struct task *task)
{
	task->holdings = holdings_of_present(&task->arena, task->snapshot, task->engine->holders);
	task->engine->holds_are_stale = false;
}

static void run_holds(struct task *task)
{
	task->outcome = holds_solve(task->snapshot, &task->holdings, &task->report);
}

static void finish_holds(struct task *task)
{
	struct engine *engine = task->engine;
	if (task->outcome) {
		engine_adopt(engine, task->outcome);
		engine->links_are_stale = true;
	} else {
		engine->holds_are_stale = true;
		refresh_fail(engine);
	}
}

/* ---- The link folder, after changes that no client waits for ---- */

static bool links_are_due(const struct engine *engine)
{
	return engine->links_are_stale && !engine->is_changing &&
	       !engine->tasks[TASK_HOLDS].is_running &&
	       (engine->has_repaired_links
	                ? engine->links_path[0] || engine->snapshot->catalog->config.links
	                : !engine->holds_are_stale);
}

static void begin_links(struct task *task)
{
	task->engine->links_are_stale = false;
}

static void run_links(struct task *task)
{
	if (links_publish(task->engine->links, task->snapshot, &task->report))
		task->report.code = PACK_OK;
}

static void finish_links(struct task *task)
{
	struct engine *engine = task->engine;
	const struct report *report = &task->report;
	engine->has_repaired_links = engine->relinked_last = true;
	engine->links_problem.code = PACK_OK;
	LIST_EACH (notice, &report->notices)
		log_message(LOG_LEVEL_WARNING, "%s", *notice);
	if (report->code && engine->is_stopping) {
		engine->links_are_stale = true;
	} else if (report->code) {
		error_format(&engine->links_problem, report->code, "the links are behind: %s",
		             report->message);
		log_message(LOG_LEVEL_WARNING, "%s", engine->links_problem.message);
	}
	engine_note_links(engine);
}

/* ---- The index cache ---- */

static bool cache_is_due(const struct engine *engine)
{
	return engine->cache_is_due;
}

static void begin_cache(struct task *task)
{
	task->engine->cache_is_due = false;
}

static void run_cache(struct task *task)
{
	indexer_save_cache(task->engine->indexer, true, &task->report);
}

static void finish_cache(struct task *task)
{
	if (task->report.code)
		log_message(LOG_LEVEL_WARNING, "%s", task->report.message);
}

/* ---- Any task ---- */

/* Only `run` is called on a worker. It uses the task, and the part of the engine that it is for. */
static const struct {
	bool (*is_due)(const struct engine *engine);
	void (*begin)(struct task *task); /* may be NULL */
	void (*run)(struct task *task);
	void (*finish)(struct task *task);
} kinds[TASK_COUNT] = {
	[TASK_SCAN] = { scan_is_due, begin_scan, run_scan, finish_scan },
	[TASK_INFLATE] = { inflating_is_due, NULL, run_inflating, finish_inflating },
	[TASK_HOLDS] = { holds_are_due, begin_holds, run_holds, finish_holds },
	[TASK_LINKS] = { links_are_due, begin_links, run_links, finish_links },
	[TASK_CACHE] = { cache_is_due, begin_cache, run_cache, finish_cache },
};

static bool may_go_on(void *context, const char *work, uint64_t done, uint64_t total)
{
	const struct task *task = context;
	(void)work, (void)done, (void)total;
	return !task->engine->is_stopping || clock_ms() < task->grace_ends_ms;
}

static void call_begin(void *context)
{
	struct task *task = context;
	if (kinds[task->kind].begin)
		kinds[task->kind].begin(task);
}

static void call_run(void *context)
{
	struct task *task = context;
	kinds[task->kind].run(task);
}

static void try_step(void (*step)(void *task), struct task *task)
{
	if (task->report.code || attempt(step, task))
		return;
	task->report.code = PACK_ERROR_MEMORY;
	task->report.message = "packd ran out of memory";
	task->report.notices.count = 0;
}

static struct task *begin(struct engine *engine, enum task_kind kind)
{
	struct task *task = &engine->tasks[kind];
	*task = (struct task){
		.engine = engine,
		.kind = kind,
		.is_running = true,
		.report = { .arena = &task->arena, .progress = may_go_on, .context = task },
		.snapshot = engine->snapshot ? snapshot_retain(engine->snapshot) : NULL,
		.ticket = engine->refresh.scanned,
	};
	try_step(call_begin, task);
	return task;
}

struct task *engine_next_task(struct engine *engine, bool changes_wait)
{
	for (enum task_kind kind = 0; kind < TASK_COUNT && !engine->is_stopping; kind++) {
		const bool gives_way = kind == TASK_LINKS && changes_wait && engine->relinked_last;
		if (!engine->tasks[kind].is_running && !gives_way && kinds[kind].is_due(engine))
			return begin(engine, kind);
	}
	return NULL;
}

void task_run(struct task *task)
{
	try_step(call_run, task);
}

void task_finish(struct task *task)
{
	task->is_running = false;
	kinds[task->kind].finish(task);
	snapshot_release(task->snapshot);
	arena_free(&task->arena);
	refresh_advance(task->engine);
}

void task_run_now(struct engine *engine, enum task_kind kind)
{
	struct task *task = begin(engine, kind);
	if (kind == TASK_HOLDS)
		task->grace_ends_ms = clock_ms() + GRACE_MS;
	task_run(task);
	task_finish(task);
}
