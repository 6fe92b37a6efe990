#include "cli/commands/commands.h"

static void print_restore(const struct invocation *call, const cJSON *result)
{
	static const struct table_layout restored = {
		.rows = "packs", .columns = { { "path", COLUMN_PATH | COLUMN_RELATIVE } }
	};
	print_rows(call->operand_count ? &restored : &call->command->layout, result);
}

const struct command restore_command = {
	.name = "restore",
	.group = GROUP_AUTHOR,
	.summary = "list the trash, or bring packs back from it",
	.details =
		"The trash has what was removed, replaced or pruned. The latest copy that fits "
		"SPEC goes back to where it was, and a copy that has taken its place goes to the "
		"trash. Nothing is loaded.",
	.examples = { "restore", "restore org.example.maps", "restore org.example.maps_1.0" },
	.mistaken_for = "trash untrash undelete",
	.short_ids = SHORT_IDS_ALWAYS,
	.operands = { { .label = "SPEC",
	                .type = VALUE_TRASHED,
	                .param = "specs",
	                .optional = true,
	                .many = true } },
	.flags = { { &flag_dry_run, NULL } },
	.layout = { .rows = "packs",
	            .columns = { { "id", 0 },
	                         { "version", 0 },
	                         { "time", 0 },
	                         { "trash", COLUMN_PATH | COLUMN_RELATIVE | COLUMN_CUT } },
	            .headed = true,
	            .empty = "the trash is empty" },
	.print = print_restore,
};
