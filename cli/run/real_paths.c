#include "cli/run/real_paths.h"

#include "cli/support/json.h"

#include <string.h>

/* Keeps a request well below its limit. */
enum { BATCH_BYTES = 1 << 20 };

const cJSON *real_packs(pack_client *client, cJSON *params, bool with_paths, const char *into)
{
	put(params, "dry_run", cJSON_CreateBool(!with_paths));
	if (into)
		put_text(params, "into", into);
	const cJSON *result = session_call(client, "real_packs", params);
	print_notices(member(result, "notices"));
	return member(result, "packs");
}

struct matches {
	const pack_view *view;
	cJSON *rows;
};

static bool add_match(void *context, const pack_entry *entry)
{
	const struct matches *matches = context;
	put_entry(put(matches->rows, NULL, cJSON_CreateObject()), matches->view, entry);
	return true;
}

/* Asks about `row` and those after it that are of the same pack. Returns the first that is left. */
static cJSON *add_real_paths(pack_client *client, cJSON *row, const char *into)
{
	const char *id = member_text(row, "id");
	cJSON *params = object_with_text("id", id), *paths = member_array(params, "paths");
	if (into)
		put_text(params, "into", into);
	cJSON *next = row;
	for (size_t size = 0;
	     next && size < BATCH_BYTES && strcmp(member_text(next, "id"), id) == 0;
	     next = next->next) {
		put_text(paths, NULL, member_text(next, "path"));
		size += strlen(member_text(next, "path"));
	}
	const cJSON *files = member(session_call(client, "real_files", params), "files");
	for (const cJSON *file = files ? files->child : NULL; file && row != next;
	     file = file->next, row = row->next)
		put_text(row, "real", member_bytes(file, "path"));
	return next;
}

const cJSON *real_files(pack_client *client, const char *glob, unsigned flags, const char *into)
{
	struct matches matches = { session_view(client), keep_json(cJSON_CreateArray()) };
	pack_error error;
	if (!pack_find(matches.view, glob, flags, add_match, &matches, &error))
		fail_with(&error);
	for (cJSON *row = matches.rows->child; row;)
		row = add_real_paths(client, row, into);
	return matches.rows;
}
