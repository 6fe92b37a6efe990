/* The contents of a folder. */
#include "libpack/view/path.h"
#include "libpack/view/rows.h"
#include "libpack/view/view.h"

#include <string.h>

/* A file and a folder may share a name. The file sorts first, and both are listed. */
#define FOLDER_RANK ((uint64_t)1 << 32)

struct visitor {
	pack_folder_fn *visit;
	void *context;
};

static bool visit_name(void *context, const char *name, const char *id)
{
	const struct visitor *visitor = context;
	(void)id;
	return visitor->visit(visitor->context, name, NULL);
}

static bool add_children(const pack_view *view, uint32_t number, const struct key *folder,
                         bool merged, struct rows *rows, pack_error *error)
{
	struct file_run files;
	if (!part_files(view, number, &files, error))
		return false;
	files = files_under(files, folder->text, folder->length);
	for (size_t i = 0, step; i < files.count; i += step) {
		const pack_entry *file = files.at[i];
		const char *name = file->key + folder->length;
		const size_t length = strcspn(name, "/");
		const struct file_run rest = { files.at + i, files.count - i };
		step = name[length]
		               ? files_under(rest, file->key, folder->length + length + 1).count
		               : 1;
		if (!merged || !is_info_key(file->key, file->key_length))
			rows_add(rows, (struct row){ .key = name,
			                             .length = length,
			                             .rank = view->ranks[number] +
			                                     (name[length] ? FOLDER_RANK : 0),
			                             .file = file });
	}
	return true;
}

/* Of the rows with one name, the last is the winner, and spells the name. */
static bool visit_rows(const pack_view *view, const struct rows *rows, size_t depth,
                       const struct visitor *visitor, pack_error *error)
{
	struct buffer name = { 0 };
	for (size_t i = 0, end = 0; i < rows->count; i++) {
		const struct row *row = &rows->at[i];
		const bool is_folder = row->rank >= FOLDER_RANK;
		if (i == end)
			end = rows_group_end(rows, i);
		if (i + 1 < end && (row[1].rank >= FOLDER_RANK) == is_folder)
			continue;
		size_t length;
		const char *text = path_segment(pack_entry_path(view, row->file), depth, &length);
		buffer_truncate(&name, 0);
		buffer_add(&name, text, length);
		if (name.failed ||
		    !visitor->visit(visitor->context, name.data, is_folder ? NULL : row->file))
			break;
	}
	const bool ok = !name.failed || error_memory(error);
	buffer_free(&name);
	return ok;
}

static bool fail_no_folder(const pack_view *view, const char *folder, pack_error *error)
{
	return error_set(error, PACK_ERROR_NOT_FOUND,
	                 pack_lookup(view, folder) ? "%s is a file, not a folder"
	                                           : "no loaded pack has a folder %s",
	                 folder);
}

/* `provider` is NULL for the merged tree. */
static bool list_packs(const pack_view *view, const struct provider *provider, const char *folder,
                       const struct key *key, const struct visitor *visitor, pack_error *error)
{
	const uint32_t *numbers = provider ? &provider->number : view->loaded;
	const uint32_t count = provider ? 1 : view->loaded_count;
	struct rows rows = { 0 };
	bool ok = true;
	for (uint32_t i = 0; ok && i < count; i++)
		ok = add_children(view, numbers[i], key, !provider, &rows, error);
	ok = ok && rows_sort(&rows, error) &&
	     visit_rows(view, &rows, count_slashes(key->text), visitor, error) &&
	     (provider ? part_is_complete(view, provider->number, error)
	               : pack_view_check(view, error)) &&
	     (rows.count || !key->length || fail_no_folder(view, folder, error));
	rows_free(&rows);
	return ok;
}

bool pack_list(const pack_view *view, const char *folder, pack_folder_fn *visit, void *context,
               pack_error *error)
{
	struct visitor visitor = { visit, context };
	const struct split_path split = path_split(folder ? folder : "");
	struct provider provider;
	if (split.realm == REALM_PACKS)
		return pack_names(view, NULL, visit_name, &visitor, error);
	const bool named = split.realm == REALM_NAMED;
	if (named && !provider_find(view, split.name, split.name_length, &provider))
		return error_set(error, PACK_ERROR_NOT_FOUND, "no loaded pack provides %.*s",
		                 (int)split.name_length, split.name);
	struct key key;
	key_start(&key);
	const bool inside = key_walk(&key, split.rest, strlen(split.rest));
	key_end_folder(&key);
	bool ok;
	if (key.failed)
		ok = error_memory(error);
	else if (!inside)
		ok = error_set(error, PACK_ERROR_NOT_FOUND, "%s leads outside the packs", folder);
	else
		ok = list_packs(view, named ? &provider : NULL, folder, &key, &visitor, error);
	key_free(&key);
	return ok;
}
