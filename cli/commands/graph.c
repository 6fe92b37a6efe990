#include "cli/commands/commands.h"

static void print_graph(const struct invocation *call, const cJSON *result)
{
	(void)call;
	text_add_escaped(out, member_text(result, "text"), ESCAPE_IN_LINES);
}

const struct command graph_command = {
	.name = "graph",
	.group = GROUP_EXPLAIN,
	.summary = "print the dependencies as Graphviz DOT",
	.details = "Without specs it shows the loaded packs.",
	.examples = { "graph | dot -Tsvg > packs.svg", "graph net.dengine.client" },
	.mistaken_for = "dot deps depends",
	.short_ids = SHORT_IDS_ON_TERMINAL,
	.operands = { { .label = "SPEC",
	                .type = VALUE_PACK,
	                .param = "specs",
	                .optional = true,
	                .many = true } },
	.print = print_graph,
};
