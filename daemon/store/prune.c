/* Moving old versions to the trash, and emptying that. */
#include "daemon/index/catalog/former_id.h"
#include "daemon/order/state/list_file.h"
#include "daemon/store/disk/moves.h"
#include "daemon/store/disk/paths.h"
#include "daemon/store/disk/trash.h"
#include "daemon/store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { LOCK_SIZE_LIMIT = 1 << 28 };

/* ---- Old versions ---- */

static bool add_locked(const char *folder, version_list *used, struct report *report)
{
	const char *path = arena_path(report->arena, folder, "packs.lock");
	struct buffer *text = arena_buffer(report->arena);
	struct list_file lock;
	if (!read_file(AT_FDCWD, path, 0, LOCK_SIZE_LIMIT, text, NULL))
		return errno == ENOENT || errno == ENOTDIR ||
		       report_errno(report, "cannot read %s", path);
	if (!list_file_parse(path, buffer_text(text), text->length, &lock, report))
		return report_fail(report, report->code,
		                   "cannot tell which packs a lock uses\n  %s", report->message);
	if (!lock.is_lock && lock.lines.count)
		return report_fail(
			report, PACK_ERROR_REFUSED,
			"cannot tell which packs %s uses: it is not a lock\n  try: renaming it",
			path);
	LIST_EACH (line, &lock.lines)
		LIST_ADD(report->arena, used,
		         (struct used_version){ line->want.spec, line->version });
	return true;
}

static bool add_locks(const struct config *config, const char *folder, version_list *used,
                      struct report *report)
{
	LIST_EACH (root, &config->roots)
		if (!add_locked(path_parent(report->arena, *root), used, report))
			return false;
	return (!config->path ||
	        add_locked(path_parent(report->arena, config->path), used, report)) &&
	       (!folder || add_locked(folder, used, report));
}

/* The paths of all copies of those versions, and of whatever they are in. */
static struct map paths_in_use(struct arena *arena, const struct catalog *catalog,
                               const version_list *used)
{
	struct map paths = { 0 };
	LIST_EACH (each, used) {
		const struct name id = name_of(arena, each->id);
		const struct pack_run copies =
			catalog_copies(catalog, catalog_current_id(catalog, &id));
		struct version version;
		const bool is_readable = version_parse(each->version, &version);
		for (size_t i = 0; i < copies.count; i++) {
			const struct pack *pack = copies.at[i];
			if (is_readable && strcmp(pack->version_text, each->version) != 0 &&
			    version_compare(&pack->version, &version) != 0)
				continue;
			for (const char *path = pack->site.path; map_add(arena, &paths, path);)
				path = path_parent(arena, path);
		}
	}
	return paths;
}

static bool is_superseded(const struct catalog *catalog, const struct pack *pack)
{
	const struct pack *preferred = catalog_copies(catalog, &pack->id).at[0];
	return !preferred->invalid && version_compare(&preferred->version, &pack->version) > 0;
}

bool store_prune(const struct store *store, const struct prune_request *request, trash_list *pruned,
                 struct report *report)
{
	struct arena *arena = report->arena;
	const struct catalog *catalog = store->snapshot->catalog;
	version_list used = request->used;
	if (!add_locks(&catalog->config, request->folder, &used, report))
		return false;
	const struct map in_use = paths_in_use(arena, catalog, &used);
	struct moves moves = moves_start(report, store->receipts);
	text_list roots = { 0 };
	*pruned = (trash_list){ 0 };
	/* Oldest first, so that `restore ID` gives the newest of them. */
	for (size_t i = catalog->packs.count; i-- > 0;) {
		const struct pack *pack = catalog->packs.at[i];
		const struct pack_site *site = &pack->site;
		if (site->depth || map_has(&in_use, site->path) || !is_superseded(catalog, pack) ||
		    !receipt_read(arena, store->receipts, RECEIPT_INSTALLED, site->path))
			continue;
		LIST_ADD(arena, &roots, catalog->config.roots.at[site->root]);
		LIST_ADD(arena, pruned,
		         (struct trash_item){ .origin = site->path,
		                              .root = site->root,
		                              .id = pack->id,
		                              .version_text = pack->version_text });
	}
	if (!moves_lock_all(&moves, &roots))
		return false;
	LIST_EACH (item, pruned)
		if (!moves_trash(&moves, catalog->config.roots.at[item->root], item->origin,
		                 &item->path))
			return false;
	return moves_finish(&moves, store->state_folder, request->dry_run);
}

/* ---- Emptying the trash ---- */

/* It loses its name first, so that a crash leaves no part of a pack to be restored. */
static bool delete_item(const char *path, const char *hidden)
{
	if (!remove_tree(AT_FDCWD, hidden))
		return false;
	if (rename(path, hidden) == 0)
		return remove_tree(AT_FDCWD, hidden);
	return errno == ENOENT ||
	       ((errno == EXDEV || errno == EACCES) && remove_tree(AT_FDCWD, path));
}

static bool empty_root(const struct store *store, const char *root, bool dry_run,
                       text_list *deleted, struct report *report)
{
	struct arena *arena = report->arena;
	const char *trash = trash_folder(arena, root, 1),
		   *hidden = arena_path(arena, trash, ".deleting");
	struct stat status;
	if (lstat(trash, &status) != 0)
		return true;
	if (!S_ISDIR(status.st_mode) || access(trash, W_OK) != 0) {
		report_notice(report, "%s is left alone: it %s", trash,
		              S_ISDIR(status.st_mode) ? "cannot be written"
		                                      : "is not a plain folder");
		return true;
	}
	struct report locking = { .arena = arena_child(arena) };
	if (!moves_lock(&(struct moves){ .report = &locking }, root))
		return report_error(report, &locking);
	const text_list paths = trash_paths(arena, root);
	LIST_EACH (path, &paths) {
		LIST_ADD(arena, deleted, *path);
		if (!report_progress(report, "emptying the trash", (uint64_t)(path - paths.at),
		                     paths.count))
			return false;
		if (dry_run)
			continue;
		receipts_remove(arena, store->receipts, *path);
		if (!delete_item(*path, hidden))
			return report_errno(report, "cannot delete %s", *path);
	}
	if (!dry_run && !remove_tree(AT_FDCWD, trash) && errno != EBUSY)
		return report_errno(report, "cannot delete %s", trash);
	arena_free(locking.arena);
	return true;
}

bool store_empty_trash(const struct store *store, bool dry_run, text_list *deleted,
                       struct report *report)
{
	LIST_EACH (root, &store->snapshot->catalog->config.roots)
		if (!empty_root(store, *root, dry_run, deleted, report))
			return false;
	return true;
}
