#include "daemon/store/store.h"

#include "daemon/store/archive/naming.h"
#include "daemon/store/batch.h"
#include "daemon/store/disk/moves.h"
#include "daemon/store/disk/paths.h"
#include "daemon/store/effects.h"
#include "daemon/store/root_contents.h"
#include "daemon/store/validate.h"
#include "daemon/support/subreport.h"

#include <string.h>

struct install {
	struct arena *arena;
	const struct catalog *catalog;
	const char *root;
	struct batch batch;
	struct root_contents contents;
	struct moves moves;
	text_list targets;      /* for each item of the batch */
	struct map target_keys; /* the same, folded */
	struct root_change change;
};

/* Two of one id clash if they have the same version or the same file name. */
static bool refuse_duplicates(const struct batch *batch, struct report *report)
{
	struct arena *arena = report->arena;
	struct map seen = { 0 };
	LIST_EACH (item, &batch->items) {
		const struct pack *pack = item->packs.at[0];
		const char *keys[] = {
			arena_printf(arena, "%s/%s", pack->id.key, name_of(arena, item->name).key),
			arena_printf(arena, "%s %s %s", pack->id.key, pack->version_text,
			             mod_suffix(pack, item->name, arena))
		};
		for (size_t i = 0; i < COUNT_OF(keys); i++) {
			uint32_t *first = map_at(arena, &seen, keys[i]);
			if (*first != MAP_NONE)
				return report_fail(report, PACK_ERROR_REFUSED,
				                   "%s and %s would both be installed as %s\n"
				                   "  try: install only one of them",
				                   batch->items.at[*first].shown, item->shown,
				                   i ? pack->id.text : item->name);
			*first = (uint32_t)(item - batch->items.at);
		}
	}
	return true;
}

static bool stage_files(struct install *install, const struct store *store,
                        const struct install_request *request, struct report *report)
{
	struct batch *batch = &install->batch;
	if (!request->files.count || (request->id && request->files.count > 1))
		return report_fail(
			report, PACK_ERROR_USAGE, "%s",
			request->id ? "--id names one pack\n  try: install one file at a time"
				    : "nothing to install\n  try: packctl install FILE");
	batch->id = request->id ? id_given(request->id, report) : NULL;
	if (request->id && !batch->id)
		return false;
	batch->arena = batch->warnings.arena = report->arena;
	batch->notes = &install->moves.notes;
	batch->state_folder = store->state_folder;
	batch->catalog = install->catalog;
	batch->folder = path_nearest_folder(report->arena, install->root);
	batch->limit = unpack_limit_for(batch->folder, report->arena);
	struct report *sub = subreport_open(report);
	LIST_EACH (file, &request->files) {
		const char *path = path_tidy(*file, report);
		const bool ok = path && batch_add(batch, path, sub);
		LIST_EACH (notice, &sub->notices)
			messages_add(&batch->warnings, NULL, *notice);
		sub->notices.count = 0;
		if (!subreport_merge(sub, report, ok))
			return false;
	}
	return refuse_duplicates(batch, report);
}

static bool is_target(const struct install *install, const char *path)
{
	return map_has(&install->target_keys, name_of(install->arena, path).key);
}

/* Only a copy of the same id is ever replaced. */
static bool may_take(const struct install *install, const char *path, const struct pack *pack)
{
	const struct pack *there = root_pack_at(&install->contents, path);
	return !is_target(install, path) && (!there || (name_same(&there->id, &pack->id) &&
	                                                there->site.format == pack->site.format));
}

/* If its name is taken, the pack goes into a plain folder named after its id. Another file name
 * would change its id, or those of its nested packs. */
static const char *choose_target(struct install *install, const struct staged_pack *item)
{
	struct arena *arena = install->arena;
	const struct name *id = &item->packs.at[0]->id;
	const char *first = root_path_of(&install->contents, install->root, item->name);
	if (may_take(install, first, item->packs.at[0]))
		return first;
	for (unsigned number = 1;; number++) {
		const char *name =
			number == 1 ? id->key : arena_printf(arena, "%s-%u", id->key, number);
		const char *folder = root_path_of(&install->contents, install->root, name);
		const char *path = root_path_of(&install->contents, folder, item->name);
		struct stat status;
		if (is_pack_name(name, strlen(name)) ||
		    (lstat(folder, &status) == 0 && !S_ISDIR(status.st_mode)) ||
		    root_has_mod_at(&install->contents, folder) ||
		    !may_take(install, path, item->packs.at[0]))
			continue;
		moves_folder(&install->moves, folder);
		messages_printf(&install->moves.notes, "taken",
		                "%s is another pack, so %s goes into %s", first, id->text, folder);
		return path;
	}
}

static bool plan_placement(struct install *install, const struct staged_pack *item,
                           struct arena *scratch)
{
	struct messages *notes = &install->moves.notes;
	const char *path = choose_target(install, item);
	LIST_ADD(install->arena, &install->targets, path);
	map_add(install->arena, &install->target_keys, name_of(install->arena, path).key);
	if (is_same_file(path, item->source) || staged_equals(item->staged, path, scratch))
		messages_printf(notes, "already", "%s is installed already", path);
	else if (!moves_place(&install->moves, install->root, item->staged, path))
		return false;
	if (config_excludes(&install->catalog->config, scratch, item->name))
		messages_printf(notes, "excluded", "%s will not be listed: packd.conf excludes it",
		                path);
	unsigned root = 0;
	while (install->catalog->config.roots.at[root] != install->root)
		root++;
	root_change_add(install->arena, &install->change, &item->packs, path, root);
	return true;
}

static bool plan(struct install *install)
{
	const struct batch *batch = &install->batch;
	struct arena *scratch = arena_child(install->arena);
	install->contents = root_contents_read(install->arena, install->catalog, install->root);
	LIST_EACH (item, &batch->items) {
		if (!plan_placement(install, item, scratch))
			return false;
		arena_reset(scratch);
	}
	for (size_t i = 0; i < batch->items.count; i++)
		if (!root_displace_copies(&install->contents, batch->items.at[i].packs.at[0],
		                          install->targets.at[i], &install->moves,
		                          &install->change))
			return false;
	return true;
}

bool store_install(const struct store *store, const struct install_request *request,
                   text_list *paths, struct report *report)
{
	struct install install = { report->arena, store->snapshot->catalog,
		                   .moves = moves_start(report, store->receipts) };
	install.root = first_writable_root(&install.catalog->config, report);
	if (!install.root || !stage_files(&install, store, request, report))
		return false;
	report_warnings(&install.batch.warnings, FOLD_ALL, report);
	if (!request->dry_run &&
	    !(folder_make(install.root, report) && moves_lock(&install.moves, install.root)))
		return false;
	if (!plan(&install))
		return false;
	effects_describe(store->snapshot, &install.change, &install.moves.notes);
	*paths = install.targets;
	return moves_finish(&install.moves, store->state_folder, request->dry_run);
}
