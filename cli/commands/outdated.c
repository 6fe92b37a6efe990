#include "cli/commands/repositories.h"

const struct command outdated_command = {
	.name = "outdated",
	.group = GROUP_SHARE,
	.summary = "list the loaded packs that have a newer version",
	.details = "It looks on disk and in the repositories. ALLOWED is what upgrade would give: "
		   "the newest that fits the rules, and the spec that the pack was loaded with.",
	.examples = { "outdated", "outdated --offline" },
	.flags = { { &flag_offline, NULL } },
	.layout = { .rows = "packs",
	            .columns = { { "id", COLUMN_SHORT },
	                         { "loaded", 0 },
	                         { "allowed", 0 },
	                         { "newest", 0 } },
	            .headed = true,
	            .empty = "every loaded pack is the newest" },
	.run = run_with_agent,
};
