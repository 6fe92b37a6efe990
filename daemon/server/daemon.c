#include "daemon/server/daemon.h"

#include "daemon/engine/holds.h"
#include "daemon/index/catalog/indexer.h"
#include "daemon/publish/links/links.h"
#include "daemon/publish/view/publisher.h"
#include "daemon/server/connection.h"
#include "daemon/server/observers.h"
#include "daemon/store/moves.h"
#include "daemon/support/log.h"
#include "libpack/common/clock.h"

#include <stdio.h>

#define CACHE_NAME "index"

enum { FIRST_CACHE_WRITE_MS = 1000, CACHE_WRITE_EVERY_MS = 60000 };

/* Takes over a reference. */
static void set_snapshot(struct daemon *daemon, const struct snapshot *snapshot)
{
	snapshot_release(daemon->snapshot);
	daemon->snapshot = snapshot;
}

/* ---- The link folder, after changes that no client waits for ---- */

static bool run_relink(struct request *request)
{
	return links_publish(request->change->links, request->snapshot, &request->report);
}

static const struct method relink = { "relink", LANE_CHANGE, NULL, run_relink };

static void finish_relink(struct call *call)
{
	struct daemon *daemon = call->daemon;
	const struct report *report = &call->request.report;
	daemon->relinking = NULL;
	daemon->links_problem.code = PACK_OK;
	LIST_EACH (notice, &report->notices)
		log_message(LOG_LEVEL_WARNING, "%s", *notice);
	if (!call->succeeded && daemon->stopping) {
		daemon->links_are_stale = true;
	} else if (!call->succeeded) {
		error_format(&daemon->links_problem, report->code, "the links are behind: %s",
		             report->message);
		log_message(LOG_LEVEL_WARNING, "%s", daemon->links_problem.message);
	}
	call_free(call);
	/* The disk or the holders have changed again meanwhile. */
	if (daemon->links_are_stale && !daemon->stopping)
		daemon_refresh(daemon);
}

static struct call *relink_call(struct daemon *daemon)
{
	struct call *call = call_create(daemon, finish_relink);
	if (!call)
		out_of_memory();
	call->request.method = &relink;
	daemon->links_are_stale = false;
	daemon->relinking = call;
	return call;
}

static bool keeps_links(const struct daemon *daemon)
{
	return daemon->links_path[0] || daemon->snapshot->catalog->config.links;
}

static void note_links(struct daemon *daemon)
{
	const char *path = links_location(daemon->links, &daemon->snapshot->catalog->config);
	snprintf(daemon->links_path, sizeof daemon->links_path, "%s", path ? path : "");
	const text_list *gaps = links_problems(daemon->links);
	daemon->links_gaps.code = PACK_OK;
	if (gaps->count == 1)
		error_format(&daemon->links_gaps, PACK_ERROR_IO, "%s", gaps->at[0]);
	else if (gaps->count)
		error_format(&daemon->links_gaps, PACK_ERROR_IO,
		             "%zu problems with links, the first: %s", gaps->count, gaps->at[0]);
}

/* ---- Keeping up ---- */

static void rebind(struct daemon *daemon, const struct catalog *catalog)
{
	const struct snapshot *old = daemon->snapshot;
	const bool needs_holds = old->holdings.problems.count ||
	                         !texts_same(&old->catalog->config.init, &catalog->config.init);
	set_snapshot(daemon,
	             snapshot_create_held(catalog, &old->saved, &old->order, &old->holdings));
	daemon->holds_are_stale |= needs_holds;
	daemon->links_are_stale = true;
}

static bool holder_is_there(void *context, uint64_t number)
{
	const struct daemon *daemon = context;
	for (const struct connection *each = daemon->connections; each; each = each->next)
		if (each->number == number)
			return each->may_hold;
	return false;
}

static void settle_holds(struct daemon *daemon)
{
	/* A change that is under way would bring the old holds back. */
	if (daemon->holds_are_stale && !daemon->lanes.running[LANE_CHANGE]) {
		set_snapshot(daemon, holds_settle(&daemon->scratch, daemon->snapshot,
		                                  holder_is_there, daemon));
		daemon->holds_are_stale = false;
		daemon->links_are_stale = true;
	}
}

static void catch_up(struct daemon *daemon)
{
	const struct catalog *catalog = indexer_catalog(daemon->indexer);
	if (catalog != daemon->snapshot->catalog)
		rebind(daemon, catalog);
	settle_holds(daemon);
}

static void refresh(void *context)
{
	struct daemon *daemon = context;
	catch_up(daemon);
	if (daemon->links_are_stale && !daemon->relinking && keeps_links(daemon))
		lanes_submit(&daemon->lanes, relink_call(daemon));
}

bool daemon_refresh(struct daemon *daemon)
{
	const bool current = daemon->stopping || attempt(refresh, daemon);
	if (daemon->scratch.chunks)
		arena_free(&daemon->scratch);
	if (current && daemon->announced != daemon->snapshot) {
		observers_announce(daemon, daemon->announced, daemon->snapshot);
		snapshot_release(daemon->announced);
		daemon->announced = snapshot_retain(daemon->snapshot);
	}
	return current;
}

void daemon_adopt(struct daemon *daemon, const struct change *change)
{
	if (change->outcome) {
		set_snapshot(daemon, snapshot_retain(change->outcome));
		daemon->links_are_stale = change->links_behind;
		daemon->holds_are_stale |= change->outcome->holdings.problems.count > 0;
		if (!change->links_behind)
			daemon->links_problem.code = PACK_OK;
	}
	if (change->saved)
		daemon->state_problem.code = PACK_OK;
	note_links(daemon);
	daemon_refresh(daemon);
}

