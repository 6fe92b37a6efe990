#include "daemon/store/archive/mod_layout.h"

#include "daemon/index/archive/stray_names.h"
#include "daemon/store/archive/naming.h"
#include "daemon/store/disk/paths.h"
#include "libpack/common/unicode.h"

#include <string.h>

const struct format *mod_format_of_download(unsigned formats, const char *name)
{
	return has_suffix(name, ".zip") ? NULL : format_of_file(formats, name);
}

static bool is_file(const struct input_entry *entry)
{
	return entry->record.kind == ZIP_FILE && !entry_is_litter(entry->path);
}

/* A map from the path of each folder that is a mod to the number of its format. */
static struct map find_mod_folders(const struct input *input, unsigned formats, struct arena *arena)
{
	struct map folders = { 0 };
	LIST_EACH (entry, &input->entries) {
		bool is_modpack;
		const char *name = path_name(entry->path);
		const struct format *format = format_marked_by(formats, name, &is_modpack);
		const size_t length = (size_t)(name - entry->path);
		if (format && is_file(entry))
			*map_at(arena, &folders,
			        arena_slice(arena, entry->path, length ? length - 1 : 0)) =
				format_number(format);
	}
	return folders;
}

/* The outermost of `folders` that is or holds `path`, and is not in a .pack; or NULL. */
static const char *outermost(const struct map *folders, const char *path, struct arena *arena)
{
	if (map_has(folders, ""))
		return "";
	char *prefix = arena_text(arena, path);
	for (size_t at = 0, length; path[at]; at += length + (path[at + length] == '/')) {
		length = strcspn(path + at, "/");
		if (is_pack_name(path + at, length))
			break;
		prefix[at + length] = '\0';
		if (map_has(folders, prefix))
			return prefix;
		prefix[at + length] = path[at + length];
	}
	return NULL;
}

static bool is_pack_metadata(const char *path)
{
	for (size_t length; *path; path += length + (path[length] == '/')) {
		length = strcspn(path, "/");
		if (is_pack_name(path, length) || (!path[length] && info_name_rank(path, length)))
			return true;
	}
	return false;
}

struct layout mod_layout_of(const struct input *input, unsigned formats, struct arena *arena)
{
	const struct map folders = find_mod_folders(input, formats, arena);
	struct layout layout = { 0 };
	LIST_EACH (entry, &input->entries) {
		const char *folder = folders.count ? outermost(&folders, entry->path, arena) : NULL;
		const struct format *format =
			folder           ? format_numbered(map_find(&folders, folder))
			: is_file(entry) ? mod_format_of_download(formats, path_name(entry->path))
					 : NULL;
		struct layout_pack *last =
			layout.packs.count ? &layout.packs.at[layout.packs.count - 1] : NULL;
		if (folder && last && strcmp(last->path, folder) == 0) {
			last->count++;
		} else if (format) {
			const char *path = folder ? folder : entry->path;
			LIST_ADD(arena, &layout.packs,
			         (struct layout_pack){ path, entry, 1, *path != '\0', format });
		} else if (is_file(entry)) {
			if (is_pack_metadata(entry->path) ||
			    (!folders.count && !has_suffix(entry->path, ".txt") &&
			     !is_document(entry->path, arena)))
				return (struct layout){ 0 };
			LIST_ADD(arena, &layout.left_out, entry->path);
		}
	}
	return layout;
}

const char *mod_file_name(const struct format *format, const char *name, const char *id,
                          struct arena *arena)
{
	const char *suffix = format->shape == SHAPE_FOLDER ? "" : strrchr(name, '.');
	bool was_cut;
	const char *stem = *suffix ? arena_slice(arena, name, (size_t)(suffix - name)) : name;
	const char *as_pack =
		*suffix ? arena_printf(arena, "%.*s.pack",
	                               (int)without_download_suffix(stem, strlen(stem)), stem)
			: pack_name_for(name, false, &was_cut, arena);
	if (id)
		as_pack = *suffix ? pack_file_name(arena, id, file_name_version(arena, as_pack))
		                  : arena_printf(arena, "%s.pack", id);
	size_t length = strlen(as_pack) - strlen(".pack");
	/* A folder's name may be all that names its mod, and "-master" is never part of that. */
	if (!*suffix && !id)
		length = without_likely_suffix(as_pack, length);
	return arena_printf(arena, "%.*s%s", (int)length, as_pack, suffix);
}
