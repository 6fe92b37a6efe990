#include "daemon/engine/engine.h"

#include "daemon/engine/bisect.h"
#include "daemon/publish/links/links.h"
#include "daemon/publish/view/publisher.h"
#include "daemon/store/disk/moves.h"
#include "daemon/store/repository/fetched.h"
#include "daemon/support/log.h"

#include <stdio.h>

/* ---- Replacing the snapshot ---- */

/* Takes over a reference. */
static void set_snapshot(struct engine *engine, const struct snapshot *snapshot)
{
	snapshot_release(engine->snapshot);
	engine->snapshot = snapshot;
}

static bool is_deferred(const struct catalog *catalog, const struct pack_site *site)
{
	LIST_EACH (path, &catalog->deferred)
		if (strncmp(*path, site->path, site->disk_length) == 0 &&
		    !(*path)[site->disk_length])
			return true;
	return false;
}

/* A nested pack can have any id, so a pack that is not where it was loaded from, or that is yet to
 * be chosen, may be in any archive. */
static bool depends_on_deferred(const struct snapshot *snapshot, bool has_holds_to_solve)
{
	if (!snapshot->catalog->deferred.count)
		return false;
	LIST_EACH (member, &snapshot->order.members)
		if (!is_at_source(member) || is_deferred(snapshot->catalog, &member->pack->site))
			return true;
	return has_holds_to_solve || snapshot->holdings.problems.count;
}

bool engine_order_is_provisional(const struct engine *engine)
{
	return engine->scanned->deferred.count &&
	       (!engine->snapshot || engine->snapshot->catalog != engine->scanned ||
	        depends_on_deferred(engine->snapshot, false));
}

void engine_bind(struct engine *engine, const struct catalog *catalog)
{
	const struct snapshot *old = engine->snapshot;
	if (old && old->catalog == catalog)
		return;
	if (old && old->catalog->serial == catalog->serial) {
		engine->holds_are_stale |= old->holdings.problems.count > 0;
		set_snapshot(engine, snapshot_with_edits(old, catalog));
		return;
	}
	const bool has_holds_to_solve =
		old ? old->holdings.problems.count ||
				!texts_same(&old->catalog->config.init, &catalog->config.init)
		    : catalog->config.init.count > 0;
	const struct snapshot *bound =
		old ? snapshot_create_held(catalog, &old->saved, &old->order, &old->holdings)
		    : snapshot_create(catalog, &engine->start_state, &engine->start_state);
	/* Observers and links must not see a pack go missing that has only moved. */
	if (catalog == engine->scanned && depends_on_deferred(bound, has_holds_to_solve)) {
		snapshot_release(bound);
		return;
	}
	set_snapshot(engine, bound);
	engine->holds_are_stale |= has_holds_to_solve;
	engine->links_are_stale = true;
	arena_free(&engine->start_arena);
}

struct binding {
	struct engine *engine;
	const struct catalog *catalog;
};

static void bind_again(void *context)
{
	const struct binding *binding = context;
	engine_bind(binding->engine, binding->catalog);
}

void engine_adopt(struct engine *engine, const struct snapshot *snapshot)
{
	struct binding binding = { engine, catalog_retain(engine->snapshot->catalog) };
	set_snapshot(engine, snapshot_retain(snapshot));
	attempt(bind_again, &binding);
	catalog_release(binding.catalog);
}

/* ---- Changes ---- */

bool engine_can_change(const struct engine *engine)
{
	return engine->snapshot && !engine->is_changing && !engine->tasks[TASK_HOLDS].is_running &&
	       !engine->tasks[TASK_LINKS].is_running &&
	       engine_freshness(engine, engine->refresh.before_change, FRESH_CATALOG) !=
	               REFRESH_PENDING;
}

void engine_begin_change(struct engine *engine, struct change *change, struct report *report)
{
	engine->is_changing = true;
	engine->relinked_last = false;
	*change = (struct change){ .before = snapshot_retain(engine->snapshot),
		                   .history = &engine->history,
		                   .links = engine->links,
		                   .report = report,
		                   .bisect = engine->bisect };
}

void engine_note_links(struct engine *engine)
{
	const char *path = links_location(engine->links, &engine->snapshot->catalog->config);
	snprintf(engine->links_path, sizeof engine->links_path, "%s", path ? path : "");
	const text_list *gaps = links_problems(engine->links);
	engine->links_gaps.code = PACK_OK;
	if (gaps->count == 1)
		error_format(&engine->links_gaps, PACK_ERROR_IO, "%s", gaps->at[0]);
	else if (gaps->count)
		error_format(&engine->links_gaps, PACK_ERROR_IO,
		             "%zu problems with links, the first: %s", gaps->count, gaps->at[0]);
}

