#include "daemon/store/archive/layout.h"

#include "daemon/index/archive/stray_names.h"
#include "daemon/store/archive/naming.h"
#include "daemon/store/disk/paths.h"
#include "libpack/common/glob.h"

#include <string.h>

/* Globs for a folded name of a file, or of a folder around it. */
static const char *const document_names[] = { "readme*",    "read?me*", "license*",    "licence*",
	                                      "copying*",   "change*",  "authors*",    "credits*",
	                                      "notice*",    "install*", "screenshot*", "preview*",
	                                      "thumbnail*", "*.md",     "*.nfo",       "*.url",
	                                      "*.pdf",      "*.rtf" };
static const char *const document_folders[] = { "doc", "docs", "screenshots", "licenses" };

static bool matches_any(const char *name, const char *const *globs, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (glob_match(globs[i], name))
			return true;
	return false;
}

bool is_document(const char *path, struct arena *arena)
{
	const char *key = name_of(arena, path).key;
	return is_clutter(path) ||
	       matches_any(path_name(key), document_names, COUNT_OF(document_names)) ||
	       matches_any(path_name(path_parent(arena, key)), document_folders,
	                   COUNT_OF(document_folders));
}

static bool is_info(const struct input_entry *entry)
{
	const char *name = path_name(entry->path);
	return entry->record.kind == ZIP_FILE && info_name_rank(name, strlen(name)) &&
	       !entry_is_litter(entry->path);
}

static struct map find_info_folders(const struct input *input, struct arena *arena)
{
	struct map folders = { 0 };
	LIST_EACH (entry, &input->entries) {
		const size_t length = (size_t)(path_name(entry->path) - entry->path);
		if (is_info(entry))
			map_add(arena, &folders,
			        arena_slice(arena, entry->path, length ? length - 1 : 0));
	}
	return folders;
}

/* The outermost pack or folder with an Info on `path`; or NULL. */
static const char *outermost_pack(const char *path, const struct map *info_folders,
                                  struct arena *arena)
{
	char *prefix = arena_text(arena, path);
	for (size_t at = 0, length; path[at]; at += length + (path[at + length] == '/')) {
		length = strcspn(path + at, "/");
		prefix[at + length] = '\0';
		if (is_pack_name(path + at, length) || map_has(info_folders, prefix))
			return prefix;
		prefix[at + length] = path[at + length];
	}
	return NULL;
}

static bool is_within(const char *path, const char *folder)
{
	const size_t length = strlen(folder);
	return strncmp(path, folder, length) == 0 && (path[length] == '/' || !path[length]);
}

static void find_packs(const struct input *input, const struct map *info_folders,
                       struct arena *arena, struct layout *layout)
{
	for (size_t i = 0, count; i < input->entries.count; i += count) {
		const struct input_entry *entry = &input->entries.at[i];
		count = 1;
		if (entry_is_litter(entry->path))
			continue;
		const char *path = outermost_pack(entry->path, info_folders, arena);
		if (!path && entry->record.kind != ZIP_FOLDER)
			LIST_ADD(arena, &layout->left_out, entry->path);
		if (!path)
			continue;
		while (i + count < input->entries.count && is_within(entry[count].path, path))
			count++;
		LIST_ADD(arena, &layout->packs,
		         (struct layout_pack){ path, entry, count, true, NULL });
	}
}

/* "t.a.pack" with an Info stands alone, where "music.pack" belongs to the files around it. */
static bool stands_alone(const struct layout_pack *pack, const struct map *info_folders,
                         struct arena *arena)
{
	const char *stem = name_prefix(arena, NULL, path_name(pack->path));
	const bool is_zip = pack->count == 1 && strcmp(pack->entries->path, pack->path) == 0 &&
	                    pack->entries->record.kind == ZIP_FILE;
	return (is_zip || map_has(info_folders, pack->path)) &&
	       memchr(stem, '.', without_likely_suffix(stem, strlen(stem)));
}

struct layout layout_of(const struct input *input, struct arena *arena)
{
	const struct map info_folders = find_info_folders(input, arena);
	struct layout found = { 0 }, whole = { 0 };
	if (!map_has(&info_folders, ""))
		find_packs(input, &info_folders, arena, &found);
	size_t contents = 0;
	LIST_EACH (path, &found.left_out) {
		contents += !is_document(*path, arena);
		if (is_archive_name(path_name(*path)))
			LIST_ADD(arena, &whole.archives, *path);
	}
	bool all_stand_alone = true;
	LIST_EACH (pack, &found.packs) {
		const char *name = path_name(pack->path);
		all_stand_alone = all_stand_alone && stands_alone(pack, &info_folders, arena);
		pack->has_own_name = found.packs.count > 1 || is_pack_name(name, strlen(name));
	}
	if (found.packs.count && (!contents || all_stand_alone))
		return found;
	if (whole.archives.count < contents)
		whole.archives.count = 0;
	LIST_ADD(arena, &whole.packs,
	         (struct layout_pack){ "", input->entries.at, input->entries.count, false, NULL });
	return whole;
}
