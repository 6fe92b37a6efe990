#include "cli/commands/commands.h"
#include "cli/commands/file_search.h"
#include "cli/run/real_paths.h"

#include <string.h>

static const struct flag flag_winners = {
	.name = "--winners",
	.help = "leave out files that a later pack hides",
};

static const struct flag flag_real = {
	.name = "--real",
	.help = "print paths on disk, taking files out of archives",
};

static void print_with_nul(const char *line)
{
	text_add_bytes(out, line, strlen(line) + 1);
}

static int print_real(const struct invocation *call, unsigned choice, bool nul)
{
	struct table_layout layout = { .rows = "files",
		                       .columns = { { "real", COLUMN_PATH } },
		                       .empty = call->command->layout.empty };
	const cJSON *files = real_files(session_open(call), first_operand(call), choice, NULL),
		    *file;
	struct table *table = nul ? NULL : table_open(&layout);
	cJSON_ArrayForEach (file, files) {
		if (nul)
			print_with_nul(member_text(file, "real"));
		else if (!table_add(table, file))
			break;
	}
	if (table)
		table_close(table, NULL);
	return STATUS_DONE;
}

static bool print_match_with_nul(void *view, const pack_entry *entry)
{
	text_add(out, pack_entry_id(view, entry));
	text_add(out, "\t");
	print_with_nul(pack_entry_path(view, entry));
	return output_flush_if_full();
}

static int run_find(const struct invocation *call)
{
	const unsigned choice = flag_value(call, &flag_winners) ? PACK_WINNERS : 0;
	const bool nul = flag_value(call, &flag_null) && output_form() != FORM_JSON;
	pack_error error;
	if (flag_value(call, &flag_real))
		return print_real(call, choice, nul);
	if (nul) {
		pack_view *view = session_view(session_open(call));
		if (!pack_find(view, first_operand(call), choice, print_match_with_nul, view,
		               &error))
			fail_with(&error);
		return STATUS_DONE;
	}
	struct file_search search = file_search_open(call);
	const bool ok = pack_find(search.view, first_operand(call), choice, file_search_add_file,
	                          &search, &error);
	return file_search_close(&search, ok, &error);
}

const struct command find_command = {
	.name = "find",
	.group = GROUP_FILES,
	.summary = "search the files of the loaded packs, in load order",
	.details = "A GLOB without / matches file names at any depth. ** crosses folders.",
	.examples = { "find '*.dei'", "find 'shaders/**' --winners", "find '*.wad' --real -0" },
	.mistaken_for = "locate",
	.short_ids = SHORT_IDS_ON_TERMINAL,
	.operands = { { .label = "GLOB", .type = VALUE_ENTRY } },
	.flags = { { &flag_winners, NULL }, { &flag_real, NULL }, { &flag_null, NULL } },
	.layout = { .rows = "files",
	            .columns = { { "id", COLUMN_SHORT }, { "path", 0 } },
	            .headed = true,
	            .empty = "no file of a loaded pack matches" },
	.run = run_find,
};
