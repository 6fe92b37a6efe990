#include "cli/core/help.h"
#include "cli/commands/commands.h"

static int run_help(const struct invocation *call)
{
	const char *name = first_operand(call);
	if (name && !command_find(call->commands, name))
		fail_for_command(call->commands, name);
	print_help(call->commands, name ? command_find(call->commands, name) : NULL);
	return STATUS_DONE;
}

const struct command help_command = {
	.name = "help",
	.group = GROUP_DAEMON,
	.summary = "show a command's flags and examples",
	.examples = { "help", "help load" },
	.mistaken_for = "man usage",
	.operands = { { .label = "COMMAND", .type = VALUE_COMMAND, .optional = true } },
	.run = run_help,
};