void engine_end_change(struct engine *engine, struct change *change)
{
	if (change->after) {
		engine->links_are_stale = change->links_are_behind;
		engine->has_repaired_links = true;
		engine->bisect = change->bisect;
		if (!change->links_are_behind)
			engine->links_problem.code = PACK_OK;
		/* The change may have made room for a hold that could not be kept. */
		engine->holds_are_stale |= change->after->holdings.problems.count > 0;
		engine_adopt(engine, change->after);
	}
	if (change->is_saved)
		engine->state_problem.code = PACK_OK;
	snapshot_release(change->before);
	snapshot_release(change->after);
	engine->is_changing = false;
	engine_note_links(engine);
	/* It may have written to a root, and holders may have gone meanwhile. */
	engine->refresh.before_change = engine_refresh(engine);
}

/* ---- Holders ---- */

void engine_add_holder(struct engine *engine, struct holder *holder)
{
	if (holder->is_added)
		return;
	holder->is_added = true;
	holder->next = engine->holders;
	engine->holders = holder;
}

void engine_remove_holder(struct engine *engine, struct holder *holder)
{
	if (!holder->is_added)
		return;
	struct holder **link = &engine->holders;
	while (*link != holder)
		link = &(*link)->next;
	*link = holder->next;
	holder->is_added = false;
	engine->holds_are_stale = true;
	engine->refresh.before_change = engine_refresh(engine);
}

/* ---- Upkeep ---- */

bool engine_tend_cache(struct engine *engine)
{
	engine->cache_is_due = engine->uses_cache && engine->index_status.cache_is_behind;
	engine->index_status.cache_is_behind = false;
	return engine->cache_is_due;
}

void engine_expect_no_view(struct engine *engine)
{
	view_publisher_drop_draft(engine->views);
}

bool engine_follows_disk(const struct engine *engine)
{
	return engine->links_path[0] || engine->holds_are_stale;
}

/* ---- Starting and ending ---- */

struct opening {
	struct engine *engine;
	struct report report;
	bool ok;
};

static void open_parts(void *context)
{
	struct opening *opening = context;
	struct engine *engine = opening->engine;
	struct report *report = &opening->report;
	const char *folder = engine->workspace->state_folder;
	moves_recover(folder);
	opening->ok =
		history_open(&engine->history, folder, &engine->start_state, report) &&
		bisect_open(&engine->history, &engine->start_state, &engine->bisect, report) &&
		indexer_open(&engine->indexer, engine->workspace, engine->uses_cache, report);
	if (opening->ok) {
		fetched_recover(indexer_first_roots(engine->indexer), report->arena);
		indexer_set_first_sink(engine->indexer, view_publisher_start_draft(engine->views));
	}
	if (opening->ok && report->notices.count) {
		error_format(&engine->state_problem, PACK_ERROR_DAMAGED, "%s",
		             report->notices.at[0]);
		log_message(LOG_LEVEL_WARNING, "%s", report->notices.at[0]);
	}
}

bool engine_open(struct engine *engine, const struct workspace *workspace, bool uses_cache,
                 pack_error *error)
{
	*engine = (struct engine){ .workspace = workspace, .uses_cache = uses_cache };
	engine->links = links_open(workspace, error);
	if (!engine->links)
		return false;
	engine->views = view_publisher_create();
	struct opening opening = { engine, { .arena = &engine->start_arena }, false };
	if (!engine->views || !attempt(open_parts, &opening))
		return error_set(error, PACK_ERROR_MEMORY,
		                 "packd ran out of memory while it started");
	if (!opening.ok)
		return error_set(error, opening.report.code, "%s", opening.report.message);
	engine_refresh(engine);
	return true;
}

void engine_finish(struct engine *engine)
{
	if (engine->links_path[0] && engine->holds_are_stale)
		task_run_now(engine, TASK_HOLDS);
	if (engine->links_path[0] && engine->links_are_stale)
		task_run_now(engine, TASK_LINKS);
	if (engine->uses_cache)
		task_run_now(engine, TASK_CACHE);
}

void engine_close(struct engine *engine)
{
	view_publisher_free(engine->views);
	links_close(engine->links);
	snapshot_release(engine->snapshot);
	catalog_release(engine->scanned);
	indexer_free(engine->indexer);
	arena_free(&engine->start_arena);
}
