#include "daemon/engine/engine.h"

#include "daemon/publish/links/links.h"

/* A change that is under way would bring the old holds back, and may take long. So requests go
 * ahead with those, and the holds are solved after it. */
static bool is_settling(const struct engine *engine)
{
	return engine->snapshot &&
	       (engine->tasks[TASK_HOLDS].is_running ||
	        (!engine->is_changing && (engine->holds_are_stale || !engine->has_repaired_links)));
}

static void bind_to_scanned(void *context)
{
	struct engine *engine = context;
	engine_bind(engine, engine->scanned);
}

void refresh_fail(struct engine *engine)
{
	engine->refresh.failed = engine->refresh.begun;
	engine->refresh.stage = STAGE_IDLE;
}

void refresh_after_scan(struct engine *engine)
{
	engine->refresh.scanned = engine->refresh.begun;
	if (attempt(bind_to_scanned, engine))
		engine->refresh.stage = STAGE_SETTLING;
	else
		refresh_fail(engine);
}

static void begin(struct engine *engine)
{
	struct refresh *refresh = &engine->refresh;
	refresh->begun = refresh->wanted;
	if (engine->links_path[0] && !engine->is_changing &&
	    !engine->tasks[TASK_LINKS].is_running && links_were_disturbed(engine->links)) {
		engine->links_are_stale = true;
		engine->has_repaired_links = engine->relinked_last = false;
	}
	/* After a failure the indexer may have a catalog that never got here. */
	if (refresh->audits || refresh->failed > refresh->ready[FRESH_ORDER] ||
	    !indexer_is_current(engine->indexer))
		refresh->stage = STAGE_SCANNING;
	else
		refresh_after_scan(engine);
}

static void end(struct engine *engine)
{
	struct refresh *refresh = &engine->refresh;
	refresh->stage = STAGE_IDLE;
	if (engine_order_is_provisional(engine))
		return;
	refresh->ready[FRESH_ORDER] = refresh->begun;
	if (!engine->scanned->deferred.count)
		refresh->ready[FRESH_CATALOG] = refresh->begun;
	else if (refresh->begun >= refresh->after_inflating &&
	         refresh->inflated > refresh->ready[FRESH_CATALOG])
		refresh->ready[FRESH_CATALOG] = refresh->inflated;
}

void refresh_advance(struct engine *engine)
{
	struct refresh *refresh = &engine->refresh;
	while (!engine->is_stopping) {
		if (refresh->stage == STAGE_SETTLING && !is_settling(engine))
			end(engine);
		if (refresh->stage != STAGE_IDLE || refresh->wanted == refresh->begun)
			return;
		begin(engine);
	}
}

void engine_poll(struct engine *engine)
{
	engine->refresh.wanted = engine->refresh.begun + 1;
	refresh_advance(engine);
}

uint64_t engine_refresh(struct engine *engine)
{
	const uint64_t ticket = engine->refresh.begun + 1;
	indexer_expect_changes(engine->indexer);
	engine_poll(engine);
	return ticket;
}

enum refresh_outcome engine_freshness(const struct engine *engine, uint64_t ticket,
                                      enum freshness needed)
{
	if (ticket <= engine->refresh.ready[needed])
		return REFRESH_READY;
	return ticket <= engine->refresh.failed ? REFRESH_OUT_OF_MEMORY : REFRESH_PENDING;
}

void engine_request_audit(struct engine *engine)
{
	engine->refresh.audits = true;
}