void daemon_standing_notices(const struct daemon *daemon, struct arena *arena, text_list *notices)
{
	const char *config_problem = indexer_status(daemon->indexer).config_problem;
	if (config_problem)
		LIST_ADD(arena, notices, config_problem);
	LIST_EACH (warning, &daemon->snapshot->catalog->config.warnings)
		LIST_ADD(arena, notices, *warning);
	LIST_EACH (problem, &daemon->snapshot->holdings.problems)
		LIST_ADD(arena, notices, *problem);
	if (daemon->state_problem.code)
		LIST_ADD(arena, notices, daemon->state_problem.message);
}

/* ---- The index cache ---- */

bool daemon_write_cache(struct daemon *daemon, struct report *report)
{
	const char *folder = daemon->workspace.cache_folder;
	struct buffer *bytes = arena_buffer(report->arena);
	pack_error error;
	indexer_write_cache(daemon->indexer, report->arena, bytes);
	if (!make_folders(folder, 0700))
		return report_errno(report, "cannot create %s", folder);
	return replace_file(folder, CACHE_NAME, bytes->data, bytes->length, false, &error) ==
	               REPLACE_DONE ||
	       report_error(report, &error);
}

static void write_cache_quietly(void *context)
{
	struct daemon *daemon = context;
	struct report report = { .arena = &daemon->scratch };
	if (!daemon_write_cache(daemon, &report))
		log_message(LOG_LEVEL_WARNING, "%s", report.message);
}

void daemon_tend_cache(struct daemon *daemon)
{
	if (!daemon->uses_cache || !indexer_outdates_cache(daemon->indexer) ||
	    daemon->cache_cleared_at == daemon->snapshot->catalog->serial ||
	    !claim_holds(&daemon->claim, &daemon->workspace))
		return;
	attempt(write_cache_quietly, daemon);
	arena_free(&daemon->scratch);
	daemon->cache_due_ms = clock_ms() + CACHE_WRITE_EVERY_MS;
}

/* ---- Starting and ending ---- */

struct opening {
	struct daemon *daemon;
	struct report report;
	bool opened;
};

/* At the start, this repairs whatever a crash left between the save and the links. */
static void relink_at_once(struct daemon *daemon)
{
	struct call *call = relink_call(daemon);
	call->cancelled = daemon->stopping;
	call_begin(call);
	call_run(call);
	finish_relink(call);
	note_links(daemon);
}

static void open_parts(void *context)
{
	struct opening *opening = context;
	struct daemon *daemon = opening->daemon;
	struct report *report = &opening->report;
	struct state saved;
	moves_recover(daemon->workspace.state_folder);
	if (!store_open(&daemon->store, daemon->workspace.state_folder, &saved, report) ||
	    !indexer_open(&daemon->indexer, &daemon->workspace,
	                  daemon->uses_cache ? daemon->cache_path : NULL, report))
		return;
	if (report->notices.count) {
		error_format(&daemon->state_problem, PACK_ERROR_DAMAGED, "%s",
		             report->notices.at[0]);
		log_message(LOG_LEVEL_WARNING, "%s", report->notices.at[0]);
	}
	const struct catalog *catalog = indexer_catalog(daemon->indexer);
	set_snapshot(daemon, snapshot_create(catalog, &saved, &saved));
	daemon->holds_are_stale = catalog->config.init.count > 0;
	catch_up(daemon);
	daemon->announced = snapshot_retain(daemon->snapshot);
	relink_at_once(daemon);
	opening->opened = true;
}

bool daemon_open(struct daemon *daemon, pack_error *error)
{
	struct timespec now = { 0 };
	clock_gettime(CLOCK_REALTIME, &now);
	daemon->started_us = (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
	daemon->started_ms = clock_ms();
	snprintf(daemon->cache_path, sizeof daemon->cache_path, "%s/" CACHE_NAME,
	         daemon->workspace.cache_folder);
	if (!lanes_open(&daemon->lanes, error) ||
	    !(daemon->links = links_open(&daemon->workspace, error)))
		return false;
	daemon->views = view_publisher_create();
	struct opening opening = { daemon, { .arena = &daemon->scratch }, false };
	if (!daemon->views || !attempt(open_parts, &opening))
		error_format(error, PACK_ERROR_MEMORY, "packd ran out of memory while it started");
	else if (!opening.opened)
		error_format(error, opening.report.code, "%s", opening.report.message);
	arena_free(&daemon->scratch);
	daemon->cache_due_ms = clock_ms() + FIRST_CACHE_WRITE_MS;
	return opening.opened;
}

static void leave_links(void *context)
{
	struct daemon *daemon = context;
	settle_holds(daemon);
	if (daemon->links_are_stale)
		relink_at_once(daemon);
}

void daemon_leave_links(struct daemon *daemon)
{
	if (!daemon->links_path[0] || !claim_holds(&daemon->claim, &daemon->workspace))
		return;
	attempt(leave_links, daemon);
	arena_free(&daemon->scratch);
}

void daemon_close(struct daemon *daemon)
{
	lanes_close(&daemon->lanes);
	view_publisher_free(daemon->views);
	links_close(daemon->links);
	snapshot_release(daemon->announced);
	snapshot_release(daemon->snapshot);
	indexer_free(daemon->indexer);
}
