#include "daemon/store/disk/trash.h"

#include "daemon/index/catalog/folder.h"
#include "daemon/index/catalog/scan_path.h"
#include "daemon/order/explain/wording.h"
#include "daemon/store/disk/paths.h"

#include <string.h>

const char *trash_folder(struct arena *arena, const char *root, unsigned number)
{
	const char *trash = arena_path(arena, root, ".trash");
	return number == 1 ? trash : arena_printf(arena, "%s/%u", trash, number);
}

bool trash_is_number(const char *name)
{
	return !name[strspn(name, "0123456789")];
}

text_list trash_paths(struct arena *arena, const char *root)
{
	text_list paths = { 0 }, folders = { 0 };
	LIST_ADD(arena, &folders, trash_folder(arena, root, 1));
	for (size_t i = 0; i < folders.count; i++) {
		const entry_list entries = folder_entries(arena, folders.at[i]);
		LIST_EACH (entry, &entries) {
			const char *path = arena_path(arena, folders.at[i], entry->name);
			const bool is_numbered = i == 0 && entry->type == ENTRY_FOLDER &&
			                         trash_is_number(entry->name);
			text_list *list = is_numbered ? &folders : &paths;
			LIST_ADD(arena, list, path);
		}
	}
	return paths;
}

pack_array trash_scan(struct arena *arena, const char *path, unsigned formats)
{
	struct report report = { .arena = arena_child(arena) };
	pack_array found = { 0 }, packs = { 0 };
	const char *name = path_name(path);
	if (is_pack_name(name, strlen(name)) ? scan_pack(path, name, &found, &report)
	                                     : scan_mod(path, NULL, formats, &found, report.arena))
		LIST_EACH (pack, &found)
			LIST_ADD(arena, &packs, arena_own_pack(arena, pack_retain(*pack)));
	arena_free(report.arena);
	return packs;
}

static bool has_copy(struct arena *scratch, const char *path, unsigned formats,
                     const struct member *member)
{
	const pack_array packs = trash_scan(scratch, path, formats);
	bool found = false;
	LIST_EACH (pack, &packs)
		found |= !(*pack)->invalid &&
		         (name_same(&(*pack)->id, &member->id) ||
		          ((*pack)->site.format && (*pack)->site.format->shape != SHAPE_FOLDER)) &&
		         strcmp((*pack)->version_text, member->version) == 0;
	arena_reset(scratch);
	return found;
}

struct trashed trash_find(struct arena *arena, const struct config *config,
                          const struct member *member)
{
	struct trashed found = { 0 };
	struct arena *scratch = arena_child(arena);
	const char *source = member->source;
	LIST_EACH (root, &config->roots) {
		if (strncmp(source, *root, strlen(*root)) != 0)
			continue;
		size_t end = strlen(*root);
		/* Only whole outermost packs go to the trash. */
		for (const char *before = found.path; source[end] == '/' && found.path == before;) {
			end += 1 + strcspn(source + end + 1, "/");
			const char *original = arena_slice(arena, source, end);
			for (unsigned number = 1;
			     stamp_at(trash_folder(arena, *root, number)).inode; number++) {
				const char *path =
					arena_path(arena, trash_folder(arena, *root, number),
				                   path_name(original));
				if (has_copy(scratch, path, config->formats, member))
					found = (struct trashed){ path, original };
			}
		}
	}
	return found;
}

bool trash_refuse(const struct trashed *trashed, const struct member *member, const char *command,
                  struct report *report)
{
	struct arena *arena = report->arena;
	const char *path = shell_word(arena, trashed->path);
	struct stat status;
	const bool has_room = lstat(trashed->original, &status) != 0 &&
	                      stat(path_parent(arena, trashed->original), &status) == 0;
	return report_fail(report, PACK_ERROR_REFUSED,
	                   "cannot %s: that needs %s %s, which is in the trash\n  it is at %s\n  "
	                   "try: %s && packctl %s",
	                   command, member->id.text, member->version, trashed->path,
	                   has_room ? arena_printf(arena, "mv %s %s", path,
	                                           shell_word(arena, trashed->original))
	                            : arena_printf(arena, "packctl install %s", path),
	                   command);
}
