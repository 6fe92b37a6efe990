#include "cli/commands/commands.h"
#include "cli/commands/file_search.h"
#include "cli/support/nearest.h"

static void describe_module(cJSON *row, const pack_view *view, const char *name,
                            const pack_entry *entry)
{
	const char *id = pack_entry_id(view, entry);
	put_text(row, "name", name);
	put_text(row, "id", id);
	put_text(row, "path", keep_printf("/packs/%s/%s", id, pack_entry_path(view, entry)));
}

static bool add_module(void *context, const char *name, const pack_entry *entry)
{
	const struct file_search *search = context;
	cJSON *row = check_alloc(cJSON_CreateObject());
	describe_module(row, search->view, name, entry);
	return table_take(search->table, row);
}

static int print_module(const pack_view *view, const char *name)
{
	static const struct table_layout path_alone = { .columns = { { "path", 0 } } };
	warn_if_incomplete(view);
	const pack_entry *entry = pack_module(view, name, NULL);
	if (!entry) {
		struct nearest nearest = { .word = name };
		pack_modules(view, NULL, offer_name, &nearest, NULL);
		fail(PACK_ERROR_NOT_FOUND,
		     "no loaded pack has a module %s in its importPath%s\n  try: packctl module",
		     name, nearest_question(&nearest));
	}
	cJSON *row = keep_object();
	describe_module(row, view, name, entry);
	if (output_form() == FORM_JSON)
		print_json(row);
	else
		print_rows(&path_alone, row);
	return STATUS_DONE;
}

static int run_module(const struct invocation *call)
{
	if (call->operand_count)
		return print_module(session_view(session_open(call)), first_operand(call));
	struct file_search search = file_search_open(call);
	pack_error error;
	const bool ok = pack_modules(search.view, NULL, add_module, &search, &error);
	return file_search_close(&search, ok, &error);
}

const struct command module_command = {
	.name = "module",
	.group = GROUP_FILES,
	.summary = "show where a script module is, or list them all",
	.examples = { "module gui", "module" },
	.operands = { { .label = "NAME", .type = VALUE_MODULE, .optional = true } },
	.layout = { .rows = "modules",
	            .columns = { { "name", 0 }, { "path", 0 } },
	            .headed = true,
	            .empty = "no loaded pack has a module" },
	.run = run_module,
};
