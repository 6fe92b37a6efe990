#include "cli/commands/commands.h"

const struct command undo_command = {
	.name = "undo",
	.group = GROUP_ORDER,
	.summary = "take back the last change",
	.details = "Repeat it to go further back, through the last 100 changes.",
	.examples = { "undo --dry-run", "undo" },
	.mistaken_for = "revert rollback",
	.flags = { { &flag_dry_run, NULL } },
	.layout = LAYOUT_CHANGES("the load order stays as it is"),
};
