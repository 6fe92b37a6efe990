/* The order as it is or as it would be: as a list (order) and as a picture (graph). */
#include "daemon/order/order.h"
#include "daemon/inspect/order_graph.h"
#include "daemon/server/methods/describe.h"
#include "daemon/server/methods/methods.h"

static void add_members(struct request *request, const struct state *order)
{
	struct buffer *out = request->result;
	json_array(out, "members");
	LIST_EACH (member, &order->members) {
		const struct pack *copy =
			member->disabled ? snapshot_disabled_copy(request->snapshot, &member->id)
					 : member->pack;
		json_object(out, NULL);
		json_text(out, "id", member->id.text);
		json_text(out, "version", copy ? copy->version_text : member->version);
		json_text(out, "state",
		          !copy              ? "missing"
		          : member->disabled ? "disabled"
		                             : "loaded");
		json_bool(out, "wanted", member_is_wanted(member));
		json_bool(out, "held", member->held);
		json_end_object(out);
	}
	json_end_array(out);
	json_bool(out, "reading", request->snapshot->catalog->deferred.count);
}

static bool is_present_order(const struct request *request)
{
	return !param_given(request, "list") && !param_texts(request, "specs").count;
}

static bool run_order(struct request *request)
{
	struct state order;
	if (!param_order(request, &order))
		return false;
	request->gives_order = is_present_order(request);
	if (param_flag(request, "as_list")) {
		const struct snapshot *snapshot = request->snapshot;
		const char *text = order_as_list(
			snapshot->catalog, is_present_order(request) ? &snapshot->saved : &order,
			&request->report);
		if (text)
			json_text(request->result, "text", text);
		return text != NULL;
	}
	json_array(request->result, "order");
	LIST_EACH (member, &order.members)
		if (member->pack)
			json_text(request->result, NULL, member->pack->id.text);
	json_end_array(request->result);
	if (param_flag(request, "members"))
		add_members(request,
		            is_present_order(request) ? &request->snapshot->mod_list : &order);
	return true;
}

static const struct param order_params[] = {
	{ "specs", PARAM_TEXTS, false },
	{ "list", PARAM_FILE, false },
	{ "members", PARAM_FLAG, false },
	{ "as_list", PARAM_FLAG, false },
	{ 0 },
};

static const struct method solved_order = { "order", LANE_SOLVE, order_params, run_order };

/* The order as it is waits neither for a worker nor for deferred archives. */
static bool begin_order(struct request *request)
{
	if (is_present_order(request) && !param_flag(request, "as_list"))
		return run_order(request);
	request->sequel = &solved_order;
	return true;
}

const struct method method_order = { "order", LANE_ORDER, order_params, begin_order };

static bool run_graph(struct request *request)
{
	struct buffer *out = request->result;
	struct state order;
	request->gives_order = is_present_order(request);
	if (!param_order(request, &order))
		return false;
	const order_edge_list edges =
		order_edges(request->arena, request->snapshot->catalog, &order);
	json_array(out, "nodes");
	LIST_EACH (member, &order.members) {
		json_object(out, NULL);
		json_text(out, "id", member->id.text);
		json_text(out, "version", member_version(member));
		json_bool(out, "wanted", member_is_wanted(member));
		json_end_object(out);
	}
	json_end_array(out);
	json_array(out, "edges");
	LIST_EACH (edge, &edges) {
		json_object(out, NULL);
		json_text(out, "from", edge->from->id.text);
		json_text(out, "to", edge->to->id.text);
		json_text(out, "kind", rule_key(edge->kind));
		json_end_object(out);
	}
	json_end_array(out);
	json_text(out, "text", order_as_dot(request->arena, &order, &edges));
	return true;
}

static const struct param graph_params[] = { { "specs", PARAM_TEXTS, false }, { 0 } };

const struct method method_graph = { "graph", LANE_SOLVE, graph_params, run_graph };
