/* The order as it is or as it would be: as a list (order) and as a picture (graph). */
#include "daemon/order/resolve/resolve.h"
#include "daemon/order/state/roster.h"
#include "daemon/server/methods/list_param.h"
#include "daemon/server/methods/methods.h"

static bool order_of_specs(struct request *request, struct state *order)
{
	const text_list specs = param_texts(request, "specs");
	*order = request->snapshot->order;
	return !specs.count ||
	       resolve_fresh(request->snapshot->catalog, &specs, order, &request->report);
}

static bool run_order(struct request *request)
{
	static const struct state nothing;
	const bool has_list = param_given(request, "list");
	if (has_list && param_texts(request, "specs").count)
		return report_fail(
			&request->report, PACK_ERROR_USAGE,
			"order takes specs or a list, not both\n  try: add the specs to the list");
	struct state order;
	if (has_list ? !param_list_state(request, "list", &nothing, &order)
	             : !order_of_specs(request, &order))
		return false;
	json_array(request->result, "order");
	LIST_EACH (member, &order.members)
		if (member->pack)
			json_text(request->result, NULL, member->pack->id.text);
	json_end_array(request->result);
	return true;
}

static const struct param order_params[] = {
	{ "specs", PARAM_TEXTS, false },
	{ "list", PARAM_FILE, false },
	{ 0 },
};

static const struct method solved_order = { "order", LANE_SOLVE, order_params, run_order };

/* The order as it is must not wait for a worker, since long jobs may have them all. */
static bool begin_order(struct request *request)
{
	if (!param_given(request, "list") && !param_texts(request, "specs").count)
		return run_order(request);
	request->sequel = &solved_order;
	return true;
}

const struct method method_order = { "order", LANE_LOOP, order_params, begin_order };

/* Adds text for the inside of a DOT string. A control character would reach the terminal. */
static void dot_add(struct buffer *dot, const char *text)
{
	for (; *text; text++) {
		const unsigned char byte = (unsigned char)*text;
		if (byte < ' ' || byte == 0x7f)
			buffer_printf(dot, "\\\\x%02x", byte);
		else if (byte == '"' || byte == '\\')
			buffer_printf(dot, "\\%c", byte);
		else
			buffer_add(dot, text, 1);
	}
}

static void add_node(struct buffer *out, struct buffer *dot, const struct member *member)
{
	const bool wanted = member->wants.count || member->holds.count;
	json_object(out, NULL);
	json_text(out, "id", member->id.text);
	json_text(out, "version", member_version(member));
	json_bool(out, "wanted", wanted);
	json_end_object(out);
	buffer_add_text(dot, "\t\"");
	dot_add(dot, member->id.text);
	buffer_add_text(dot, "\" [label=\"");
	dot_add(dot, member->id.text);
	buffer_add_text(dot, "\\n");
	dot_add(dot, member_version(member));
	buffer_printf(dot, "%s\"%s%s];\n", member->pack ? "" : " (missing)",
	              wanted ? ", style=bold" : "", member->pack ? "" : ", color=red");
}

static void add_edge(struct buffer *out, struct buffer *dot, const struct member *from,
                     const struct member *to, enum rule_kind kind)
{
	json_object(out, NULL);
	json_text(out, "from", from->id.text);
	json_text(out, "to", to->id.text);
	json_text(out, "kind", rule_key(kind));
	json_end_object(out);
	buffer_add_text(dot, "\t\"");
	dot_add(dot, from->id.text);
	buffer_add_text(dot, "\" -> \"");
	dot_add(dot, to->id.text);
	if (kind == RULE_REQUIRES)
		buffer_add_text(dot, "\";\n");
	else
		buffer_printf(dot, "\" [style=%s, label=%s];\n",
		              kind <= RULE_EXTRAS ? "dashed" : "dotted", rule_key(kind));
}

static void add_edges(struct buffer *out, struct buffer *dot, struct roster *roster,
                      const struct member *member)
{
	const struct member *members = roster->state->members.at;
	LIST_EACH (need, &member->needs)
		add_edge(out, dot, member, &members[need->member], need->kind);
	if (!member->pack)
		return;
	LIST_EACH (rule, &member->pack->rules) {
		if (rule->kind < RULE_LOAD_AFTER)
			continue;
		const index_list others = roster_matches(roster, &rule->spec);
		LIST_EACH (other, &others)
			if (&members[*other] != member)
				add_edge(out, dot, member, &members[*other], rule->kind);
	}
}

static bool run_graph(struct request *request)
{
	struct state order;
	if (!order_of_specs(request, &order))
		return false;
	struct buffer *out = request->result, *dot = arena_buffer(request->arena);
	struct roster roster = roster_of(request->arena, request->snapshot->catalog, &order);
	buffer_add_text(dot, "digraph packs {\n\tnode [shape=box];\n");
	json_array(out, "nodes");
	LIST_EACH (member, &order.members)
		add_node(out, dot, member);
	json_end_array(out);
	json_array(out, "edges");
	LIST_EACH (member, &order.members)
		add_edges(out, dot, &roster, member);
	json_end_array(out);
	buffer_add_text(dot, "}\n");
	json_text(out, "text", buffer_text(dot));
	return true;
}

static const struct param graph_params[] = { { "specs", PARAM_TEXTS, false }, { 0 } };

const struct method method_graph = { "graph", LANE_SOLVE, graph_params, run_graph };
