/* A running packd. Only the loop thread touches it, but for what is marked as a lane's. */
#ifndef SERVER_DAEMON_H
#define SERVER_DAEMON_H

#include "daemon/engine/history.h"
#include "daemon/server/claim.h"
#include "daemon/server/lanes.h"

enum lifetime {
	LIFETIME_FOREGROUND, /* until it is told to stop */
	LIFETIME_LASTING,    /* until it has been idle for long */
	LIFETIME_TRANSIENT,  /* until its last client has gone */
	LIFETIME_FRESH       /* the same, and then its home is removed */
};

struct daemon {
	struct workspace workspace;
	enum lifetime lifetime;
	int64_t idle_limit_ms; /* 0 for none */
	bool uses_cache;
	struct claim claim;
	int64_t started_ms;
	uint64_t started_us; /* since 1970: it tells this packd's images from its forerunners' */

	struct indexer *indexer;
	const struct snapshot *snapshot;  /* what requests see */
	const struct snapshot *announced; /* what observers know */
	struct arena scratch;

	struct lanes lanes;
	struct store store;           /* LANE_CHANGE's */
	struct link_folder *links;    /* LANE_CHANGE's */
	struct view_publisher *views; /* LANE_VIEW's */

	bool holds_are_stale, links_are_stale;
	struct call *relinking;    /* NULL unless the links are being brought up to date */
	char links_path[PATH_MAX]; /* "" if no link folder is kept */
	pack_error links_problem, links_gaps, state_problem; /* code 0 if there is none */
	char cache_path[PATH_MAX];
	int64_t cache_due_ms;
	uint64_t cache_cleared_at; /* the catalog's serial then */

	int poller;
	struct connection *connections;
	size_t connection_count, subscription_count, input_bytes;
	uint64_t last_connection;
	bool connections_need_care; /* some have closed, or have requests waiting */
	bool stopping;
};

/* Reads the saved state and scans the roots. Call daemon_close() either way. */
bool daemon_open(struct daemon *daemon, pack_error *error);
void daemon_close(struct daemon *daemon);

/* Takes up every change on disk and of the holders, and tells the observers. False if memory ran
 * out; it is then tried again. */
bool daemon_refresh(struct daemon *daemon);
/* Takes up what a call on LANE_CHANGE has done. */
void daemon_adopt(struct daemon *daemon, const struct change *change);
/* For a packd that is ending, with its lanes closed: brings the links up to the last change, less
 * the holds of clients that have gone. It unpacks nothing. */
void daemon_leave_links(struct daemon *daemon);
/* Adds what is wrong with the settings or the state, which every answer should mention. */
void daemon_standing_notices(const struct daemon *daemon, struct arena *arena, text_list *notices);

bool daemon_write_cache(struct daemon *daemon, struct report *report);
/* Writes the index cache if it is in use and behind. */
void daemon_tend_cache(struct daemon *daemon);

#endif
