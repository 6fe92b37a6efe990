#include "cli/commands/commands.h"

const struct command verify_command = {
	.name = "verify",
	.group = GROUP_PIN,
	.summary = "show what on disk differs from a lock",
	.details = "FILE is packs.lock unless given. The status is 1 if anything differs.",
	.examples = { "verify", "verify release.lock" },
	.mistaken_for = "audit",
	.operands = { { .label = "FILE",
	                .type = VALUE_FILE,
	                .param = "lock",
	                .optional = true,
	                .fallback = "packs.lock" } },
	.layout = { .rows = "differences",
	            .columns = { { "id", 0 },
	                         { "difference", COLUMN_STATE },
	                         { "message", COLUMN_WRAPPED | COLUMN_RELATIVE } },
	            .headed = true,
	            .empty = "every pack matches the lock" },
};
