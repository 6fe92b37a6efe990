/* One call of a method, from its request to its reply. */
#ifndef SERVER_CALL_H
#define SERVER_CALL_H

#include "daemon/server/request.h"
#include "daemon/server/workers.h"

#define STOPPING_MESSAGE "packd is stopping; nothing was changed"
#define NO_MEMORY_MESSAGE "packd ran out of memory; nothing was changed"

enum { CALL_FD_LIMIT = 3 };

struct progress {
	char task[256];
	uint64_t done, total;
	bool is_new;
};

struct call {
	struct server *server;
	struct connection *connection; /* like `server`, not for workers to use */
	struct holder caller;
	const char *id; /* as JSON; NULL for a notification */
	struct job job;
	uint64_t ticket; /* of the refresh that it waits for */
	/* While its reply is held for followers. */
	uint64_t awaited_change;
	int64_t held_until_ms;

	struct arena arena;
	struct request request;
	struct change change;
	struct buffer result;
	bool succeeded;
	int fds[CALL_FD_LIMIT]; /* to go with the reply */
	size_t fd_count;

	atomic_bool is_cancelled;
	bool wants_progress;
	int64_t progress_due_ms;
	struct progress progress;
};

/* NULL if out of memory. */
struct call *call_create(struct connection *connection);
/* Gives the call the current snapshot. On the loop, just before it runs. */
void call_begin(struct call *call);
/* Runs the method, on whichever thread. */
void call_run(struct call *call);
/* Fails a call without allocating, so the message has to outlast it. Returns true: it is over. */
bool call_fail(struct call *call, int code, const char *message);
/* False if the call has made no progress since the last time. */
bool call_take_progress(struct call *call, struct progress *progress);
void call_free(struct call *call);

#endif
