#include "cli/commands/commands.h"

const struct command assets_command = {
	.name = "assets",
	.group = GROUP_EXPLAIN,
	.summary = "list the assets of the loaded packs",
	.examples = { "assets", "assets 'asset.model.*'" },
	.operands = { { .label = "GLOB", .type = VALUE_LINK, .param = "glob", .optional = true } },
	.layout = { .rows = "assets",
	            .columns = { { "name", 0 }, { "id", 0 }, { "path", 0 } },
	            .headed = true,
	            .empty = "no loaded pack provides such an asset" },
};
