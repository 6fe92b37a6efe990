#include "cli/commands/commands.h"

static const struct flag flag_replace = {
	.name = "--replace",
	.value = { .param = "replace" },
	.help = "unload or switch what is in the way, and unload earlier providers of its aliases",
};

const struct command load_command = {
	.name = "load",
	.group = GROUP_ORDER,
	.summary = "load packs, with what they require and recommend",
	.details = "A SPEC is an id or an alias, alone or with versions, or a GLOB. New packs go "
		   "to the end of the order, and the latest pack wins. Either all of the change is "
		   "made, or none.",
	.examples = { "load net.dengine.client", "load 'org.example.maps>=1.2,<2' --dry-run",
	              "load org.example.softflares --replace" },
	.mistaken_for = "add use",
	.short_ids = SHORT_IDS_ON_TERMINAL,
	.operands = { { .label = "SPEC", .type = VALUE_PACK, .param = "specs", .many = true } },
	.flags = { { &flag_with, NULL },
	           { &flag_without, NULL },
	           { &flag_no_recommends, NULL },
	           { &flag_replace, NULL },
	           { &flag_before, NULL },
	           { &flag_after, NULL },
	           { &flag_dry_run, NULL } },
	.layout = LAYOUT_CHANGES("the load order stays as it is"),
};
