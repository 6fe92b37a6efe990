#include "daemon/server/rpc.h"

#include "daemon/engine/status.h"
#include "daemon/server/params.h"
#include "daemon/support/log.h"
#include "daemon/support/suggest.h"
#include "libpack/common/protocol.h"

#include <stdlib.h>

enum { BATCH_REPLY_LIMIT = 64 << 20, BATCH_LIMIT = 10000 };

/* ---- Replies. libpack counts on the order of their members. ---- */

static void begin_reply(struct buffer *out, const char *id)
{
	json_object(out, NULL);
	buffer_add_text(out, "\"jsonrpc\":\"2.0\"");
	json_raw(out, "id", id);
}

static void write_error(struct buffer *out, const char *id, int code, const char *message,
                        const text_list *notices)
{
	begin_reply(out, id);
	json_object(out, "error");
	json_integer(out, "code", code);
	json_text(out, "message", message);
	if (notices && notices->count) {
		json_object(out, "data");
		json_texts(out, "notices", notices->at, notices->count);
		json_end_object(out);
	}
	buffer_add_text(out, "}}");
}

static void write_reply(struct buffer *out, const struct call *call, bool whole)
{
	const struct report *report = &call->request.report;
	if (!call->succeeded) {
		write_error(out, call->id, report->code, report->message,
		            whole ? &report->notices : NULL);
	} else if (!whole && !call->request.committed) {
		write_error(out, call->id, PACK_ERROR_MEMORY,
		            "packd ran out of memory for its answer", NULL);
	} else {
		begin_reply(out, call->id);
		json_raw(out, "result", whole && !call->result.failed ? call->result.data : "{");
		if (whole && report->notices.count)
			json_texts(out, "notices", report->notices.at, report->notices.count);
		buffer_add_text(out, "}}");
	}
}

/* A client that cannot be answered must not be left waiting. */
static void end_line(struct connection *connection, size_t start)
{
	buffer_add(&connection->out, "\n", 1);
	if (!connection->out.failed)
		return;
	buffer_truncate(&connection->out, start);
	connection_hang_up(connection);
}

void rpc_write_refusal(struct buffer *out, int code, const char *message)
{
	write_error(out, "null", code, message, NULL);
	buffer_add(out, "\n", 1);
}

void rpc_refuse(struct connection *connection, int code, const char *message)
{
	const size_t start = connection->out.length;
	write_error(&connection->out, "null", code, message, NULL);
	end_line(connection, start);
}

size_t rpc_begin_notification(struct connection *connection, const char *method)
{
	const size_t start = connection->out.length;
	buffer_add_text(&connection->out, "{\"jsonrpc\":\"2.0\"");
	json_text(&connection->out, "method", method);
	json_object(&connection->out, "params");
	return start;
}

bool rpc_end_notification(struct connection *connection, size_t start)
{
	buffer_add_text(&connection->out, "}}\n");
	if (!connection->out.failed)
		return true;
	buffer_truncate(&connection->out, start);
	return false;
}

void rpc_send_progress(struct connection *connection)
{
	struct progress progress;
	if (!connection->wants_progress || !connection->call || connection_unsent(connection) ||
	    !call_take_progress(connection->call, &progress))
		return;
	const size_t start = rpc_begin_notification(connection, "progress");
	json_text(&connection->out, "task", progress.task);
	json_integer(&connection->out, "done", (int64_t)progress.done);
	json_integer(&connection->out, "total", (int64_t)progress.total);
	rpc_end_notification(connection, start);
	connection_schedule(connection);
}

static void add_engine_notices(void *context)
{
	struct call *call = context;
	if (call->request.method && !call->request.omits_notices)
		engine_add_notices(call->request.engine, &call->arena,
		                   &call->request.report.notices);
	/* What was not found may only be left out of this step. */
	const bool is_absent =
		!call->succeeded && call->request.report.code == PACK_ERROR_NOT_FOUND;
	const char *bisect = call->request.method && (call->request.gives_order || is_absent)
	                             ? engine_bisect_text(call->request.engine, &call->arena)
	                             : NULL;
	if (bisect)
		report_notice(&call->request.report, "a bisect is %s", bisect);
}

static void reply(struct call *call)
{
	struct connection *connection = call->connection;
	struct buffer *out =
		connection->batch.requests ? &connection->batch.replies : &connection->out;
	const size_t start = out->length;
	if (out->failed)
		return;
	attempt(add_engine_notices, call);
	write_reply(out, call, true);
	if (out->failed) {
		buffer_truncate(out, start);
		write_reply(out, call, false);
	}
	if (out == &connection->out)
		end_line(connection, start);
	memcpy(connection->fds, call->fds, sizeof call->fds);
	connection->fd_count = call->fd_count;
	call->fd_count = 0;
}

void rpc_finish(struct call *call)
{
	struct connection *connection = call->connection;
	const struct report *report = &call->request.report;
	if (!call->succeeded &&
	    (report->code == PACK_ERROR_IO || report->code == PACK_ERROR_MEMORY))
		log_message(LOG_LEVEL_WARNING, "%s", report->message);
	if (call->id)
		reply(call);
	if (connection->call == call) {
		connection->call = NULL;
		/* Freeing can wait until the client has its answer, unless it removes a job's
		 * temporary files. Then the connection's next turn sends the answer. */
		if (!call->request.method || call->request.method->lane != LANE_JOB)
			connection_flush(connection);
		connection_schedule(connection);
	}
	call_free(call);
}

/* ---- Requests ---- */

