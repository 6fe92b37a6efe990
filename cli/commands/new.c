#include "cli/commands/commands.h"

const struct command new_command = {
	.name = "new",
	.group = GROUP_AUTHOR,
	.summary = "make a starter pack in the first writable root",
	.examples = { "new org.example.maps" },
	.mistaken_for = "create",
	.operands = { { .label = "ID", .type = VALUE_TEXT, .param = "id" } },
	.flags = { { &flag_dry_run, NULL } },
	.layout = LAYOUT_PATHS("path"),
	.afterwards = "created; add your files, then check, load or build it",
};
