#include "daemon/server/call.h"

#include "daemon/server/connection.h"
#include "libpack/os/clock.h"

#include <stdio.h>
#include <stdlib.h>

enum { FIRST_PROGRESS_MS = 200, PROGRESS_EVERY_MS = 100 };

static pthread_mutex_t progress_lock = PTHREAD_MUTEX_INITIALIZER;

static bool note_progress(void *context, const char *task, uint64_t done, uint64_t total)
{
	struct call *call = context;
	if (!call->wants_progress || !*task)
		return !call->is_cancelled;
	const int64_t now = clock_ms();
	pthread_mutex_lock(&progress_lock);
	if (!call->progress_due_ms)
		call->progress_due_ms = now + FIRST_PROGRESS_MS;
	if (now >= call->progress_due_ms) {
		call->progress_due_ms = now + PROGRESS_EVERY_MS;
		call->progress = (struct progress){ .done = done, .total = total, .is_new = true };
		snprintf(call->progress.task, sizeof call->progress.task, "%s", task);
		loop_wake(&call->server->loop);
	}
	pthread_mutex_unlock(&progress_lock);
	return !call->is_cancelled;
}

bool call_take_progress(struct call *call, struct progress *progress)
{
	pthread_mutex_lock(&progress_lock);
	*progress = call->progress;
	call->progress.is_new = false;
	pthread_mutex_unlock(&progress_lock);
	return progress->is_new;
}

struct call *call_create(struct connection *connection)
{
	struct call *call = calloc(1, sizeof *call);
	if (!call)
		return NULL;
	call->server = connection->server;
	call->connection = connection;
	call->caller = connection->holder;
	call->wants_progress = connection->wants_progress;
	call->id = "null";
	call->request = (struct request){
		.arena = &call->arena,
		.report = { .arena = &call->arena, .progress = note_progress, .context = call },
		.engine = &call->server->engine,
		.workspace = &call->server->workspace,
		.result = &call->result,
		.call = call,
	};
	return call;
}

void call_begin(struct call *call)
{
	struct request *request = &call->request;
	snapshot_release(request->snapshot);
	request->snapshot = request->method->lane == LANE_AT_ONCE
	                            ? NULL
	                            : snapshot_retain(request->engine->snapshot);
	request->is_bisecting = request->engine->bisect.is_running;
	if (request->method->lane == LANE_CHANGE) {
		request->change = &call->change;
		engine_begin_change(request->engine, request->change, &request->report);
	}
}

static void run(void *context)
{
	struct call *call = context;
	if (!call->result.length)
		json_object(&call->result, NULL);
	buffer_check(&call->result);
	call->succeeded = call->request.method->run(&call->request);
	buffer_check(&call->result);
}

void call_run(struct call *call)
{
	const bool finished = attempt(run, call);
	call->request.committed |= call->change.after != NULL;
	if (finished)
		return;
	/* A change that was made is a success, even if there is no room to describe it. */
	if (call->request.committed) {
		call->result.failed = call->succeeded = true;
	} else {
		call_fail(call, PACK_ERROR_MEMORY, NO_MEMORY_MESSAGE);
		call->request.report.notices.count = 0;
	}
}

bool call_fail(struct call *call, int code, const char *message)
{
	call->succeeded = false;
	call->request.report.code = code;
	call->request.report.message = message;
	return true;
}

void call_free(struct call *call)
{
	arena_free(&call->arena);
	buffer_free(&call->result);
	snapshot_release(call->request.snapshot);
	while (call->fd_count)
		close_quietly(call->fds[--call->fd_count]);
	free(call);
}
