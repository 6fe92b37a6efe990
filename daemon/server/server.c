/* When packd does what: its turns, its timers, its start and its end. */
#include "daemon/server/server.h"

#include "daemon/server/listener.h"
#include "daemon/server/observers.h"
#include "daemon/server/profiles.h"
#include "daemon/server/rpc.h"
#include "daemon/support/log.h"
#include "libpack/os/clock.h"

enum {
	/* A save is often several writes: it is scanned once the disk has been quiet for QUIET_MS,
	 * or after LONGEST_DELAY_MS. */
	QUIET_MS = 3,
	LONGEST_DELAY_MS = 100,
	BUSY_TICK_MS = 250,
	IDLE_TICK_MS = 2000,
	FIRST_VIEW_WAIT_MS = 5000,
	FIRST_CACHE_WRITE_MS = 1000,
	CACHE_WRITE_EVERY_MS = 60000
};

static void stop_because(struct server *server, const char *why)
{
	log_message(LOG_LEVEL_INFO, "stopping: %s", why);
	server->is_stopping = true;
}

/* ---- Changes on disk ---- */

/* Whether anyone has to learn of changes on disk before the next request. */
static bool follows_disk(const struct server *server)
{
	return server->subscription_count || server->followers.count ||
	       engine_follows_disk(&server->engine);
}

static void take_disk_events(void *context, unsigned events)
{
	struct server *server = context;
	bool scan_is_due;
	(void)events;
	if (!indexer_take_events(server->engine.indexer, &scan_is_due)) {
		engine_refresh(&server->engine); /* its scan will take them */
	} else if (scan_is_due && follows_disk(server)) {
		const int64_t now = clock_ms();
		if (!server->scan_due_ms)
			server->scan_latest_ms = now + LONGEST_DELAY_MS;
		server->scan_due_ms = now + QUIET_MS < server->scan_latest_ms
		                              ? now + QUIET_MS
		                              : server->scan_latest_ms;
	}
}

/* ---- Time ---- */

static void tick(struct server *server, int64_t now)
{
	if (!claim_holds(&server->claim, &server->workspace)) {
		stop_because(server, "the state folder has been removed");
		return;
	}
	server->is_stopping |= !listener_repair(server);
	log_rotate();
	connections_check_processes(server);
	if (follows_disk(server) && !server->scan_due_ms)
		engine_poll(&server->engine);
	if (server->ready_ms && now - server->ready_ms >= FIRST_VIEW_WAIT_MS)
		engine_expect_no_view(&server->engine);
	if (now >= server->cache_due_ms && engine_tend_cache(&server->engine))
		server->cache_due_ms = now + CACHE_WRITE_EVERY_MS;
	if (server->idle_limit_ms && !server->connection_count && !server->engine.links_path[0] &&
	    now - server->busy_at_ms >= server->idle_limit_ms)
		stop_because(server, "idle");
}

static void keep_time(struct server *server, bool has_had_clients)
{
	const int64_t now = clock_ms();
	if (has_had_clients)
		server->busy_at_ms = now;
	if (server->scan_due_ms && now >= server->scan_due_ms) {
		server->scan_due_ms = 0;
		engine_refresh(&server->engine);
	}
	if (now >= server->tick_due_ms) {
		tick(server, now);
		server->tick_due_ms = now + IDLE_TICK_MS;
	}
	if ((follows_disk(server) || !server->listener.wanted || server->followers.held.first) &&
	    server->tick_due_ms > now + BUSY_TICK_MS)
		server->tick_due_ms = now + BUSY_TICK_MS;
}

static int timeout_ms(const struct server *server)
{
	const int64_t due = server->scan_due_ms && server->scan_due_ms < server->tick_due_ms
	                            ? server->scan_due_ms
	                            : server->tick_due_ms;
	const int64_t left = server->connections_need_care ? 0 : due - clock_ms();
	return left > 0 ? (int)left : 0;
}

/* ---- Turns ---- */

static void take_finished_work(struct server *server)
{
	const bool had_snapshot = server->engine.snapshot != NULL;
	dispatch_collect(server);
	if (had_snapshot || !server->engine.snapshot)
		return;
	const struct catalog *catalog = server->engine.snapshot->catalog;
	server->ready_ms = clock_ms();
	log_message(LOG_LEVEL_INFO,
	            "packd " PACK_VERSION " serves %s at %s: %zu packs, %zu invalid",
	            server->workspace.identity, server->workspace.socket,
	            catalog->packs.count - catalog->invalid_count, catalog->invalid_count);
}

static bool turn(struct server *server, pack_error *error)
{
	dispatch_advance(server);
	server->disk.wanted = server->engine.tasks[TASK_SCAN].is_running ? 0 : LOOP_READ;
	if (!loop_turn(&server->loop, timeout_ms(server), error))
		return false;
	if (loop_was_signalled())
		stop_because(server, "told to by a signal");
	if (server->loop.was_woken)
		take_finished_work(server);
	keep_time(server, server->connection_count > 0);
	if (server->connections_need_care)
		connections_tend(server);
	return true;
}

static void finish(struct server *server)
{
	server->is_stopping = true;
	claim_stop_listening(&server->claim, &server->workspace);
	dispatch_close(server);
	if (claim_holds(&server->claim, &server->workspace))
		engine_finish(&server->engine);
	for (struct connection *each; (each = server->connections);) {
		/* What a batch has done must be told, even if the rest of it can only fail. */
		while (each->batch.requests)
			rpc_continue_batch(each);
		rpc_end_notification(each, rpc_begin_notification(each, "stopping"));
		connection_flush(each);
		server->connections = each->next;
		connection_free(each);
	}
}

bool server_is_transient(const struct server *server)
{
	return server->lifetime >= LIFETIME_TRANSIENT ||
	       (server->lifetime == LIFETIME_LASTING && !server->engine.links_path[0] &&
	        profile_is_unsaved(&server->workspace));
}

bool server_run(struct server *server, int starter, pack_error *error)
{
	bool ok = true;
	if (starter >= 0)
		listener_admit(server, starter);
	while (ok && !server->is_stopping &&
	       (server->connection_count || !server_is_transient(server)))
		ok = turn(server, error);
	finish(server);
	return ok;
}

bool server_open(struct server *server, pack_error *error)
{
	const int64_t now = clock_ms();
	server->started_ms = server->busy_at_ms = now;
	server->tick_due_ms = now + BUSY_TICK_MS;
	server->cache_due_ms = now + FIRST_CACHE_WRITE_MS;
	dispatch_open(server);
	if (!engine_open(&server->engine, &server->workspace, server->uses_cache, error))
		return false;
	server->disk = (struct loop_source){ .fd = indexer_fd(server->engine.indexer),
		                             .handle = take_disk_events,
		                             .context = server };
	return (loop_add(&server->loop, &server->disk) && listener_open(server)) ||
	       error_memory(error);
}

void server_close(struct server *server)
{
	snapshot_release(server->announced);
	engine_close(&server->engine);
	loop_close(&server->loop);
}
