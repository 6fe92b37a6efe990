#include "cli/commands/commands.h"

const struct command links_command = {
	.name = "links",
	.group = GROUP_EXPLAIN,
	.summary = "list the names under /packs, each with its provider",
	.examples = { "links", "links 'feature.*'" },
	.mistaken_for = "aliases names",
	.operands = { { .label = "GLOB", .type = VALUE_LINK, .param = "glob", .optional = true } },
	.layout = { .rows = "links",
	            .columns = { { "name", 0 }, { "id", COLUMN_SHORT } },
	            .headed = true,
	            .empty = "no loaded pack provides such a name" },
};
