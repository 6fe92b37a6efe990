#include "cli/commands/file_search.h"

#include "cli/core/session.h"
#include "cli/support/json.h"
#include "cli/support/nearest.h"

#include <string.h>
#include <strings.h>

struct file_search file_search_open(const struct invocation *call)
{
	pack_client *client = session_open(call);
	const pack_view *view = session_view(client);
	struct table *table = table_open(&call->command->layout);
	for (size_t i = 0; output_form() == FORM_TERMINAL && pack_loaded(view, i); i++)
		table_know_id(table, pack_loaded(view, i));
	return (struct file_search){ client, view, table };
}

int file_search_close(const struct file_search *search, bool ok, const pack_error *error)
{
	if (!ok)
		table_fail(search->table, error);
	table_close(search->table, NULL);
	return STATUS_DONE;
}

bool file_search_add_file(void *context, const pack_entry *entry)
{
	const struct file_search *search = context;
	cJSON *row = check_alloc(cJSON_CreateObject());
	put_entry(row, search->view, entry);
	return table_take(search->table, row);
}

void print_info_file(const char *id, const cJSON *file, cJSON *described)
{
	const char *bytes = member_bytes(file, "hex");
	const size_t size = strlen(member_text(file, "hex")) / 2;
	if (!described) {
		text_add_bytes(out, bytes, size);
		return;
	}
	cJSON *object = put(described, NULL, cJSON_CreateObject());
	put_text(object, "id", id);
	put_text(object, "path", member_text(file, "path"));
	put_count(object, "size", size);
	put_bytes(object, bytes, size);
}

void warn_if_incomplete(const pack_view *view)
{
	pack_error error;
	if (!pack_view_check(view, &error))
		notice("some files are unknown, and so cannot win: %s", error.message);
}

bool offer_name(void *nearest, const char *name, const pack_entry *entry)
{
	(void)entry;
	struct nearest alone = { .word = ((struct nearest *)nearest)->word };
	nearest_offer(&alone, name);
	if (alone.count)
		nearest_add(nearest, keep_printf("%s", name), alone.distance);
	return true;
}

/* Loaded or not. */
static bool has_provider(pack_client *client, const char *name)
{
	cJSON *params = object_with_text("name", name);
	put_true(params, "all");
	return cJSON_GetArraySize(member(session_call(client, "provides", params), "providers"));
}

void fail_for_absence(pack_client *client, const pack_view *view, const char *path)
{
	pack_error error;
	if (!pack_view_check(view, &error))
		fail_with(&error);
	if (!pack_loaded(view, 0) && strncasecmp(path, "/packs/", strlen("/packs/")) != 0)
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
	if (strcasecmp(folder, "/packs") == 0) {
		/* Only packd knows the packs that are not loaded, and its refusal names them. */
		if (!nearest.count || has_provider(client, nearest.word))
			session_call(client, "provides", object_with_text("name", nearest.word));
		fail(PACK_ERROR_NOT_FOUND, "no loaded pack provides %s%s\n  try: packctl links",
		     nearest.word, nearest_question(&nearest));
	}
	fail(PACK_ERROR_NOT_FOUND, "no loaded pack has %s%s\n  try: packctl ls%s%s", path,
	     nearest_question(&nearest), *folder ? " " : "",
	     *folder ? keep_shell_word(folder) : "");
}

const pack_entry *lookup_or_fail(pack_client *client, const pack_view *view, const char *path)
{
	const pack_entry *entry = pack_lookup(view, path);
	pack_status status;
	if (!entry && pack_stat(view, path, &status, NULL) && status.is_folder)
		fail(PACK_ERROR_NOT_FOUND, "'%s' is a folder\n  try: packctl ls %s", path,
		     keep_shell_word(path));
	if (!entry)
		fail_for_absence(client, view, path);
	return entry;
}
