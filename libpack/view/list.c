/* The contents of a folder. */
#include "libpack/common/segments.h"
#include "libpack/view/matches.h"
#include "libpack/view/path.h"
#include "libpack/view/view.h"

#include <string.h>

/* A file and a folder may share a name. The file sorts first, and both are listed. */
#define FOLDER_RANK ((uint64_t)1 << 32)

struct folder_visitor {
	pack_folder_fn *visit;
	void *context;
};

static bool visit_name(void *context, const char *name, const char *id)
{
	const struct folder_visitor *visitor = context;
	(void)id;
	return visitor->visit(visitor->context, name, NULL);
}

static bool add_children(const pack_view *view, uint32_t number, const struct path_key *folder,
                         bool merged, struct match_list *matches, pack_error *error)
{
	struct file_slice files;
	if (!part_files(view, number, &files, error))
		return false;
	files = files_under(files, folder->text, folder->length);
	for (const pack_entry *file; (file = files_next(&files));) {
		const char *name = file->key + folder->length;
		const size_t length = strcspn(name, "/");
		if (name[length])
			files = files_after(files, file->key, folder->length + length + 1);
		if (!merged || !is_info_key(file->key, file->key_length))
			matches_add(matches,
			            (struct view_match){ .key = name,
			                                 .length = length,
			                                 .rank = part_rank(view, number) +
			                                         (name[length] ? FOLDER_RANK : 0),
			                                 .file = file });
	}
	return true;
}

/* Of the matches with one name, the last is the winner, and spells the name. */
static bool visit_matches(const pack_view *view, const struct match_list *matches, size_t depth,
                          const struct folder_visitor *visitor, pack_error *error)
{
	struct buffer name = { 0 };
	for (size_t i = 0, end = 0; i < matches->count; i++) {
		const struct view_match *match = &matches->at[i];
		const bool is_folder = match->rank >= FOLDER_RANK;
		if (i == end)
			end = matches_group_end(matches, i);
		if (i + 1 < end && (match[1].rank >= FOLDER_RANK) == is_folder)
			continue;
		size_t length;
		const char *text = path_segment(pack_entry_path(view, match->file), depth, &length);
		buffer_truncate(&name, 0);
		buffer_add(&name, text, length);
		if (name.failed ||
		    !visitor->visit(visitor->context, name.data, is_folder ? NULL : match->file))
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
                       const struct path_key *key, const struct folder_visitor *visitor,
                       pack_error *error)
{
	const uint32_t count = provider ? 1 : view->loaded_count;
	struct match_list matches = { 0 };
	bool ok = true;
	for (uint32_t i = 0; ok && i < count; i++)
		ok = add_children(view, provider ? provider->number : loaded_at(view, i), key,
		                  !provider, &matches, error);
	ok = ok && matches_sort(&matches, error) &&
	     visit_matches(view, &matches, count_slashes(key->text), visitor, error) &&
	     (provider ? part_is_complete(view, provider->number, error)
	               : view_is_complete(view, error)) &&
	     (matches.count || !key->length || fail_no_folder(view, folder, error));
	matches_free(&matches);
	return ok;
}

bool pack_list(const pack_view *view, const char *folder, pack_folder_fn *visit, void *context,
               pack_error *error)
{
	struct folder_visitor visitor = { visit, context };
	const struct split_path split = path_split(folder ? folder : "");
	struct provider provider;
	if (split.scope == SCOPE_PACKS)
		return pack_names(view, NULL, visit_name, &visitor, error);
	const bool named = split.scope == SCOPE_NAMED;
	if (named && !provider_find(view, split.name, split.name_length, &provider))
		return error_set(error, PACK_ERROR_NOT_FOUND, "no loaded pack provides %.*s",
		                 (int)split.name_length, split.name);
	struct path_key key;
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
