/* A ZIP of a pack's folder, instead of its contents, is the commonest mistake in making one. */
#include "daemon/index/archive/archive_index.h"

/* The length of the folders, with the last '/', that every entry is in. */
static size_t shared_folders(const struct archive_index *index, const char *longest)
{
	size_t shared = strlen(longest);
	for (size_t i = 0; i < index->count && shared; i++) {
		const struct archive_entry *entry = &index->entries[i];
		size_t same = 0;
		while (same < shared && entry->path[same] == longest[same])
			same++;
		if (entry->kind == ZIP_FOLDER && same == entry->length)
			continue;
		while (same && longest[same - 1] != '/')
			same--;
		shared = same;
	}
	return shared;
}

static bool has_info_at(const struct archive_index *index, size_t folder_length)
{
	for (size_t i = 0; i < index->count; i++) {
		const struct archive_entry *entry = &index->entries[i];
		if (entry->kind == ZIP_FILE && entry->length > folder_length &&
		    info_name_rank(entry->path + folder_length, entry->length - folder_length))
			return true;
	}
	return false;
}

static bool same_pack(struct arena *arena, const char *folder, const char *file_name)
{
	if (!file_name || !is_pack_name(file_name, strlen(file_name)))
		return false;
	const struct name a = name_of(arena, name_prefix(arena, NULL, folder));
	const struct name b = name_of(arena, name_prefix(arena, NULL, file_name));
	return name_same(&a, &b);
}

/* A pack folder of another name is a nested pack, however alone it is. */
static size_t wrapper_length(struct arena *arena, const struct archive_origin *origin,
                             struct archive_index *index, const char *path)
{
	const size_t shared = shared_folders(index, path);
	size_t wrapper = 0;
	for (size_t at = 0, end; at < shared; at = end) {
		const size_t length = strcspn(path + at, "/");
		end = at + length + 1;
		if (!is_pack_name(path + at, length)) {
			if (at == wrapper && has_info_at(index, end))
				return end;
			continue;
		}
		const char *folder = arena_slice(arena, path + at, length);
		if (!same_pack(arena, folder, origin->file_name) &&
		    !same_pack(arena, folder, origin->other_name)) {
			index->sole_pack = folder;
			break;
		}
		wrapper = end;
	}
	return wrapper;
}

void archive_index_unwrap(struct arena *arena, const struct archive_origin *origin,
                          struct archive_index *index)
{
	size_t sample = 0;
	while (sample + 1 < index->count && index->entries[sample].kind == ZIP_FOLDER)
		sample++;
	const char *path = index->count ? index->entries[sample].path : "";
	const size_t wrapper = wrapper_length(arena, origin, index, path);
	if (!wrapper)
		return;
	problem_add(arena, &index->nodes.at->problems, SEVERITY_ADVICE, (struct origin){ "", 0 },
	            "everything in the ZIP is inside the folder %.*s, which is taken for the pack; "
	            "zip the folder's contents instead, as packctl build does",
	            (int)wrapper, path);
	for (size_t i = 0; i < index->count; i++) {
		struct archive_entry *entry = &index->entries[i];
		const size_t cut = entry->length < wrapper ? entry->length : wrapper;
		entry->path += cut;
		entry->length = (uint16_t)(entry->length - cut);
	}
}
