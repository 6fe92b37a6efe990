#include "cli/commands/commands.h"
#include "cli/commands/file_search.h"

static const struct flag flag_winners = {
	.name = "--winners",
	.help = "leave out files that a later pack hides",
};

static int run_find(const struct invocation *call)
{
	struct file_search search = file_search_open(call);
	pack_error error;
	const unsigned choice = flag_value(call, &flag_winners) ? PACK_WINNERS : 0;
	const bool ok = pack_find(search.view, first_operand(call), choice, file_search_add_file,
	                          &search, &error);
	return file_search_close(&search, ok, &error);
}

const struct command find_command = {
	.name = "find",
	.group = GROUP_FILES,
	.summary = "search the files of the loaded packs, in load order",
	.details = "A GLOB without / matches file names at any depth. ** crosses folders.",
	.examples = { "find '*.dei'", "find 'shaders/**' --winners" },
	.mistaken_for = "search locate",
	.operands = { { .label = "GLOB", .type = VALUE_ENTRY } },
	.flags = { { &flag_winners, NULL } },
	.layout = { .rows = "files",
	            .columns = { { "id", 0 }, { "path", 0 } },
	            .headed = true,
	            .empty = "no file of a loaded pack matches" },
	.run = run_find,
};
