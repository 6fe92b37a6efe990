/* The methods that concern a connection itself, and packd's life. */
#include "daemon/publish/links/links.h"
#include "daemon/server/methods/methods.h"
#include "daemon/server/observers.h"
#include "daemon/server/succession.h"
#include "daemon/support/log.h"
#include "libpack/common/protocol.h"

#include <unistd.h>

enum { SUBSCRIPTION_LIMIT = 100000, GLOB_LIMIT = 1024 };

static bool check_identity(struct request *request, const char *identity)
{
	struct arena *arena = request->arena;
	const char *own = request->workspace->identity;
	/* Ours may not be UTF-8, and theirs has been through JSON. */
	struct buffer *ours = arena_buffer(arena), *theirs = arena_buffer(arena);
	json_text(ours, NULL, own);
	json_text(theirs, NULL, identity);
	if (strcmp(buffer_text(ours), buffer_text(theirs)) == 0 ||
	    config_names_roots(arena, own, identity))
		return true;
	pack_error error;
	claim_refuse_other(request->workspace, own, identity, &error);
	return report_error(&request->report, &error);
}

static bool run_hello(struct request *request)
{
	const uint64_t protocol = param_count(request, "protocol", PROTOCOL_VERSION);
	const char *identity = param_text(request, "workspace");
	if (protocol != PROTOCOL_VERSION)
		return report_fail(&request->report, PACK_ERROR_VERSION,
		                   "the running packd " PACK_VERSION
		                   " speaks protocol %d, and this "
		                   "program %ju\n  try: packctl stop",
		                   PROTOCOL_VERSION, (uintmax_t)protocol);
	if (identity && !check_identity(request, identity))
		return false;
	request->call->connection->wants_progress = param_flag(request, "progress");
	json_integer(request->result, "protocol", PROTOCOL_VERSION);
	json_text(request->result, "version", PACK_VERSION);
	json_integer(request->result, "pid", getpid());
	json_bool(request->result, "transient", server_is_transient(request->call->server));
	return true;
}

static const struct param hello_params[] = {
	{ "protocol", PARAM_COUNT, false },
	{ "workspace", PARAM_TEXT, false },
	{ "progress", PARAM_FLAG, false },
	{ 0 },
};
const struct method method_hello = { "hello", LANE_AT_ONCE, hello_params, run_hello };

/* By its turn the holds have gone. A failure of the links is reported by packd's own next try. */
static bool update_links(struct request *request)
{
	links_publish(request->change->links, request->snapshot, &request->report);
	return true;
}

static bool run_bye(struct request *request)
{
	static const struct method sequel = { "bye", LANE_CHANGE, NULL, update_links };
	struct server *server = request->call->server;
	struct connection *leaving = request->call->connection;
	bool is_last = true;
	for (const struct connection *each = server->connections; each; each = each->next)
		is_last &= each == leaving || each->closed || each->hung_up || each->leaving;
	leaving->leaving = true;
	server->is_stopping |= is_last && server_is_transient(server);
	if (leaving->holder.is_added && !server->is_stopping)
		request->sequel = &sequel;
	engine_remove_holder(request->engine, &leaving->holder);
	json_bool(request->result, "ending", server->is_stopping);
	return true;
}

const struct method method_bye = { "bye", LANE_AT_ONCE, NULL, run_bye };

static bool run_stop(struct request *request)
{
	log_message(LOG_LEVEL_INFO, "stopping: told to by process %ld", request->call->caller.pid);
	request->call->server->is_stopping = true;
	return true;
}

const struct method method_stop = { "stop", LANE_AT_ONCE, NULL, run_stop };

static bool run_watch(struct request *request)
{
	const char *glob = param_given(request, "glob") ? param_text(request, "glob") : "*";
	if (strlen(glob) > GLOB_LIMIT)
		return report_fail(&request->report, PACK_ERROR_USAGE,
		                   "the pattern is past the limit of %d bytes", GLOB_LIMIT);
	if (request->call->server->subscription_count >= SUBSCRIPTION_LIMIT)
		return report_fail(&request->report, PACK_ERROR_REFUSED,
		                   "observers are past the limit of 100,000");
	const enum pending_replay pending = param_flag(request, "resync")    ? REPLAY_RESYNC
	                                    : param_flag(request, "initial") ? REPLAY_INITIAL
	                                                                     : REPLAY_NONE;
	const uint64_t number = observers_add(request->call->connection,
	                                      name_of(request->arena, glob).key, pending);
	if (!number)
		out_of_memory();
	json_integer(request->result, "watch", (int64_t)number);
	return true;
}

static const struct param watch_params[] = {
	{ "glob", PARAM_TEXT, false },
	{ "initial", PARAM_FLAG, false },
	{ "resync", PARAM_FLAG, false },
	{ 0 },
};
const struct method method_watch = { "watch", LANE_LOOP, watch_params, run_watch };

static bool run_unwatch(struct request *request)
{
	observers_remove(request->call->connection, param_count(request, "watch", 0));
	return true;
}

static const struct param unwatch_params[] = { { "watch", PARAM_COUNT, true }, { 0 } };
const struct method method_unwatch = { "unwatch", LANE_AT_ONCE, unwatch_params, run_unwatch };

static bool run_follow(struct request *request)
{
	followers_note_call(request->call->connection);
	return true;
}

const struct method method_follow = { "follow", LANE_ORDER, NULL, run_follow };
