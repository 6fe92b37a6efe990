#include "cli/commands/commands.h"
#include "cli/core/params.h"

#include <string.h>

static void print_profile(const struct invocation *call, const cJSON *result)
{
	static const struct table_layout name = { .rows = "name", .columns = { { "name", 0 } } };
	print_rows(member(result, "name") ? &name : &call->command->layout, result);
}

static int run_profile(const struct invocation *call)
{
	static const struct action actions[] = {
		{ "list", "nothing more", 0, 0, { NULL } },
		{ "copy", "[FROM] TO", 1, 2, { &flag_dry_run } },
		{ "remove", "NAME", 1, 1, { &flag_dry_run } },
	};
	const struct action *action = actions;
	const size_t count = call->operand_count - 1;
	while (strcmp(action->name, call->operands[0]) != 0)
		action++;
	action_check(call, action);
	if (flag_value(call, &flag_fresh))
		fail_for_usage(call->command, "with --fresh there are no profiles");
	cJSON *params = params_of(call);
	if (count)
		put_text(params, "name", require_utf8(call->operands[count]));
	if (count == 2)
		put_text(params, "from", require_utf8(call->operands[1]));
	return print_result(call, session_call(session_open(call),
	                                       keep_printf("profile_%s", action->name), params));
}

const struct command profile_command = {
	.name = "profile",
	.group = GROUP_PIN,
	.summary = "list, copy or remove the orders that --profile names",
	.details =
		"A profile is made by its first change, or by copy [FROM] TO; without FROM, that "
		"copies the present order. remove NAME deletes an order and its history, and no "
		"pack.",
	.examples = { "profile list", "profile copy before-update",
	              "profile copy survival creative", "profile remove creative" },
	.mistaken_for = "profiles",
	.operands = { { .label = "list|copy|remove", .type = VALUE_CHOICE },
	              { .label = "NAME", .type = VALUE_PROFILE, .optional = true, .many = true } },
	.flags = { { &flag_dry_run, NULL } },
	.layout = { .rows = "profiles",
	            .columns = { { "name", 0 }, { "packs", COLUMN_NUMBER }, { "state", 0 } },
	            .headed = true,
	            .empty = "there is only the main order\n  try: packctl profile copy NAME" },
	.print = print_profile,
	.run = run_profile,
};
