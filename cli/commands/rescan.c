#include "cli/commands/commands.h"

static void print_rescan(const struct invocation *call, const cJSON *result)
{
	(void)call;
	remark(keep_printf("found %s", counted(member_count(result, "packs"), "pack")));
}

const struct command rescan_command = {
	.name = "rescan",
	.group = GROUP_DAEMON,
	.summary = "read every root again",
	.details = "packd notices changes by itself. This is for those that the kernel does not "
		   "report, as on network file systems.",
	.examples = { "rescan" },
	.mistaken_for = "refresh reload scan update",
	.print = print_rescan,
};
