#include "cli/commands/commands.h"

static void print_provides(const struct invocation *call, const cJSON *result)
{
	static const struct table_layout id_alone = { .columns = { { "id", 0 } } };
	print_rows(flag_value(call, &flag_all) ? &call->command->layout : &id_alone, result);
}

const struct command provides_command = {
	.name = "provides",
	.group = GROUP_EXPLAIN,
	.summary = "name the pack that provides an alias or asset",
	.details = "If no loaded pack does, the status is 1 and the packs that could are named.",
	.examples = { "provides feature.lensflares", "provides feature.lensflares --all" },
	.mistaken_for = "provider whatprovides",
	.operands = { { .label = "NAME", .type = VALUE_NAME, .param = "name" } },
	.flags = { { &flag_all, "list every provider: active, overridden or available" } },
	.layout = { .rows = "providers",
	            .columns = { { "id", 0 }, { "version", 0 }, { "state", COLUMN_STATE } },
	            .headed = true },
	.print = print_provides,
};
