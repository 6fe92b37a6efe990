#include "cli/run/export.h"

#include "cli/commands/commands.h"
#include "cli/run/tree_source.h"
#include "cli/support/paths.h"

#include <string.h>

enum { NAMED_LIMIT = 10 };

static size_t count_changes(const cJSON *result, const char *change)
{
	size_t count = 0;
	const cJSON *changes = member(result, "changes"), *row;
	cJSON_ArrayForEach (row, changes)
		count += strcmp(member_text(row, "change"), change) == 0;
	return count;
}

static void add_notice_of_kept(cJSON *result)
{
	const size_t count = count_changes(result, "kept");
	struct text *names = text_create();
	size_t named = 0;
	const cJSON *changes = member(result, "changes"), *row;
	cJSON_ArrayForEach (row, changes)
		if (strcmp(member_text(row, "change"), "kept") == 0 && named++ < NAMED_LIMIT)
			text_printf(names, "\n  %s", member_text(row, "path"));
	if (count)
		put_notice(result,
		           "left %s alone, where someone else has made or changed "
		           "something:%s%s\n"
		           "  try: moving that away, and exporting again",
		           counted(count, "path"), names->data,
		           count > NAMED_LIMIT ? "\n  and more" : "");
}

/* A first export may have thousands of rows, which nobody reads. */
static void print_export(const struct invocation *call, const cJSON *result)
{
	if (output_form() != FORM_TERMINAL || flag_value(call, &flag_dry_run)) {
		print_rows(&call->command->layout, result);
		return;
	}
	text_printf(out, "%s in %s: %zu new, %zu changed, %zu removed\n",
	            counted(member_count(result, "files"), "file"),
	            escaped(shorten_paths(member_text(result, "folder"))),
	            count_changes(result, "+"), count_changes(result, "~"),
	            count_changes(result, "-"));
}

static int run_export(const struct invocation *call)
{
	const char *base = base_folder(call), *folder = target_folder(first_operand(call));
	if (base && path_is_within(base, folder))
		fail(PACK_ERROR_REFUSED,
		     "cannot export to %s: it has the base, whose files would have to be replaced\n"
		     "  try: another folder, or packctl mount, which covers them",
		     folder);
	pack_client *client = session_open(call);
	check_target(client, folder, "export to");
	cJSON *result = export_tree(client, base, folder, flag_value(call, &flag_dry_run));
	add_notice_of_kept(result);
	return print_result(call, result);
}

const struct command export_command = {
	.name = "export",
	.group = GROUP_FILES,
	.summary = "write the merged tree to a folder, as plain files",
	.details = "A second run writes only what has changed. It never replaces or removes a file "
		   "that someone else has made or changed.",
	.examples = { "export merged", "export merged --base /usr/share/games/neverball" },
	.mistaken_for = "deploy extract",
	.operands = { { .label = "DIR", .type = VALUE_FOLDER } },
	.flags = { { &flag_base, NULL }, { &flag_dry_run, NULL } },
	.layout = { .rows = "changes",
	            .columns = { { "change", COLUMN_STATE }, { "path", COLUMN_PATH } },
	            .empty = "the folder is up to date" },
	.print = print_export,
	.run = run_export,
};
