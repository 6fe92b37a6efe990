#include "cli/commands/repositories.h"

const struct command search_command = {
	.name = "search",
	.group = GROUP_SHARE,
	.summary = "find packs in the repositories",
	.details = "It shows the newest version of each pack that has every word of TEXT in its "
		   "id, title, tags or aliases. A GLOB matches ids.",
	.examples = { "search", "search 'night sky'", "search 'org.sea.*' --offline" },
	.mistaken_for = "browse query",
	.operands = { { .label = "TEXT", .type = VALUE_TEXT, .param = "text", .optional = true } },
	.flags = { { &flag_offline, NULL } },
	.layout = { .rows = "packs",
	            .columns = { { "id", 0 },
	                         { "version", 0 },
	                         { "repository", 0 },
	                         { "title", COLUMN_CUT } },
	            .headed = true,
	            .empty = "no pack matches" },
	.run = run_with_agent,
};
