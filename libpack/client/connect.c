/* Connecting to packd. It may have to be started first, or may be starting or exiting right now. */
#include "libpack/client/client.h"
#include "libpack/client/start.h"
#include "libpack/common/protocol.h"
#include "libpack/os/clock.h"

#include <errno.h>

enum { CRASHES_TOLERATED = 3, CONNECT_TIMEOUT_MS = 60000 };

static enum call_outcome say_hello(const pack_client *client, struct channel *channel,
                                   struct packd_info *info, pack_error *error)
{
	struct buffer params = { 0 };
	json_object(&params, NULL);
	json_integer(&params, "protocol", PROTOCOL_VERSION);
	json_text(&params, "workspace", client->workspace.identity);
	if (client->progress)
		json_bool(&params, "progress", true);
	json_end_object(&params);
	struct rpc_reply reply;
	enum call_outcome outcome = CALL_FAILED;
	if (params.failed)
		error_memory(error);
	else
		outcome = channel_call(channel, "hello", params.data, &reply, error);
	buffer_free(&params);
	if (outcome != CALL_DONE)
		return outcome;
	cJSON *result = json_parse(reply.json, reply.length, error);
	if (!result)
		return CALL_FAILED;
	const uint64_t protocol = json_get_count(result, "protocol", 0);
	info->pid = (pid_t)json_get_count(result, "pid", 0);
	info->transient = cJSON_IsTrue(json_member(result, "transient"));
	cJSON_Delete(result);
	if (protocol == PROTOCOL_VERSION)
		return CALL_DONE;
	error_format(
		error, PACK_ERROR_VERSION,
		"the running packd speaks protocol %llu, and this program %d\n  try: packctl stop",
		(unsigned long long)protocol, PROTOCOL_VERSION);
	return CALL_REFUSED;
}

/* Opens the channel, unless packd has too many connections waiting. With `must_start`, packd is
 * started although one runs. */
static bool connect_or_start(const pack_client *client, struct channel *channel, bool may_start,
                             bool must_start, pack_error *error)
{
	struct packd_launch launch = { 0 };
	const struct workspace *workspace = &client->workspace;
	launch.fd = must_start ? -1 : workspace_connect(workspace);
	if (launch.fd < 0 && errno == ENOENT && (client->flags & PACK_NO_START))
		launch.fd = workspace_connect_former(workspace);
	if (launch.fd < 0 && !must_start && errno == EAGAIN)
		return true;
	if (launch.fd < 0) {
		if (!must_start && errno != ENOENT && errno != ECONNREFUSED)
			return error_errno(error, "cannot connect to %s", workspace->socket);
		if (!may_start)
			return error_set(error, PACK_ERROR_NOT_FOUND, "no packd runs for %s",
			                 workspace->identity);
		if (!launch_packd(client->program, workspace, client->flags, &launch, error))
			return false;
	}
	channel_open(channel, launch.fd);
	channel->starting = launch.child;
	return true;
}

bool client_open_channel(pack_client *client, struct channel *channel, bool may_start,
                         struct packd_info *info, pack_error *error)
{
	const int64_t deadline = clock_ms() + CONNECT_TIMEOUT_MS;
	pack_error last = { 0 };
	unsigned mismatches = 0;
	bool must_start = false;
	if (channel->stage != CHANNEL_NEW)
		return true;
	for (int crashes = 0; crashes < CRASHES_TOLERATED && clock_ms() < deadline;) {
		if (channel->fd < 0 &&
		    !connect_or_start(client, channel, may_start, must_start, error))
			return false;
		const pid_t child = channel->starting;
		channel->starting = 0;
		const enum call_outcome outcome =
			channel->fd < 0 ? CALL_UNSENT : say_hello(client, channel, info, &last);
		if (outcome == CALL_LATE) {
			channel->starting = child;
			return fail_timeout(error);
		}
		if (outcome == CALL_DONE) {
			if (child && info->transient)
				reap(atomic_exchange(&client->child, child), 0);
			else
				reap(child, channel->deadline);
			channel->stage = CHANNEL_GREETED;
			return true;
		}
		const bool went_away = outcome == CALL_LOST || outcome == CALL_UNSENT;
		const bool is_foreign =
			outcome == CALL_REFUSED && !child &&
			(last.code == PACK_ERROR_VERSION || last.code == PACK_ERROR_USAGE);
		/* This workspace may be the successor of the one that is served. A new packd knows.
		 */
		must_start =
			is_foreign && last.code == PACK_ERROR_USAGE && may_start && !mismatches++;
		if (!is_foreign || must_start)
			channel_close(channel);
		reap(child, channel->deadline);
		if (!went_away && !must_start && last.code != RPC_ALREADY_RUNNING)
			return error_set(error, last.code, "%s", last.message);
		if (!deadline_left_ms(channel->deadline))
			return fail_timeout(error);
		crashes += went_away && child;
		sleep_ms(1);
	}
	return error_set(error, PACK_ERROR_IO,
	                 "packd ended before it answered\n  try: reading %s/" LOG_FILE
	                 ", or running packd in a terminal",
	                 client->workspace.state_folder);
}
