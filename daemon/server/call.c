#include "daemon/server/call.h"

#include "daemon/server/daemon.h"

#include <stdlib.h>

struct call *call_create(struct daemon *daemon, void (*finish)(struct call *call))
{
	struct call *call = calloc(1, sizeof *call);
	if (!call)
		return NULL;
	call->daemon = daemon;
	call->finish = finish;
	call->request = (struct request){
		.arena = &call->arena,
		.report = { .arena = &call->arena,
		            .progress = lanes_note_progress,
		            .context = call },
		.workspace = &daemon->workspace,
		.result = &call->result,
		.call = call,
	};
	return call;
}

void call_begin(struct call *call)
{
	struct daemon *daemon = call->daemon;
	snapshot_release(call->request.snapshot);
	call->request.snapshot = snapshot_retain(daemon->snapshot);
	if (call->request.method->lane != LANE_CHANGE)
		return;
	call->change = (struct change){ .store = &daemon->store, .links = daemon->links };
	call->request.change = &call->change;
}

static void run(void *context)
{
	struct call *call = context;
	if (!call->result.length)
		json_object(&call->result, NULL);
	call->succeeded = call->request.method->run(&call->request);
	buffer_text(&call->result);
}

void call_run(struct call *call)
{
	if (attempt(run, call))
		return;
	/* A change that was made is a success, even if there is no room to describe it. */
	if (call->request.committed)
		call->result.failed = call->succeeded = true;
	else
		call_fail(call, PACK_ERROR_MEMORY, "packd ran out of memory; nothing was changed");
	call->request.report.notices.count = 0;
}

void call_fail(struct call *call, int code, const char *lasting_message)
{
	call->succeeded = false;
	call->request.report.code = code;
	call->request.report.message = lasting_message;
}

void call_free(struct call *call)
{
	arena_free(&call->arena);
	buffer_free(&call->result);
	snapshot_release(call->request.snapshot);
	snapshot_release(call->change.outcome);
	while (call->fd_count)
		close_quietly(call->fds[--call->fd_count]);
	free(call);
}
