#include "cli/commands/commands.h"
#include "cli/commands/file_search.h"
#include "cli/core/params.h"
#include "cli/print/fields.h"

#include <string.h>

static const struct flag flag_raw = {
	.name = "--raw",
	.help = "print its Info as it is written, and the files that it includes",
};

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
	fields_add(table, result, (const char *const[]){ "patches", "problems", "try", NULL });
	table_close(table, NULL);
}

/* With a heading if there are several, and as text that cannot control a terminal. */
static void print_raw_file(const cJSON *file, bool is_alone)
{
	if (!is_alone)
		text_add_styled(out, BOLD,
		                keep_printf("# %s\n", escaped(member_text(file, "path"))));
	const char *bytes = member_bytes(file, "hex");
	if (output_form() == FORM_PIPED) {
		print_info_file(NULL, file, NULL);
	} else {
		for (const char *end; (end = strstr(bytes, "\r\n")); bytes = end + 1)
			text_add_escaped(out, keep_printf("%.*s", (int)(end - bytes), bytes),
			                 ESCAPE_IN_LINES);
		text_add_escaped(out, bytes, ESCAPE_IN_LINES);
	}
	if ((!is_alone || output_form() == FORM_TERMINAL) && out->length &&
	    out->data[out->length - 1] != '\n')
		text_add(out, "\n");
}

static int run_info(const struct invocation *call)
{
	if (!flag_value(call, &flag_raw))
		return run_plain(call);
	const cJSON *params = params_of(call);
	const cJSON *pack = session_call(session_open(call), "info_files", params);
	const cJSON *files = member(pack, "files"), *file;
	if (!cJSON_GetArraySize(files))
		fail(PACK_ERROR_NOT_FOUND, "%s has no Info\n  try: packctl info %s",
		     member_text(pack, "id"), keep_shell_word(first_operand(call)));
	cJSON *result = keep_object();
	cJSON_ArrayForEach (file, files) {
		if (output_form() == FORM_JSON)
			print_info_file(member_text(pack, "id"), file,
			                member_array(result, "files"));
		else
			print_raw_file(file, !files->child->next);
	}
	if (output_form() == FORM_JSON)
		print_json(result);
	print_notices(member(pack, "notices"));
	return STATUS_DONE;
}

const struct command info_command = {
	.name = "info",
	.group = GROUP_BROWSE,
	.summary = "show one pack's details, copies and problems",
	.details = "The pack need not be loaded.",
	.examples = { "info net.dengine.client", "info 'net.dengine.base>=2' --raw" },
	.mistaken_for = "show describe",
	.short_ids = SHORT_IDS_ON_TERMINAL,
	.operands = { { .label = "SPEC", .type = VALUE_PACK, .param = "spec" } },
	.flags = { { &flag_raw, NULL } },
	.print = print_info,
	.run = run_info,
};
