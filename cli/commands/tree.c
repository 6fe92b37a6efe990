#include "cli/commands/commands.h"

#include <string.h>
#include <strings.h>

/* What `id` adds to the id of the pack around it; all of it, if it does not start with that. */
static const char *own_part(const char *id, const char *outer)
{
	const size_t length = strlen(outer);
	return length && strncasecmp(id, outer, length) == 0 && id[length] == '.' ? id + length + 1
	                                                                          : id;
}

static void print_tree(const struct invocation *call, const cJSON *result)
{
	if (output_form() != FORM_TERMINAL) {
		print_rows(&call->command->layout, result);
		return;
	}
	const cJSON *packs = member(result, "packs"), *pack;
	const size_t count = (size_t)cJSON_GetArraySize(packs);
	const char **latest = keep_array(count, sizeof *latest); /* the id at each depth */
	struct table *table = table_open(&call->command->layout);
	cJSON_ArrayForEach (pack, packs) {
		const uint64_t depth = member_count(pack, "depth");
		const char *id = member_text(pack, "id");
		const char *outer = depth && depth < count ? latest[depth - 1] : NULL;
		if (depth < count)
			latest[depth] = id;
		cJSON *row = check_alloc(cJSON_Duplicate(pack, true));
		member_delete(row, "id");
		put_text(row, "id", outer ? own_part(id, outer) : id);
		table_take(table, row);
	}
	table_close(table, NULL);
}

const struct command tree_command = {
	.name = "tree",
	.group = GROUP_BROWSE,
	.summary = "show how packs nest in each other",
	.details = "On a terminal a nested pack shows only what its id adds to the one above.",
	.examples = { "tree", "tree 'net.dengine.client*'" },
	.short_ids = SHORT_IDS_ON_TERMINAL,
	.operands = { { .label = "GLOB", .type = VALUE_PACK, .param = "glob", .optional = true } },
	.layout = { .rows = "packs",
	            .columns = { { "id", COLUMN_INDENTED },
	                         { "version", 0 },
	                         { "state", COLUMN_STATE },
	                         { "title", COLUMN_CUT } },
	            .headed = true,
	            .empty = NO_PACKS },
	.print = print_tree,
};
