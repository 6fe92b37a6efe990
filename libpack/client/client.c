/* Creating, reconnecting and closing a client. */
#include "libpack/client/client.h"

#include "libpack/client/events.h"
#include "libpack/client/holds.h"
#include "libpack/client/start.h"
#include "libpack/common/io.h"
#include "libpack/common/protocol.h"
#include "libpack/common/sized.h"
#include "libpack/os/process.h"
#include "libpack/os/socket.h"
#include "libpack/view/inflated.h"
#include "libpack/view/stale.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { EXIT_WAIT_MS = 2000 };

static void forward_progress(void *context, const char *line, size_t length)
{
	const pack_client *client = context;
	cJSON *notification = client->progress ? json_parse(line, length, NULL) : NULL;
	const cJSON *params = json_member(notification, "params");
	const char *task = json_get_text(params, "task");
	if (task && client->progress)
		client->progress(client->context, task, json_get_count(params, "done", 0),
		                 json_get_count(params, "total", 0));
	cJSON_Delete(notification);
}

bool client_is_ours(const pack_client *client, pack_error *error)
{
	return client->process == getpid() ||
	       error_set(error, PACK_ERROR_USAGE,
	                 "this client was made before a fork(), and belongs to the parent\n"
	                 "  try: pack_close() and pack_connect() in the child");
}

bool client_lock(pack_client *client, int64_t deadline, pack_error *error)
{
	if (!client_is_ours(client, error) || !lock_before(&client->lock, deadline, error))
		return false;
	client->calls.deadline = deadline;
	return true;
}

/* A hold or a release that timed out has been carried out after all. */
static void take_late_result(void *context, const char *method, const struct rpc_reply *reply)
{
	holds_follow(context, method, reply, NULL);
}

bool client_connect(pack_client *client, bool may_start, pack_error *error)
{
	if (channel_is_ready(&client->calls))
		return true;
	pack_error cause = { 0 };
	if (client->calls.fd < 0) {
		client->mismatch.code = PACK_OK;
		client->packd = (struct packd_info){ 0 };
		client->holds_restored = 0;
	}
	const bool greeted =
		client_open_channel(client, &client->calls, may_start, &client->packd, &cause);
	if (greeted && events_watch_calls(client, &cause) && holds_restore(client, &cause)) {
		client->calls.stage = CHANNEL_READY;
		return true;
	}
	if (cause.code == PACK_ERROR_TIMEOUT) {
		events_wake(client);
		return fail_timeout(error);
	}
	/* A PACK_NO_START client may want to send "stop", which any packd takes. */
	if (!greeted && client->calls.fd >= 0 && (client->flags & PACK_NO_START)) {
		struct os_peer peer;
		client->packd.pid = os_socket_peer(client->calls.fd, &peer) ? peer.pid : 0;
		client->mismatch = cause;
		client->calls.stage = CHANNEL_READY;
		return true;
	}
	channel_close(&client->calls);
	return error_copy(error, &cause);
}

/* Waits until a packd that is stopping has closed the connection and exited. False if the deadline
 * comes before the first. */
static bool wait_for_packd_exit(pack_client *client)
{
	struct channel *calls = &client->calls;
	if (channel_drain(calls, true))
		return false;
	const int left = deadline_left_ms(calls->deadline);
	if (client->packd.pid > 0 && client->packd.pid == client->child)
		reap(atomic_exchange(&client->child, 0), calls->deadline);
	else if (client->packd.pid > 0)
		os_await_exit(client->packd.pid,
		              left >= 0 && left < EXIT_WAIT_MS ? left : EXIT_WAIT_MS);
	return true;
}

enum call_outcome client_call(pack_client *client, const char *method, const char *params,
                              struct rpc_reply *reply, pack_error *error)
{
	const bool is_stop = strcmp(method, "stop") == 0;
	enum call_outcome outcome = CALL_UNSENT;
	*reply = (struct rpc_reply){ 0 };
	for (int tries = 0; tries < 2 && outcome == CALL_UNSENT; tries++) {
		if (!client_connect(client, true, error))
			return CALL_FAILED;
		if (client->mismatch.code && !is_stop) {
			error_copy(error, &client->mismatch);
			return CALL_FAILED;
		}
		if (!is_stop && !events_are_observed(client) &&
		    !holds_check_none_lost(client, error))
			return CALL_FAILED;
		outcome = channel_call(&client->calls, method, params, reply, error);
		if (is_stop && outcome == CALL_UNSENT && client->calls.stop_announced)
			outcome = CALL_DONE; /* another client was first */
	}
	if (outcome == CALL_LOST)
		error_format(
			error, PACK_ERROR_IO,
			"packd went away before it answered; a change is wholly made or not at "
			"all\n  try: packctl status, or reading %s/" LOG_FILE,
			client->workspace.state_folder);
	if (outcome == CALL_DONE && is_stop) {
		*reply = (struct rpc_reply){ "{}", 2 };
		if (!wait_for_packd_exit(client)) {
			error_format(error, PACK_ERROR_TIMEOUT,
			             "packd is stopping, but has not ended within the timeout");
			outcome = CALL_LATE;
		}
	}
	if (client->calls.fd < 0)
		events_wake(client);
	return outcome;
}