/* NULL for an id that cannot be sent back as it came. */
static const char *id_text(struct arena *arena, const cJSON *id)
{
	if (cJSON_IsNull(id))
		return "null";
	if (cJSON_IsString(id)) {
		struct buffer *text = arena_buffer(arena);
		json_text(text, NULL, id->valuestring);
		return buffer_text(text);
	}
	const double number = id->valuedouble;
	if (!cJSON_IsNumber(id) || !(number > -0x1p53 && number < 0x1p53))
		return NULL;
	if ((double)(int64_t)number == number) {
		struct buffer *text = arena_buffer(arena);
		json_integer(text, NULL, (int64_t)number);
		return buffer_text(text);
	}
	const char *shorter = arena_printf(arena, "%.15g", number);
	return strtod(shorter, NULL) == number ? shorter : arena_printf(arena, "%.17g", number);
}

static bool find_method(struct call *call, const char *name)
{
	for (const struct method *const *method = call->server->methods; *method; method++) {
		if (strcmp((*method)->name, name) == 0) {
			call->request.method = *method;
			return true;
		}
	}
	struct suggestions near = { .key = name };
	for (const struct method *const *method = call->server->methods; *method; method++)
		suggestions_offer(&near, (*method)->name, (*method)->name);
	const char *meant = suggestions_text(&call->arena, &near);
	return report_fail(&call->request.report, RPC_NO_SUCH_METHOD,
	                   "there is no method \"%s\"\n  %s", name,
	                   meant ? arena_printf(&call->arena, "did you mean %s?", meant)
	                         : "try: man packd-protocol");
}

static bool read_request(struct call *call, const cJSON *json)
{
	struct report *report = &call->request.report;
	const cJSON *id = json_member(json, "id"), *params = json_member(json, "params");
	const char *version = json_get_text(json, "jsonrpc"), *name = json_get_text(json, "method");
	const char *id_as_json = id ? id_text(&call->arena, id) : "null";
	if (!id_as_json)
		return report_fail(report, RPC_INVALID_REQUEST,
		                   "an id must be a string, or a number below 2^53");
	call->id = id_as_json;
	if (!version || strcmp(version, "2.0") != 0 || !name ||
	    (params && !cJSON_IsObject(params) && !cJSON_IsArray(params) && !cJSON_IsNull(params)))
		return report_fail(report, RPC_INVALID_REQUEST,
		                   "not a JSON-RPC 2.0 request\n  try: a line such as "
		                   "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"order\"}");
	if (!id)
		call->id = NULL;
	return find_method(call, name) && params_bind(&call->request, params);
}

struct parsed_call {
	struct call *call;
	cJSON *json;
};

static void read_into_call(void *context)
{
	const struct parsed_call *parsed = context;
	arena_defer(&parsed->call->arena, json_delete, parsed->json);
	parsed->call->succeeded = read_request(parsed->call, parsed->json);
}

/* Takes over `json`. Returns whether the call is over. */
static bool start_call(struct call *call, cJSON *json)
{
	const struct batch *batch = &call->connection->batch;
	if (!attempt(read_into_call, &(struct parsed_call){ call, json }))
		return call_fail(call, PACK_ERROR_MEMORY, NO_MEMORY_MESSAGE);
	if (!call->succeeded)
		return true;
	if (call->server->is_stopping)
		return call_fail(call, PACK_ERROR_IO, STOPPING_MESSAGE);
	if (batch->replies.length > BATCH_REPLY_LIMIT)
		return call_fail(call, PACK_ERROR_REFUSED,
		                 "the batch's replies are past the limit of 64 MiB");
	if (batch->requests && call->request.method->lane == LANE_VIEW)
		return call_fail(call, RPC_INVALID_REQUEST, "a view cannot be part of a batch");
	return dispatch_call(call);
}

/* Takes over `json`. */
static void begin_call(struct connection *connection, cJSON *json)
{
	struct call *call = call_create(connection);
	if (!call) {
		cJSON_Delete(json);
		rpc_refuse(connection, PACK_ERROR_MEMORY, NO_MEMORY_MESSAGE);
	} else if (start_call(call, json)) {
		rpc_finish(call);
	} else {
		connection->call = call;
	}
}

void rpc_continue_batch(struct connection *connection)
{
	struct batch *batch = &connection->batch;
	cJSON *next = batch->requests->child;
	if (next) {
		begin_call(connection, cJSON_DetachItemViaPointer(batch->requests, next));
		return;
	}
	/* A batch of notifications gets no reply at all. */
	if (batch->replies.failed) {
		rpc_refuse(connection, PACK_ERROR_MEMORY,
		           "packd ran out of memory for its answers");
	} else if (batch->replies.length) {
		const size_t start = connection->out.length;
		buffer_printf(&connection->out, "[%s]", batch->replies.data);
		end_line(connection, start);
	}
	cJSON_Delete(batch->requests);
	batch->requests = NULL;
	buffer_free(&batch->replies);
}

void rpc_take_line(struct connection *connection, const char *line, size_t length)
{
	if (strspn(line, " \t\r") >= length)
		return;
	pack_error error;
	cJSON *json = json_parse(line, length, &error);
	if (!json) {
		rpc_refuse(connection,
		           error.code == PACK_ERROR_MEMORY ? error.code : RPC_PARSE_ERROR,
		           error.message);
	} else if (!cJSON_IsArray(json) || !json->child) {
		begin_call(connection, json);
	} else if (cJSON_GetArraySize(json) <= BATCH_LIMIT) {
		connection->batch.requests = json;
	} else {
		cJSON_Delete(json);
		rpc_refuse(connection, RPC_INVALID_REQUEST,
		           "the batch is past the limit of 10,000 requests");
	}
}
