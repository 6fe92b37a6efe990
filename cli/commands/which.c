#include "cli/commands/commands.h"
#include "cli/commands/file_search.h"

static int run_which(const struct invocation *call)
{
	struct file_search search = file_search_open(call);
	const char *path = first_operand(call);
	const pack_entry *winner = lookup_or_fail(search.client, search.view, path);
	pack_error error;
	bool ok = true;
	if (flag_value(call, &flag_all)) {
		ok = pack_find(search.view, path, PACK_LITERAL, file_search_add_file, &search,
		               &error);
	} else {
		warn_if_incomplete(search.view);
		file_search_add_file(&search, winner);
	}
	return file_search_close(&search, ok, &error);
}

const struct command which_command = {
	.name = "which",
	.group = GROUP_FILES,
	.summary = "name the pack whose copy of a file wins",
	.examples = { "which helpstrings.txt", "which shaders.dei --all" },
	.mistaken_for = "owner who",
	.short_ids = SHORT_IDS_ON_TERMINAL,
	.operands = { { .label = "PATH", .type = VALUE_ENTRY } },
	.flags = { { &flag_all, "name every pack that has it, in load order" } },
	.layout = { .rows = "files", .columns = { { "id", 0 } } },
	.run = run_which,
};
