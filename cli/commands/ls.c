#include "cli/commands/commands.h"
#include "cli/commands/file_search.h"

#include <string.h>

static bool add_folder_entry(void *context, const char *name, const pack_entry *entry)
{
	const struct file_search *search = context;
	cJSON *row = check_alloc(cJSON_CreateObject());
	const bool marked = !entry && output_form() == FORM_TERMINAL;
	put_text(row, "name", marked ? keep_printf("%s/", name) : name);
	put_text(row, "type", entry ? "file" : "folder");
	if (entry)
		put_entry(row, search->view, entry);
	return table_take(search->table, row);
}

static int run_ls(const struct invocation *call)
{
	struct file_search search = file_search_open(call);
	const char *path = first_operand(call);
	pack_error error;
	if (pack_list(search.view, path, add_folder_entry, &search, &error))
		return file_search_close(&search, true, &error);
	const pack_entry *file = pack_lookup(search.view, path);
	if (file) {
		const char *within = pack_entry_path(search.view, file),
			   *slash = strrchr(within, '/');
		add_folder_entry(&search, slash ? slash + 1 : within, file);
	} else if (error.code == PACK_ERROR_NOT_FOUND) {
		fail_for_absence(search.client, search.view, path);
	}
	return file_search_close(&search, file, &error);
}

const struct command ls_command = {
	.name = "ls",
	.group = GROUP_FILES,
	.summary = "list a folder of the loaded packs",
	.details = "A bare PATH is in all loaded packs, merged. /packs/NAME/PATH is in the pack "
		   "that provides NAME.",
	.examples = { "ls", "ls /packs", "ls /packs/feature.lensflares" },
	.mistaken_for = "dir files",
	.short_ids = SHORT_IDS_ON_TERMINAL,
	.operands = { { .label = "PATH", .type = VALUE_ENTRY, .optional = true, .fallback = "" } },
	.layout = { .rows = "entries",
	            .columns = { { "name", 0 },
	                         { "size", COLUMN_NUMBER | COLUMN_TERMINAL },
	                         { "id", COLUMN_TERMINAL | COLUMN_SHORT } },
	            .headed = true,
	            .empty = "there are no files here" },
	.run = run_ls,
};
