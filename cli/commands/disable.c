#include "cli/commands/commands.h"

static const struct flag flag_cascade = {
	.name = "--cascade",
	.value = { .param = "cascade" },
	.help = "also disable whatever requires it",
};

const struct command disable_command = {
	.name = "disable",
	.group = GROUP_ORDER,
	.summary = "turn packs off, keeping their places and choices",
	.details = "A disabled pack provides nothing. Its dependencies stay loaded. It is refused "
		   "while another loaded pack requires the pack.",
	.examples = { "disable org.example.softflares", "disable net.dengine.base --cascade" },
	.mistaken_for = "deactivate",
	.short_ids = SHORT_IDS_ALWAYS,
	.operands = { { .label = "ID", .type = VALUE_LOADED, .param = "ids", .many = true } },
	.flags = { { &flag_cascade, NULL }, { &flag_dry_run, NULL } },
	.layout = LAYOUT_CHANGES("they are disabled already"),
};
