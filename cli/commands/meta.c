#include "cli/commands/commands.h"

#include <string.h>

static void print_meta(const struct invocation *call, const cJSON *result)
{
	static const struct table_layout value_alone = { "values", .columns = { { "value", 0 } } };
	const cJSON *values = member(result, "values");
	/* A KEY may also name a block, and then its values need their keys. */
	const bool is_one = call->operand_count > 1 && cJSON_GetArraySize(values) == 1 &&
	                    strlen(member_text(values->child, "key")) <= strlen(call->operands[1]);
	print_rows(is_one ? &value_alone : &call->command->layout, result);
}

const struct command meta_command = {
	.name = "meta",
	.group = GROUP_BROWSE,
	.summary = "print the metadata of a pack or an asset",
	.details = "The pack need not be loaded. Keys are flat, with dots; a list is a JSON array.",
	.examples = { "meta net.dengine.client", "meta asset.model.thing.player path" },
	.mistaken_for = "metadata get",
	.short_ids = SHORT_IDS_ON_TERMINAL,
	.operands = { { .label = "NAME", .type = VALUE_NAME, .param = "name" },
	              { .label = "KEY", .type = VALUE_TEXT, .param = "key", .optional = true } },
	.layout = { .rows = "values",
	            .columns = { { "key", 0 }, { "value", COLUMN_WRAPPED } },
	            .headed = true,
	            .empty = "it has no metadata" },
	.print = print_meta,
};
