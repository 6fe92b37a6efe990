#include "cli/commands/commands.h"

const struct command undo_command = {
	.name = "undo",
	.group = GROUP_ORDER,
	.summary = "take back the last change, or the last N",
	.details = "Repeat it to go further back, through the last 100 changes.",
	.examples = { "undo --dry-run", "undo", "undo 3" },
	.mistaken_for = "revert rollback",
	.operands = { { .label = "N", .type = VALUE_COUNT, .param = "count", .optional = true } },
	.flags = { { &flag_dry_run, NULL } },
	.layout = LAYOUT_CHANGES("the load order stays as it is"),
};
