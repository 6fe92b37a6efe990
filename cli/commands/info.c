#include "cli/commands/commands.h"
#include "cli/print/fields.h"

static void print_info(const struct invocation *call, const cJSON *result)
{
	(void)call;
	static const char *const fields[] = {
		"id",         "version",    "title",  "state",     "path",      "license",
		"author",     "contact",    "notes",  "tags",      "aliases",   "assets",
		"requires",   "recommends", "extras", "conflicts", "loadAfter", "loadBefore",
		"importPath", "nested",     NULL,
	};
	struct table *table = fields_open();
	fields_add(table, result, fields);
	if (cJSON_GetArraySize(member(result, "copies")) > 1)
		fields_add(table, result, (const char *const[]){ "copies", NULL });
	fields_add(table, result, (const char *const[]){ "problems", NULL });
	table_close(table, NULL);
}

const struct command info_command = {
	.name = "info",
	.group = GROUP_BROWSE,
	.summary = "show one pack's details, copies and problems",
	.examples = { "info net.dengine.client", "info 'net.dengine.base>=2'" },
	.mistaken_for = "show describe",
	.operands = { { .label = "SPEC", .type = VALUE_PACK, .param = "spec" } },
	.print = print_info,
};
