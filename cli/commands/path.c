#include "cli/commands/commands.h"

static const struct flag flag_off = {
	.name = "--off",
	.value = { .param = "off" },
	.help = "remove the links, and stop keeping them",
};

const struct command path_command = {
	.name = "path",
	.group = GROUP_FILES,
	.summary = "print the link folder, a real /packs for any program",
	.details = "It has one symbolic link for each name, and archived packs are unpacked for "
		   "it. packd keeps it current from the first use until --off.",
	.examples = { "path", "path feature.lensflares/shaders.dei", "path --off" },
	.short_ids = SHORT_IDS_ON_TERMINAL,
	.operands = { { .label = "NAME[/PATH]",
	                .type = VALUE_LINK,
	                .param = "name",
	                .optional = true } },
	.flags = { { &flag_off, NULL }, { &flag_dry_run, NULL } },
	.layout = { .rows = "path",
	            .columns = { { "path", COLUMN_PATH } },
	            .empty = "no link folder is kept now" },
};
