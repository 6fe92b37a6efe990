#include "daemon/store/trash.h"

#include "daemon/index/catalog/scan.h"
#include "daemon/order/explain/wording.h"
#include "daemon/store/paths.h"

#include <string.h>

const char *trash_folder(struct arena *arena, const char *root, unsigned number)
{
	const char *trash = arena_path(arena, root, ".trash");
	return number == 1 ? trash : arena_printf(arena, "%s/%u", trash, number);
}

/* Only whole outermost packs go to the trash. NULL if `source` is not under `root`. */
static const char *outermost_pack(struct arena *arena, const char *root, const char *source)
{
	if (strncmp(source, root, strlen(root)) != 0)
		return NULL;
	for (size_t at = strlen(root), length; source[at] == '/'; at += 1 + length) {
		length = strcspn(source + at + 1, "/");
		if (is_pack_name(source + at + 1, length))
			return arena_slice(arena, source, at + 1 + length);
	}
	return NULL;
}

static bool has_copy(struct arena *scratch, const char *path, const struct member *member)
{
	pack_array packs = { 0 };
	bool found = false;
	if (scan_pack(path, path_name(path), &packs, &(struct report){ .arena = scratch }))
		LIST_EACH (pack, &packs)
			found |= !(*pack)->invalid && name_same(&(*pack)->id, &member->id) &&
			         strcmp((*pack)->version_text, member->version) == 0;
	arena_reset(scratch);
	return found;
}

struct trashed trash_find(struct arena *arena, const struct config *config,
                          const struct member *member)
{
	struct trashed found = { 0 };
	struct arena *scratch = arena_child(arena);
	LIST_EACH (root, &config->roots) {
		const char *original = outermost_pack(arena, *root, member->source);
		struct stat status;
		for (unsigned number = 1;
		     original && stat(trash_folder(arena, *root, number), &status) == 0; number++) {
			const char *path = arena_path(arena, trash_folder(arena, *root, number),
			                              path_name(original));
			if (has_copy(scratch, path, member))
				found = (struct trashed){ path, original };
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
