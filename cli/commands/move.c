#include "cli/commands/commands.h"

static const struct flag flag_first = {
	.name = "--first",
	.value = { .param = "first" },
	.help = "put it at the start, where all others win over it",
};

static const struct flag flag_last = {
	.name = "--last",
	.value = { .param = "last" },
	.help = "put it at the end, where it wins over all others",
};

const struct command move_command = {
	.name = "move",
	.group = GROUP_ORDER,
	.summary = "move a loaded pack to another place in the order",
	.details = "It is refused if it would break a requires, loadAfter or loadBefore rule.",
	.examples = { "move org.example.softflares --last",
	              "move org.example.maps --before org.example.music" },
	.mistaken_for = "mv reorder",
	.short_ids = SHORT_IDS_ON_TERMINAL,
	.operands = { { .label = "ID", .type = VALUE_LOADED, .param = "id" } },
	.flags = { { &flag_before, NULL },
	           { &flag_after, NULL },
	           { &flag_first, NULL },
	           { &flag_last, NULL },
	           { &flag_dry_run, NULL } },
	.layout = LAYOUT_CHANGES("the load order stays as it is"),
};
