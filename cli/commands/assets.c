#include "cli/commands/commands.h"
#include "cli/core/params.h"
#include "cli/print/fields.h"

static int run_assets(const struct invocation *call)
{
	if (output_form() != FORM_TERMINAL)
		return run_plain(call);
	const cJSON *params = params_of(call), *each;
	pack_client *client = session_open(call);
	const cJSON *result = session_call(client, "assets", params);
	const cJSON *order = member(session_call(client, "order", NULL), "order");
	struct table *table = table_open(&call->command->layout);
	cJSON_ArrayForEach (each, order)
		table_know_id(table, field_text(each));
	cJSON_ArrayForEach (each, member(result, "assets"))
		table_add(table, each);
	table_close(table, member(result, "notices"));
	return STATUS_DONE;
}

const struct command assets_command = {
	.name = "assets",
	.group = GROUP_EXPLAIN,
	.summary = "list the assets of the loaded packs",
	.examples = { "assets", "assets 'asset.model.*'" },
	.operands = { { .label = "GLOB", .type = VALUE_LINK, .param = "glob", .optional = true } },
	.layout = { .rows = "assets",
	            .columns = { { "name", COLUMN_SHORT_LAST },
	                         { "id", COLUMN_SHORT },
	                         { "path", COLUMN_SHORT } },
	            .headed = true,
	            .empty = "no loaded pack provides such an asset" },
	.run = run_assets,
};
