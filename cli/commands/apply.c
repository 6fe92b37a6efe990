#include "cli/commands/commands.h"

const struct command apply_command = {
	.name = "apply",
	.group = GROUP_PIN,
	.summary = "make the load order what a list or lock says",
	.details = "A list has one SPEC a line, which --with ID and --without ID may follow, and # "
		   "comments. A FILE of - is standard input.",
	.examples = { "order --list > order.txt", "apply order.txt", "apply packs.lock --check" },
	.mistaken_for = "import",
	.operands = { { .label = "FILE", .type = VALUE_FILE, .param = "list" } },
	.flags = { { &flag_check, NULL }, { &flag_dry_run, NULL } },
	.layout = LAYOUT_CHANGES("the load order is what the file says"),
};
