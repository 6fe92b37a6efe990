#include "cli/commands/commands.h"

const struct command tree_command = {
	.name = "tree",
	.group = GROUP_BROWSE,
	.summary = "show how packs nest in each other",
	.examples = { "tree", "tree 'net.dengine.client*'" },
	.operands = { { .label = "GLOB", .type = VALUE_PACK, .param = "glob", .optional = true } },
	.layout = { .rows = "packs",
	            .columns = { { "id", COLUMN_INDENTED },
	                         { "version", 0 },
	                         { "state", COLUMN_STATE },
	                         { "title", COLUMN_CUT } },
	            .headed = true,
	            .empty = NO_PACKS },
};
