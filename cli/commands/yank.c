#include "cli/commands/repositories.h"

static const struct flag flag_reason = {
	.name = "--reason",
	.value = { .label = "TEXT", .type = VALUE_TEXT, .param = "reason" },
	.help = "what to tell those who still get it",
};

static const struct flag flag_undo = {
	.name = "--undo",
	.value = { .param = "undo" },
	.help = "let it be chosen again",
};

const struct command yank_command = {
	.name = "yank",
	.group = GROUP_SHARE,
	.summary = "keep published versions from being chosen",
	.details = "Their files stay, so a lock or an exact spec still gets them, with the reason.",
	.examples = { "yank org.example.maps_1.2 --reason crashes --to site --sign key" },
	.mistaken_for = "unpublish",
	.operands = { { .label = "SPEC", .type = VALUE_PACK, .param = "spec" } },
	.flags = { { &flag_to, NULL },
	           { &flag_sign, NULL },
	           { &flag_reason, NULL },
	           { &flag_undo, NULL },
	           { &flag_dry_run, NULL } },
	.layout = LAYOUT_VERSIONS,
	.run = run_as_publisher,
};
