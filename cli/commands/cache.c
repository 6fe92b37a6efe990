#include "cli/commands/commands.h"

const struct command cache_command = {
	.name = "cache",
	.group = GROUP_DAEMON,
	.summary = "write or remove the index cache",
	.details = "packd checks and refreshes the cache by itself; it only makes starting faster.",
	.examples = { "cache build", "cache clear" },
	.mistaken_for = "clean",
	.operands = { { .label = "build|clear", .type = VALUE_CHOICE, .param = "action" } },
	.flags = { { &flag_dry_run, NULL } },
	.layout = LAYOUT_PATHS("path"),
};
