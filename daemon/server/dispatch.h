/* Gets calls and the engine's tasks run. A call is parked until the engine has taken up what was on
 * disk when it came, then waits for room in its lane, and runs with the snapshot of that moment. */
#ifndef SERVER_DISPATCH_H
#define SERVER_DISPATCH_H

#include "daemon/engine/task.h"
#include "daemon/server/call.h"

struct dispatcher {
	struct workers workers;
	struct job_queue parked, waiting[LANE_COUNT];
	size_t running[LANE_COUNT];
	struct job tasks[TASK_COUNT];
};

void dispatch_open(struct server *server);
/* Cancels and waits for what is running, and fails the calls that have not started. */
void dispatch_close(struct server *server);

/* Takes a call whose params are bound. True if it is over already; otherwise rpc_finish() will be
 * called with it. */
bool dispatch_call(struct call *call);
/* Starts whatever can start now. */
void dispatch_advance(struct server *server);
/* Takes up what workers have finished, and passes their progress on. */
void dispatch_collect(struct server *server);

#endif
