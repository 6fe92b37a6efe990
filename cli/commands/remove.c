#include "cli/commands/commands.h"

const struct command remove_command = {
	.name = "remove",
	.group = GROUP_AUTHOR,
	.summary = "move packs to their root's .trash",
	.details = "It refuses a loaded pack, a nested one, and a SPEC that fits several copies.",
	.examples = { "remove org.example.maps", "remove org.example.maps_1.0" },
	.mistaken_for = "rm del delete uninstall",
	.operands = { { .label = "SPEC", .type = VALUE_PACK, .param = "specs", .many = true } },
	.flags = { { &flag_dry_run, NULL } },
	.layout = LAYOUT_PATHS("paths"),
	.afterwards = "moved to the trash; packctl restore ID brings a pack back",
};
