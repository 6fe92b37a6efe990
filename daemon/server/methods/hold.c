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
		json_end_object(out);
	}
	json_end_array(out);
}

/* The holds are described first: a client needs them, whatever becomes of the rest of the reply. */
static bool change_and_reply(struct request *request, const struct holdings *holdings)
{
	describe_holds(request, holdings);
	buffer_check(request->result);
	if (!change_holds(request->change, holdings))
		return false;
	describe_steps(request);
	return true;
}

static bool run_hold(struct request *request)
{
	const text_list specs = param_texts(request, "specs");
	struct list_file list;
	want_list wants = { 0 };
	if (param_given(request, "list") &&
	    !(param_list(request, "list", &list) &&
	      wants_of_list(request->snapshot->catalog, &list, &wants, &request->report)))
		return false;
	LIST_EACH (spec, &specs)
		LIST_ADD(request->arena, &wants,
		         (struct want){ .spec = *spec,
		                        .with = param_texts(request, "with"),
		                        .without = param_texts(request, "without"),
		                        .no_recommends = param_flag(request, "no_recommends") });
	const struct holdings holdings =
		holdings_with(request->arena, request->snapshot, &request->call->caller, &wants,
	                      param_flag(request, "last"));
	return change_and_reply(request, &holdings);
}

static const struct param hold_params[] = {
	{ "specs", PARAM_TEXTS, false },
	{ "list", PARAM_FILE, false },
	{ "with", PARAM_TEXTS, false },
	{ "without", PARAM_TEXTS, false },
	{ "no_recommends", PARAM_FLAG, false },
	{ "last", PARAM_FLAG, false },
	{ 0 },
};

static bool begin_hold(struct request *request)
{
	static const struct method sequel = { "hold", LANE_CHANGE, hold_params, run_hold };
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
