#include "daemon/inspect/lock/lock.h"
#include "daemon/server/connection.h"
#include "daemon/server/methods/describe.h"
#include "daemon/server/methods/methods.h"

/* Lists the caller's holds, each as the params that would take it again. */
static void describe_holds(struct request *request, const struct holdings *holdings)
{
	struct buffer *out = request->result;
	json_array(out, "holds");
	for (size_t i = 0; i < holdings->holds.count; i++) {
		const struct hold *hold = &holdings->holds.at[i];
		if (holdings->owners.at[i] != request->call->caller.number)
			continue;
		json_object(out, NULL);
		json_text(out, "specs", hold->want.spec);
		json_texts(out, "with", hold->want.with.at, hold->want.with.count);
		json_texts(out, "without", hold->want.without.at, hold->want.without.count);
		json_bool(out, "no_recommends", hold->want.no_recommends);
		json_bool(out, "last", hold->last);
		if (hold->sha256)
			json_text(out, "sha256", hold->sha256);
		json_end_object(out);
	}
	json_end_array(out);
}

/* The holds are described first: a client needs them, whatever becomes of the rest of the reply. */
static bool change_and_reply(struct request *request, const struct holdings *holdings)
{
	describe_holds(request, holdings);
	buffer_check(request->result);
	return change_holds(request->change, holdings) && describe_steps(request);
}

static bool run_hold(struct request *request)
{
	const text_list specs = param_texts(request, "specs");
	struct list_file list;
	const struct snapshot *snapshot = request->snapshot;
	hold_list holds = { 0 };
	if (param_given(request, "list") &&
	    !(param_list(request, "list", &list) &&
	      holds_of_list(snapshot, &list, &holds, &request->report)))
		return false;
	LIST_EACH (spec, &specs) {
		struct hold hold = { .want = { *spec, param_texts(request, "with"),
			                       param_texts(request, "without"),
			                       param_flag(request, "no_recommends") },
			             .sha256 = param_text(request, "sha256") };
		hold.source = hold.sha256 ? lock_find_copy(snapshot->catalog, &snapshot->order,
		                                           *spec, hold.sha256, &request->report)
		                          : NULL;
		if (hold.sha256 && !hold.source)
			return false;
		LIST_ADD(request->arena, &holds, hold);
	}
	const struct holdings holdings =
		holdings_with(request->arena, request->snapshot, &request->call->caller, &holds,
	                      param_flag(request, "last"));
	return change_and_reply(request, &holdings);
}

static const struct param hold_params[] = {
	{ "specs", PARAM_TEXTS, false },        { "list", PARAM_FILE, false },
	{ "with", PARAM_TEXTS, false },         { "without", PARAM_TEXTS, false },
	{ "no_recommends", PARAM_FLAG, false }, { "last", PARAM_FLAG, false },
	{ "sha256", PARAM_TEXT, false },        { 0 },
};

static bool begin_hold(struct request *request)
{
	static const struct method sequel = { "hold", LANE_CHANGE, hold_params, run_hold };
	connection_tie_to_process(request->call->connection);
	engine_add_holder(request->engine, &request->call->connection->holder);
	request->sequel = &sequel;
	return true;
}

const struct method method_hold = { "hold", LANE_AT_ONCE, hold_params, begin_hold };

static bool run_release(struct request *request)
{
	const text_list specs = param_texts(request, "specs");
	const struct holdings holdings =
		holdings_without(request->arena, request->snapshot, &request->call->caller, &specs);
	return change_and_reply(request, &holdings);
}

static const struct param release_params[] = { { "specs", PARAM_TEXTS, true }, { 0 } };
const struct method method_release = { "release", LANE_CHANGE, release_params, run_release };
