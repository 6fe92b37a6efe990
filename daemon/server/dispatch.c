#include "daemon/server/dispatch.h"

#include "daemon/server/observers.h"
#include "daemon/server/rpc.h"

/* How many calls of a lane run at once on workers. The others run on the loop. */
static const size_t lane_width[LANE_COUNT] = {
	[LANE_QUERY] = 4, [LANE_SOLVE] = 1, [LANE_JOB] = 4, [LANE_CHANGE] = 1, [LANE_VIEW] = 1,
};

/* ---- On workers ---- */

static void run_call(void *call)
{
	call_run(call);
}

static void finish_call(void *context)
{
	struct call *call = context;
	struct server *server = call->server;
	server->dispatcher.running[call->request.method->lane]--;
	if (call->request.change) {
		engine_end_change(&server->engine, &call->change);
		observers_announce(server);
	}
	if (!followers_hold(call))
		rpc_finish(call);
}

static bool has_room(const struct server *server, enum lane lane)
{
	return server->dispatcher.running[lane] < lane_width[lane] &&
	       (lane != LANE_CHANGE || engine_can_change(&server->engine));
}

static void start_calls(struct server *server)
{
	struct dispatcher *dispatcher = &server->dispatcher;
	for (enum lane lane = 0; lane < LANE_COUNT; lane++) {
		while (dispatcher->waiting[lane].first && has_room(server, lane)) {
			struct job *job = job_queue_pop(&dispatcher->waiting[lane]);
			dispatcher->running[lane]++;
			call_begin(job->context);
			workers_start(&dispatcher->workers, job);
		}
	}
}

static void run_task(void *task)
{
	task_run(task);
}

static void finish_task(void *task)
{
	task_finish(task);
}

static void start_tasks(struct server *server)
{
	struct dispatcher *dispatcher = &server->dispatcher;
	const bool changes_wait =
		dispatcher->waiting[LANE_CHANGE].first && engine_can_change(&server->engine);
	for (struct task *task; (task = engine_next_task(&server->engine, changes_wait));) {
		struct job *job = &dispatcher->tasks[task->kind];
		*job = (struct job){ run_task, finish_task, task, NULL };
		workers_start(&dispatcher->workers, job);
	}
}

/* ---- From a request to its lane ---- */

static enum refresh_outcome freshness_of(const struct call *call)
{
	const enum lane lane = call->request.method->lane;
	return engine_freshness(&call->server->engine, call->ticket,
	                        lane == LANE_ORDER ? FRESH_ORDER : FRESH_CATALOG);
}

/* Returns whether the call is over. */
static bool proceed(struct call *call)
{
	struct server *server = call->server;
	const enum lane lane = call->request.method->lane;
	const enum refresh_outcome freshness = freshness_of(call);
	if (freshness == REFRESH_PENDING) {
		job_queue_push(&server->dispatcher.parked, &call->job);
		return false;
	}
	if (freshness == REFRESH_OUT_OF_MEMORY)
		return call_fail(call, PACK_ERROR_MEMORY, NO_MEMORY_MESSAGE);
	if (lane == LANE_CHANGE && !claim_holds(&server->claim, &server->workspace)) {
		server->is_stopping = true;
		return call_fail(call, PACK_ERROR_IO,
		                 "packd's state folder has been removed, so it stops\n"
		                 "  try: the same again");
	}
	if (lane_width[lane]) {
		job_queue_push(&server->dispatcher.waiting[lane], &call->job);
		return false;
	}
	observers_announce(server);
	call_begin(call);
	call_run(call);
	if (!call->succeeded || !call->request.sequel)
		return !followers_hold(call);
	call->request.method = call->request.sequel;
	call->request.sequel = NULL;
	return dispatch_call(call);
}

bool dispatch_call(struct call *call)
{
	const bool waits = call->request.method->lane != LANE_AT_ONCE;
	call->job = (struct job){ run_call, finish_call, call, NULL };
	call->ticket = waits ? engine_refresh(&call->server->engine) : 0;
	return proceed(call);
}

static void resume_parked(struct server *server)
{
	struct job_queue parked = server->dispatcher.parked;
	server->dispatcher.parked.first = NULL;
	for (struct job *job; (job = job_queue_pop(&parked));)
		if (proceed(job->context))
			rpc_finish(job->context);
}

void dispatch_advance(struct server *server)
{
	observers_announce(server);
	resume_parked(server);
	start_tasks(server);
	start_calls(server);
	followers_advance(server);
}

void dispatch_collect(struct server *server)
{
	workers_collect(&server->dispatcher.workers);
	for (struct connection *each = server->connections; each; each = each->next)
		rpc_send_progress(each);
}

/* ---- Starting and ending ---- */

void dispatch_open(struct server *server)
{
	workers_open(&server->dispatcher.workers, &server->loop);
	followers_open(server);
}

static void fail_all(struct job_queue *calls)
{
	for (struct job *job; (job = job_queue_pop(calls));) {
		call_fail(job->context, PACK_ERROR_IO, STOPPING_MESSAGE);
		rpc_finish(job->context);
	}
}

void dispatch_close(struct server *server)
{
	struct dispatcher *dispatcher = &server->dispatcher;
	server->engine.is_stopping = true;
	for (struct connection *each = server->connections; each; each = each->next)
		if (each->call)
			each->call->is_cancelled = true;
	workers_close(&dispatcher->workers);
	followers_close(server);
	fail_all(&dispatcher->parked);
	for (enum lane lane = 0; lane < LANE_COUNT; lane++)
		fail_all(&dispatcher->waiting[lane]);
}
