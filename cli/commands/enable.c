#include "cli/commands/commands.h"

static const struct flag flag_cascade = {
	.name = "--cascade",
	.value = { .param = "cascade" },
	.help = "also enable whatever requires it",
};

const struct command enable_command = {
	.name = "enable",
	.group = GROUP_ORDER,
	.summary = "turn disabled packs on again, in their places",
	.details = "The disabled packs that they require are enabled too.",
	.examples = { "enable org.example.softflares", "enable net.dengine.base --cascade" },
	.mistaken_for = "activate",
	.short_ids = SHORT_IDS_ALWAYS,
	.operands = { { .label = "ID", .type = VALUE_DISABLED, .param = "ids", .many = true } },
	.flags = { { &flag_cascade, NULL }, { &flag_dry_run, NULL } },
	.layout = LAYOUT_CHANGES("they are enabled already"),
};
