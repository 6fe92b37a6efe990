/* One call of a method, from its request to its reply. */
#ifndef SERVER_CALL_H
#define SERVER_CALL_H

#include "daemon/engine/change.h"

#define STOPPING_MESSAGE "packd is stopping; nothing was changed"

enum { CALL_FD_LIMIT = 2 };

struct call {
	struct daemon *daemon;
	struct connection *connection; /* NULL for packd's own; not for workers to use */
	uint64_t caller;               /* the connection's number */
	long caller_pid;
	const char *id; /* as JSON; NULL for a notification */
	void (*finish)(
		struct call *call); /* on the loop, once the method has run; frees the call */

	struct arena arena;
	struct request request;
	struct change change;
	struct buffer result;
	bool succeeded;
	int fds[CALL_FD_LIMIT]; /* to go with the reply */
	size_t fd_count;

	struct call *next; /* in its lane */
	atomic_bool cancelled;
	bool wants_progress;
	int64_t progress_due_ms;
	struct progress {
		char task[256];
		uint64_t done, total;
		bool is_new;
	} progress; /* under the lanes' lock */
};

/* NULL if out of memory. */
struct call *call_create(struct daemon *daemon, void (*finish)(struct call *call));
/* Gives the call the present snapshot. On the loop, just before it runs. */
void call_begin(struct call *call);
/* Runs the method, on whichever thread. */
void call_run(struct call *call);
/* Fails a call without allocating. */
void call_fail(struct call *call, int code, const char *lasting_message);
void call_free(struct call *call);

#endif
