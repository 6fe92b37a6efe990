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
	cJSON *result;
	const enum call_outcome outcome =
		channel_call_json(channel, "hello", &params, &result, error);
	if (outcome != CALL_DONE)
		return outcome;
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

static bool start(const pack_client *client, struct channel *channel, pack_error *error)
{
	pid_t child;
	const int fd =
		launch_packd(client->program, &client->workspace, client->flags, &child, error);
	if (fd < 0)
		return false;
	channel_open(channel, fd);
	channel->starting = child;
	return true;
}

/* If packd has too many connections waiting, the channel stays closed, and that is no failure. */
static bool connect_or_start(const pack_client *client, struct channel *channel, bool may_start,
                             pack_error *error)
{
	const struct workspace *workspace = &client->workspace;
	int fd = workspace_connect(workspace);
	if (fd < 0 && errno == ENOENT && (client->flags & PACK_NO_START))
		fd = workspace_connect_former(workspace);
	if (fd >= 0)
		channel_open(channel, fd);
	if (fd >= 0 || errno == EAGAIN)
		return true;
	if (errno != ENOENT && errno != ECONNREFUSED)
		return error_errno(error, "cannot connect to %s", workspace->socket);
	if (!may_start)
		return error_set(error, PACK_ERROR_NOT_FOUND, "no packd runs for %s",
		                 workspace->identity);
	return start(client, channel, error);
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
	may_start = may_start && !(client->flags & PACK_NO_START);
	for (int crashes = 0; crashes < CRASHES_TOLERATED && clock_ms() < deadline;) {
		if (channel->fd < 0 &&
		    !(must_start ? start(client, channel, error)
		                 : connect_or_start(client, channel, may_start, error)))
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
		/* The packd that runs serves another workspace. Only a new one can tell whether
		 * ours is the successor of that, so one is started, once. */
		must_start =
			is_foreign && last.code == PACK_ERROR_USAGE && may_start && !mismatches++;
		if (!is_foreign || must_start)
			channel_close(channel);
		reap(child, channel->deadline);
		if (!went_away && !must_start && last.code != RPC_ALREADY_RUNNING)
			return error_copy(error, &last);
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
