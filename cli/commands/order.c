#include "cli/commands/commands.h"

const struct command order_command = {
	.name = "order",
	.group = GROUP_ORDER,
	.summary = "print the load order, earliest first",
	.details = "With specs or a list, it prints the order that those would give from nothing, "
		   "and changes nothing.",
	.examples = { "order", "order net.dengine.client", "order -f order.txt" },
	.mistaken_for = "loaded resolve",
	.operands = { { .label = "SPEC",
	                .type = VALUE_PACK,
	                .param = "specs",
	                .optional = true,
	                .many = true } },
	.flags = { { &flag_file, NULL } },
	.layout = { .rows = "order",
	            .columns = { { "id", 0 } },
	            .empty = "nothing is loaded\n  try: packctl list, then packctl load ID" },
};
