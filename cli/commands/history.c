#include "cli/commands/commands.h"

const struct command history_command = {
	.name = "history",
	.group = GROUP_ORDER,
	.summary = "list the last 100 changes, oldest first",
	.examples = { "history" },
	.mistaken_for = "log",
	.layout = { .rows = "history",
	            .columns = { { "number", COLUMN_NUMBER },
	                         { "time", 0 },
	                         { "command", COLUMN_CUT },
	                         { "added", COLUMN_NUMBER },
	                         { "dropped", COLUMN_NUMBER },
	                         { "moved", COLUMN_NUMBER } },
	            .headed = true,
	            .empty = "there are no changes to undo" },
};
