/* ls, which, find and module: questions about files, answered from a view. */
#include "cli/commands/commands.h"
#include "cli/nearest.h"

#include <string.h>
#include <strings.h>

struct search {
	const pack_view *view;
	struct table *table;
};

static struct search search_open(const struct invocation *call)
{
	const pack_view *view = session_view(session_open(call));
	return (struct search){ view, table_open(&call->command->layout) };
}

static int search_close(const struct search *search, bool ok, const pack_error *error)
{
	if (!ok)
		table_fail(search->table, error);
	table_close(search->table, NULL);
	return STATUS_DONE;
}

/* Rows are not kept: a search may match millions of files. */
static bool add_and_delete(const struct search *search, cJSON *row)
{
	const bool more = table_add(search->table, row);
	cJSON_Delete(row);
	return more;
}

void describe_file(cJSON *object, const pack_view *view, const pack_entry *entry)
{
	put_text(object, "id", pack_entry_id(view, entry));
	put_text(object, "path", pack_entry_path(view, entry));
	put_count(object, "size", pack_entry_size(view, entry));
}

void warn_if_incomplete(const pack_view *view)
{
	pack_error error;
	if (!pack_view_check(view, &error))
		notice("some files are unknown, and so cannot win: %s", error.message);
}

static bool offer_name(void *nearest, const char *name, const pack_entry *entry)
{
	(void)entry;
	struct nearest alone = { .word = ((struct nearest *)nearest)->word };
	nearest_offer(&alone, name);
	if (alone.count)
		nearest_add(nearest, keep_printf("%s", name), alone.distance);
	return true;
}

/* Names the first part of `path` that is not there, with what is there in its place. */
_Noreturn static void fail_for_absence(const pack_view *view, const char *path)
{
	pack_error error;
	if (!pack_view_check(view, &error))
		fail_with(&error);
	if (!pack_loaded(view, 0))
		fail(PACK_ERROR_NOT_FOUND,
		     "there is no %s, as nothing is loaded\n  try: packctl list, then packctl load "
		     "ID",
		     path);
	struct nearest nearest = { 0 };
	char *folder = keep_printf("%s", path);
	for (bool listed = false; !listed && *folder;) {
		char *slash = strrchr(folder, '/');
		nearest = (struct nearest){ .word = keep_printf("%s", slash ? slash + 1 : folder) };
		*(slash ? slash : folder) = '\0';
		listed = *nearest.word && pack_list(view, folder, offer_name, &nearest, NULL);
	}
	if (strcasecmp(folder, "/packs") == 0)
		fail(PACK_ERROR_NOT_FOUND, "no loaded pack provides %s%s\n  try: %s", nearest.word,
		     nearest_question(&nearest),
		     nearest.count ? "packctl links"
		                   : keep_printf("packctl load %s", nearest.word));
	fail(PACK_ERROR_NOT_FOUND, "no loaded pack has %s%s\n  try: packctl ls%s%s", path,
	     nearest_question(&nearest), *folder ? " " : "", folder);
}

static bool stop_at_once(void *context, const char *name, const pack_entry *entry)
{
	(void)context;
	(void)name;
	(void)entry;
	return false;
}

const pack_entry *lookup_or_fail(const pack_view *view, const char *path)
{
	const pack_entry *entry = pack_lookup(view, path);
	if (!entry && pack_list(view, path, stop_at_once, NULL, NULL))
		fail(PACK_ERROR_NOT_FOUND, "'%s' is a folder\n  try: packctl ls %s", path, path);
	if (!entry)
		fail_for_absence(view, path);
	return entry;
}

static bool add_folder_entry(void *context, const char *name, const pack_entry *entry)
{
	const struct search *search = context;
	cJSON *row = need(cJSON_CreateObject());
	const bool marked = !entry && output_form() == FORM_TERMINAL;
	put_text(row, "name", marked ? keep_printf("%s/", name) : name);
	put_text(row, "type", entry ? "file" : "folder");
	if (entry)
		describe_file(row, search->view, entry);
	return add_and_delete(search, row);
}

int run_ls(const struct invocation *call)
{
	struct search search = search_open(call);
	const char *path = first_operand(call);
	pack_error error;
	if (pack_list(search.view, path, add_folder_entry, &search, &error))
		return search_close(&search, true, &error);
	const pack_entry *file = pack_lookup(search.view, path);
	if (file) {
		const char *within = pack_entry_path(search.view, file),
			   *slash = strrchr(within, '/');
		add_folder_entry(&search, slash ? slash + 1 : within, file);
	} else if (error.code == PACK_ERROR_NOT_FOUND) {
		fail_for_absence(search.view, path);
	}
	return search_close(&search, file, &error);
}

static bool add_file(void *context, const pack_entry *entry)
{
	const struct search *search = context;
	cJSON *row = need(cJSON_CreateObject());
	describe_file(row, search->view, entry);
	return add_and_delete(search, row);
}

int run_which(const struct invocation *call)
{
	struct search search = search_open(call);
	const char *path = first_operand(call);
	const pack_entry *winner = lookup_or_fail(search.view, path);
	pack_error error;
	bool ok = true;
	if (flag_value(call, FLAG_ALL)) {
		ok = pack_find(search.view, path, PACK_LITERAL, add_file, &search, &error);
	} else {
		warn_if_incomplete(search.view);
		add_file(&search, winner);
	}
	return search_close(&search, ok, &error);
}

int run_find(const struct invocation *call)
{
	struct search search = search_open(call);
	pack_error error;
	const unsigned choice = flag_value(call, FLAG_WINNERS) ? PACK_WINNERS : 0;
	const bool ok =
		pack_find(search.view, first_operand(call), choice, add_file, &search, &error);
	return search_close(&search, ok, &error);
}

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
	const struct search *search = context;
	cJSON *row = need(cJSON_CreateObject());
	describe_module(row, search->view, name, entry);
	return add_and_delete(search, row);
}

static int print_module(const pack_view *view, const char *name)
{
	static const struct layout path_alone = { .columns = { { "path", 0 } } };
	warn_if_incomplete(view);
	const pack_entry *entry = pack_module(view, name, NULL);
	if (!entry) {
		struct nearest nearest = { .word = name };
		pack_modules(view, NULL, offer_name, &nearest, NULL);
		fail(PACK_ERROR_NOT_FOUND,
		     "no loaded pack has a module %s in its importPath%s\n  try: packctl module",
		     name, nearest_question(&nearest));
	}
	cJSON *row = keep_json(cJSON_CreateObject());
	describe_module(row, view, name, entry);
	if (output_form() == FORM_JSON)
		print_json(row);
	else
		print_rows(&path_alone, row);
	return STATUS_DONE;
}

int run_module(const struct invocation *call)
{
	if (call->operand_count)
		return print_module(session_view(session_open(call)), first_operand(call));
	struct search search = search_open(call);
	pack_error error;
	const bool ok = pack_modules(search.view, NULL, add_module, &search, &error);
	return search_close(&search, ok, &error);
}
