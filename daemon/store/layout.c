#include "daemon/store/layout.h"

#include "daemon/index/pack/pack.h"
#include "daemon/store/paths.h"
#include "libpack/common/unicode.h"

#include <string.h>

static const char *const document_names[] = { "readme",  "license", "licence", "copying", "change",
	                                      "authors", "credits", "notice",  "install" };

/* In the order in which they are taken off. */
static const char *const archive_suffixes[] = { ".gz",   ".bz2", ".xz",   ".zst", ".lz4",
	                                        ".lzma", ".lz",  ".tar",  ".tgz", ".tbz",
	                                        ".tbz2", ".txz", ".tzst", ".7z",  ".pk7",
	                                        ".zip",  ".pk3", ".pk4",  ".pack" };

static size_t without_suffix(const char *name, size_t length, const char *suffix)
{
	const size_t size = strlen(suffix);
	return length > size && ascii_same(name + length - size, suffix, size) ? length - size
	                                                                       : length;
}

const char *layout_pack_name(const char *name, bool is_folder, struct arena *arena)
{
	size_t length = strlen(name);
	if (is_pack_name(name, length))
		return name;
	for (size_t i = 0; !is_folder && i < COUNT_OF(archive_suffixes); i++)
		length = without_suffix(name, length, archive_suffixes[i]);
	return arena_printf(arena, "%.*s.pack", (int)length, name);
}

static bool is_document(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(document_names); i++) {
		if (ascii_same(name, document_names[i], strlen(document_names[i])))
			return true;
	}
	return without_suffix(name, strlen(name), ".md") < strlen(name);
}

/* How much of `path` names the outermost pack on it; 0 if there is none. */
static size_t pack_length(const char *path)
{
	for (size_t at = 0, length; path[at]; at += length + (path[at + length] == '/')) {
		length = strcspn(path + at, "/");
		if (is_pack_name(path + at, length))
			return at + length;
	}
	return 0;
}

static bool is_under(const char *path, const char *folder)
{
	const size_t length = strlen(folder);
	return !length || (strncmp(path, folder, length) == 0 && path[length] == '/');
}

/* The plain folder that has an Info and every other file in it; or NULL. */
static const char *info_folder(const struct input_zip *zip, struct arena *arena)
{
	const char *info = NULL;
	LIST_EACH (entry, &zip->entries) {
		const char *name = path_name(entry->path);
		if (!entry->is_folder && info_name_rank(name, strlen(name)) &&
		    !pack_length(entry->path) && !entry_is_litter(entry->path) &&
		    (!info || name - entry->path < path_name(info) - info))
			info = entry->path;
	}
	if (!info)
		return NULL;
	const size_t length = (size_t)(path_name(info) - info);
	const char *folder = arena_slice(arena, info, length ? length - 1 : 0);
	LIST_EACH (entry, &zip->entries)
		if (!entry->is_folder && !entry_is_litter(entry->path) &&
		    !is_under(entry->path, folder))
			return NULL;
	return folder;
}

static bool find_wrapped(const struct input_zip *zip, struct arena *arena, struct layout *layout)
{
	for (size_t i = 0, count; i < zip->entries.count; i += count) {
		const struct input_entry *entry = &zip->entries.at[i];
		const size_t length = pack_length(entry->path);
		count = 1;
		if (entry_is_litter(entry->path) || (entry->is_folder && !length))
			continue;
		if (!length && !is_document(path_name(entry->path)))
			return false;
		if (!length) {
			LIST_ADD(arena, &layout->left_out, entry->path);
			continue;
		}
		const char *path = arena_slice(arena, entry->path, length);
		while (i + count < zip->entries.count && is_under(entry[count].path, path))
			count++;
		LIST_ADD(arena, &layout->packs, (struct layout_pack){ path, entry, count, true });
	}
	return layout->packs.count > 0;
}

struct layout layout_of(const struct input_zip *zip, struct arena *arena)
{
	struct layout layout = { 0 };
	const char *folder = info_folder(zip, arena);
	if (!folder && find_wrapped(zip, arena, &layout))
		return layout;
	layout = (struct layout){ 0 };
	struct layout_pack whole = { folder ? folder : "", zip->entries.at, 0, false };
	LIST_EACH (entry, &zip->entries)
		if (is_under(entry->path, whole.path) && !whole.count++)
			whole.entries = entry;
	LIST_ADD(arena, &layout.packs, whole);
	return layout;
}
