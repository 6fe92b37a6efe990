/* A running packd: an engine, and the clients that it serves. For the loop's thread only. */
#ifndef SERVER_SERVER_H
#define SERVER_SERVER_H

#include "daemon/engine/engine.h"
#include "daemon/server/claim.h"
#include "daemon/server/dispatch.h"
#include "daemon/server/followers.h"

enum lifetime {
	LIFETIME_FOREGROUND, /* until it is told to stop */
	LIFETIME_LASTING,    /* until it has been idle for long */
	LIFETIME_TRANSIENT,  /* until its last client has gone */
	LIFETIME_FRESH       /* the same, and then its home is removed */
};

/* Start with SERVER_INITIAL, and fill in the first group. */
struct server {
	const struct method *const *methods; /* ends with NULL */
	struct workspace workspace;
	struct claim claim;
	struct loop loop;
	enum lifetime lifetime;
	int64_t idle_limit_ms; /* 0 for none */
	bool uses_cache;

	struct engine engine;
	struct dispatcher dispatcher;
	struct followers followers;
	struct loop_source listener, disk;
	int64_t started_ms, tick_due_ms, cache_due_ms, busy_at_ms;
	int64_t ready_ms;                    /* when the first snapshot came; 0 until then */
	int64_t scan_due_ms, scan_latest_ms; /* 0 unless changes on disk wait for their scan */
	bool is_stopping;

	struct connection *connections;
	size_t connection_count, connection_limit, subscription_count, input_bytes;
	uint64_t last_connection;
	bool connections_need_care;       /* some have closed, or have requests waiting */
	const struct snapshot *announced; /* what observers know */
};

#define SERVER_INITIAL                                                                            \
	{                                                                                         \
		.claim = { .lock = -1, .listener = -1 }, .uses_cache = true, .loop = LOOP_INITIAL \
	}

/* Whether it ends with its last client. */
bool server_is_transient(const struct server *server);
/* Call server_close() either way. */
bool server_open(struct server *server, pack_error *error);
/* Serves until packd is to stop, and then finishes what is under way. Takes over `starter`, the
 * first connection, unless that is -1. */
bool server_run(struct server *server, int starter, pack_error *error);
void server_close(struct server *server);

#endif
