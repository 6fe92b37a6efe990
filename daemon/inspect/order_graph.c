#include "daemon/inspect/order_graph.h"

#include "daemon/order/state/index.h"

bool member_is_wanted(const struct member *member)
{
	return member->wants.count || member->holds.count;
}

order_edge_list order_edges(struct arena *arena, const struct catalog *catalog,
                            const struct state *order)
{
	const struct member *members = order->members.at;
	struct state_index index = index_state(arena, catalog, order);
	order_edge_list edges = { 0 };
	LIST_EACH (member, &order->members) {
		LIST_EACH (need, &member->needs)
			LIST_ADD(arena, &edges,
			         (struct order_edge){ member, &members[need->member], need->kind });
		if (!member->pack)
			continue;
		LIST_EACH (rule, &member->pack->rules) {
			if (rule->kind < RULE_LOAD_AFTER)
				continue;
			const index_list others = index_matches(&index, &rule->spec);
			LIST_EACH (other, &others)
				if (&members[*other] != member)
					LIST_ADD(arena, &edges,
					         (struct order_edge){ member, &members[*other],
					                              rule->kind });
		}
	}
	return edges;
}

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

static void add_node(struct buffer *dot, const struct member *member)
{
	buffer_add_text(dot, "\t\"");
	dot_add(dot, member->id.text);
	buffer_add_text(dot, "\" [label=\"");
	dot_add(dot, member->id.text);
	buffer_add_text(dot, "\\n");
	dot_add(dot, member_version(member));
	buffer_printf(dot, "%s\"%s%s];\n", member->pack ? "" : " (missing)",
	              member_is_wanted(member) ? ", style=bold" : "",
	              member->pack ? "" : ", color=red");
}

static void add_edge(struct buffer *dot, const struct order_edge *edge)
{
	buffer_add_text(dot, "\t\"");
	dot_add(dot, edge->from->id.text);
	buffer_add_text(dot, "\" -> \"");
	dot_add(dot, edge->to->id.text);
	if (edge->kind == RULE_REQUIRES)
		buffer_add_text(dot, "\";\n");
	else
		buffer_printf(dot, "\" [style=%s, label=%s];\n",
		              edge->kind <= RULE_EXTRAS ? "dashed" : "dotted",
		              rule_key(edge->kind));
}

const char *order_as_dot(struct arena *arena, const struct state *order,
                         const order_edge_list *edges)
{
	struct buffer *dot = arena_buffer(arena);
	buffer_add_text(dot, "digraph packs {\n\tnode [shape=box];\n");
	LIST_EACH (member, &order->members)
		add_node(dot, member);
	LIST_EACH (edge, edges)
		add_edge(dot, edge);
	buffer_add_text(dot, "}\n");
	return buffer_text(dot);
}
