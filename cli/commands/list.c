#include "cli/commands/commands.h"

static const struct flag flag_loaded = {
	.name = "--loaded",
	.value = { .param = "loaded" },
	.help = "only packs that are in the load order",
};

static const struct flag flag_tag = {
	.name = "--tag",
	.value = { .label = "TAG", .type = VALUE_TEXT, .param = "tag" },
	.help = "only packs that have this tag",
};

const struct command list_command = {
	.name = "list",
	.group = GROUP_BROWSE,
	.summary = "list every copy of every pack",
	.details = "In a GLOB, * crosses dots. Invalid packs are only counted; check tells what is "
		   "wrong.",
	.examples = { "list", "list 'net.dengine.*' --loaded", "list --tag core" },
	.mistaken_for = "packs available",
	.operands = { { .label = "GLOB", .type = VALUE_PACK, .param = "glob", .optional = true } },
	.flags = { { &flag_loaded, NULL }, { &flag_tag, NULL } },
	.layout = { .rows = "packs",
	            .columns = { { "id", 0 },
	                         { "version", 0 },
	                         { "state", COLUMN_STATE },
	                         { "title", COLUMN_CUT } },
	            .headed = true,
	            .empty = NO_PACKS },
};
