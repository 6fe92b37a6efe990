#include "cli/commands/commands.h"

const struct command diff_command = {
	.name = "diff",
	.group = GROUP_PIN,
	.summary = "compare a list or lock with the order, or with another",
	.details = "It shows packs that are added, dropped, moved or switched, and names and files "
		   "that change hands. Without NEW, that is the saved order.",
	.examples = { "diff packs.lock", "diff packs.lock new.lock",
	              "diff <(git show HEAD:order.txt) order.txt" },
	.mistaken_for = "compare",
	.operands = { { .label = "OLD", .type = VALUE_FILE, .param = "old" },
	              { .label = "NEW", .type = VALUE_FILE, .param = "new", .optional = true } },
	.layout = { .rows = "differences",
	            .columns = { { "change", COLUMN_STATE },
	                         { "name", COLUMN_SHORT_LAST },
	                         { "old", COLUMN_SHORT },
	                         { "new", COLUMN_SHORT } },
	            .headed = true,
	            .empty = "both give the same packs, in the same order" },
};