static bool make_temporary_home(char home[PATH_MAX], pack_error *error)
{
	const char *folder = os_temporary_folder();
	snprintf(home, PATH_MAX, "%s/packd-XXXXXX", folder);
	return mkdtemp(home) || error_errno(error, "cannot make a temporary folder in %s", folder);
}

/* A root that was given explicitly and has never existed is probably a typo. */
static bool check_roots(const struct workspace *workspace, pack_error *error)
{
	char known[PATH_MAX];
	for (size_t i = 0; i < workspace->root_count; i++)
		if (access(workspace->roots[i], F_OK) == 0)
			return true;
	if (!workspace->root_count ||
	    (workspace_file(workspace, WORKSPACE_FILE, known) && access(known, F_OK) == 0))
		return true;
	return error_set(error, PACK_ERROR_USAGE,
	                 "the root %s does not exist\n  try: correcting its name, or creating it",
	                 workspace->roots[0]);
}

static bool find_workspace(pack_client *client, pack_options options, pack_error *error)
{
	char home[PATH_MAX];
	if (client->flags & PACK_FRESH) {
		if (!make_temporary_home(home, error))
			return false;
		options.home = home;
	}
	if (workspace_find(&client->workspace, &options, error))
		return !options.roots || check_roots(&client->workspace, error);
	if (client->flags & PACK_FRESH)
		rmdir(home);
	return false;
}

static bool set_up(pack_client *client, const pack_options *options, pack_error *error)
{
	const char *no_daemon = getenv("PACK_NO_DAEMON");
	if (no_daemon && *no_daemon && strcmp(no_daemon, "0") != 0)
		client->flags |= PACK_NO_DAEMON;
	client->stale_log = stale_log_create();
	if (!client->stale_log || (options->daemon && !(client->program = strdup(options->daemon))))
		return error_memory(error);
	if (!events_create(client, error) || !find_workspace(client, *options, error))
		return false;
	client->inflated = inflated_cache_create(client->workspace.cache_folder);
	return (client->inflated || error_memory(error)) && client_connect(client, true, error) &&
	       client_hold_init(client, options->init, error);
}

/* Closing the socket would also release the holds and stop a transient packd, but perhaps only
 * after pack_close() has returned. */
static void say_bye(pack_client *client)
{
	if (!channel_is_ready(&client->calls) ||
	    (!client->packd.transient && !cJSON_GetArraySize(client->holds)))
		return;
	cJSON *result;
	channel_call_json(&client->calls, "bye", &(struct buffer){ 0 }, &result, NULL);
	if (cJSON_IsTrue(json_member(result, "ending")))
		wait_for_packd_exit(client);
	cJSON_Delete(result);
}

static void close_client(pack_client *client)
{
	const bool is_ours = client_is_ours(client, NULL);
	events_free(client);
	channel_close(&client->changes.channel);
	if (is_ours)
		say_bye(client);
	reap(client->child, 0);
	const bool packd_is_gone = is_ours && client->calls.fd < 0;
	channel_close(&client->calls);
	/* packd removes a temporary home itself, unless it crashed or never started. */
	if (packd_is_gone && (client->flags & PACK_FRESH) && client->workspace.home)
		remove_tree(AT_FDCWD, client->workspace.home);
	pack_view_release(client->view);
	inflated_cache_release(client->inflated);
	stale_log_release(client->stale_log);
	cJSON_Delete(client->holds);
	cJSON_Delete(client->lost_holds);
	workspace_free(&client->workspace);
	pthread_mutex_destroy(&client->changes.lock);
	pthread_mutex_destroy(&client->lock);
	free(client->program);
	free(client);
}

pack_client *pack_connect(const pack_options *options, pack_error *error)
{
	pack_options own = { 0 };
	if (options && !copy_sized(&own, sizeof own, options, sizeof options->size)) {
		error_format(error, PACK_ERROR_USAGE,
		             "set pack_options.size to sizeof(pack_options)");
		return NULL;
	}
	pack_client *client = checked_calloc(1, sizeof *client, error);
	if (!client)
		return NULL;
	*client = (pack_client){
		.process = getpid(),
		.flags = own.flags,
		.timeout_ms = own.timeout_ms,
		.progress = own.progress,
		.context = own.context,
		.changes = { .lock = PTHREAD_MUTEX_INITIALIZER, .channel.fd = -1 },
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.calls = { .fd = -1,
		           .deadline = deadline_after(own.timeout_ms),
		           .notify = forward_progress,
		           .late = take_late_result,
		           .context = client },
	};
	if (set_up(client, &own, error))
		return client;
	close_client(client);
	return NULL;
}

void pack_close(pack_client *client)
{
	if (!client)
		return;
	client->calls.deadline = deadline_after(client->timeout_ms);
	close_client(client);
}
