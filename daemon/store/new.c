#include "daemon/store/disk/moves.h"
#include "daemon/store/disk/paths.h"
#include "daemon/store/store.h"

#include <string.h>

static const char *starter_info(struct arena *arena, const char *id)
{
	const char *dot = strrchr(id, '.');
	return arena_printf(arena,
	                    "# See pack-info(5). Put the pack's files beside this one.\n"
	                    "title: %s\n"
	                    "version: 0.1\n"
	                    "license: Unspecified\n"
	                    "tags: mod\n"
	                    "\n"
	                    "# requires <org.example.base>\n"
	                    "# recommends <org.example.music>\n"
	                    "# alias: feature.example\n",
	                    dot ? dot + 1 : id);
}

static bool is_free(const struct store *store, const char *id, const char *path,
                    struct report *report)
{
	const struct name name = name_of(report->arena, id);
	const struct pack_run copies = catalog_copies(store->snapshot->catalog, &name);
	return (!copies.count && !path_exists(path)) ||
	       report_fail(report, PACK_ERROR_REFUSED,
	                   "%s exists already, at %s\n  try: edit that pack, or choose another id",
	                   id, copies.count ? copies.at[0]->site.path : path);
}

static bool create(const struct store *store, const char *id, const char *root, const char *path,
                   struct report *report)
{
	struct moves moves = moves_start(report, NULL);
	if (!folder_make(root, report))
		return false;
	const struct staged *info = staged_create(report->arena, root, report);
	if (!info || !moves_lock(&moves, root) || !is_free(store, id, path, report))
		return false;
	const char *text = starter_info(report->arena, id);
	if (!staged_write(info, text, strlen(text), report))
		return false;
	moves_folder(&moves, path);
	return moves_place(&moves, root, info, arena_path(report->arena, path, "Info")) &&
	       moves_commit(&moves, store->state_folder);
}

bool store_new(const struct store *store, const struct new_request *request, const char **path,
               struct report *report)
{
	const char *id = id_given(request->id, report);
	const char *root =
		id ? first_writable_root(&store->snapshot->catalog->config, report) : NULL;
	if (!root)
		return false;
	*path = arena_path(report->arena, root, pack_file_name(report->arena, id, NULL));
	return request->dry_run ? is_free(store, id, *path, report)
	                        : create(store, id, root, *path, report);
}
