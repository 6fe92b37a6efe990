/* Listing the trash, and taking packs out of it. */
#include "daemon/index/formats/formats.h"
#include "daemon/order/explain/wording.h"
#include "daemon/order/order.h"
#include "daemon/store/disk/moves.h"
#include "daemon/store/disk/paths.h"
#include "daemon/store/disk/trash.h"
#include "daemon/store/effects.h"
#include "daemon/store/root_contents.h"
#include "daemon/store/store.h"

#include <string.h>

/* ---- Listing ---- */

/* Where it was, unless that is not known, or the folders above that are gone. */
static const char *origin_of(struct arena *arena, const struct store *store, const char *root,
                             const char *path)
{
	const char *was = receipt_read(arena, store->receipts, RECEIPT_TRASHED, path);
	const size_t length = strlen(root);
	return was && strncmp(was, root, length) == 0 && was[length] == '/' &&
	                       path_is_folder(path_parent(arena, path_parent(arena, was)))
	               ? was
	               : arena_path(arena, root, path_name(path));
}

static void add_item(const struct store *store, unsigned root, const char *path, trash_list *items,
                     struct arena *arena)
{
	const struct config *config = &store->snapshot->catalog->config;
	struct stat status;
	if (lstat(path, &status) != 0)
		return;
	struct trash_item item = { .path = path,
		                   .origin = origin_of(arena, store, config->roots.at[root], path),
		                   .root = root,
		                   .removed_ns = stamp_of(&status).changed_ns,
		                   .packs = trash_scan(arena, path, ALL_FORMATS) };
	/* A link may lead nowhere from here. */
	const char *name = path_name(path), *version = file_name_version(arena, name);
	item.id = item.packs.count ? item.packs.at[0]->id
	                           : name_of(arena, name_prefix(arena, NULL, name));
	item.version_text = item.packs.count ? item.packs.at[0]->version_text
	                    : version        ? version
	                                     : "0";
	version_parse_loosely(item.version_text, &item.version);
	LIST_ADD(arena, items, item);
}

/* Renames that are made together may have one time. */
static int compare_items(const void *a, const void *b)
{
	const struct trash_item *x = a, *y = b;
	int order = (x->removed_ns > y->removed_ns) - (x->removed_ns < y->removed_ns);
	order = order ? order : strcmp(x->id.key, y->id.key);
	order = order ? order : version_compare(&x->version, &y->version);
	order = order ? order : (int)strlen(x->path) - (int)strlen(y->path);
	return order ? order : strcmp(x->path, y->path);
}

bool store_list_trash(const struct store *store, trash_list *items, struct report *report)
{
	const text_list *roots = &store->snapshot->catalog->config.roots;
	*items = (trash_list){ 0 };
	for (unsigned root = 0; root < roots->count; root++) {
		const text_list paths = trash_paths(report->arena, roots->at[root]);
		for (size_t i = 0; i < paths.count; i++) {
			if (!report_progress(report, "reading the trash", i, paths.count))
				return false;
			add_item(store, root, paths.at[i], items, report->arena);
		}
	}
	LIST_SORT(items, compare_items);
	return true;
}

/* ---- Choosing ---- */

static bool item_matches(const struct trash_item *item, const struct spec *spec)
{
	bool matches = spec_takes(spec, &item->id, &item->version);
	LIST_EACH (pack, &item->packs)
		matches |= spec_takes(spec, &(*pack)->id, &(*pack)->version);
	return matches;
}

/* The latest that a spec or a path names; NULL with the report failed. */
static const struct trash_item *choose(const struct catalog *catalog, const trash_list *items,
                                       const char *text, struct messages *notes,
                                       struct report *report)
{
	const bool is_path = *text == '/';
	const struct trash_item *chosen = NULL;
	struct spec spec;
	size_t count = 0;
	if (!is_path && !spec_read(catalog, text, &spec, report))
		return NULL;
	LIST_EACH (item, items) {
		if (is_path ? strcmp(item->path, text) != 0 : !item_matches(item, &spec))
			continue;
		chosen = item;
		count++;
	}
	if (!chosen)
		report_format(report, PACK_ERROR_REFUSED,
		              "%s is not in the trash\n  try: packctl restore, which lists what is",
		              text);
	else if (count > 1)
		messages_printf(notes, "several",
		                "the trash has %zu copies of %s: this is the latest, of version %s",
		                count, text, chosen->version_text);
	return chosen;
}

/* ---- Moving ---- */

struct restore {
	const struct catalog *catalog;
	struct moves moves;
	struct root_change change;
	struct root_contents *roots; /* each is read when it is first needed */
};

static bool check_room(const struct restore *restore, const struct root_contents *contents,
                       const struct trash_item *item)
{
	struct report *report = restore->moves.report;
	if (moves_will_make(&restore->moves, item->origin))
		return report_fail(report, PACK_ERROR_REFUSED,
		                   "two of them would go to %s\n  try: restoring only one",
		                   item->origin);
	if (!path_exists(item->origin))
		return true;
	const struct pack *there = root_pack_at(contents, item->origin);
	return (there && name_same(&there->id, &item->id)) ||
	       report_fail(report, PACK_ERROR_REFUSED,
	                   "cannot restore %s: something else is at %s\n  try: packctl install %s",
	                   item->id.text, item->origin, shell_word(report->arena, item->path));
}

static bool plan_item(struct restore *restore, const struct trash_item *item)
{
	struct arena *arena = restore->moves.report->arena;
	const char *root = restore->catalog->config.roots.at[item->root];
	struct root_contents *contents = &restore->roots[item->root];
	if (!contents->root)
		*contents = root_contents_read(arena, restore->catalog, root);
	if (!check_room(restore, contents, item))
		return false;
	moves_folder(&restore->moves, path_parent(arena, item->origin));
	if (!moves_bring(&restore->moves, root, item->path, item->origin))
		return false;
	root_change_add(arena, &restore->change, &item->packs, item->origin, item->root);
	return !item->packs.count || item->packs.at[0]->invalid ||
	       root_displace_copies(contents, item->packs.at[0], item->path, &restore->moves,
	                            &restore->change);
}

bool store_restore(const struct store *store, const struct remove_request *request,
                   trash_list *restored, struct report *report)
{
	struct arena *arena = report->arena;
	const struct catalog *catalog = store->snapshot->catalog;
	struct restore restore = { catalog, moves_start(report, store->receipts),
		                   .roots = NEW_ARRAY(arena, struct root_contents,
		                                      catalog->config.roots.count) };
	trash_list items;
	text_list roots = { 0 };
	struct map chosen = { 0 };
	*restored = (trash_list){ 0 };
	if (!store_list_trash(store, &items, report))
		return false;
	LIST_EACH (spec, &request->specs) {
		const struct trash_item *item =
			choose(catalog, &items, *spec, &restore.moves.notes, report);
		if (!item)
			return false;
		if (map_add(arena, &chosen, item->path))
			LIST_ADD(arena, restored, *item);
		LIST_ADD(arena, &roots, catalog->config.roots.at[item->root]);
	}
	if (!moves_lock_all(&restore.moves, &roots))
		return false;
	LIST_EACH (item, restored)
		if (!plan_item(&restore, item))
			return false;
	effects_describe(store->snapshot, &restore.change, &restore.moves.notes);
	return moves_finish(&restore.moves, store->state_folder, request->dry_run);
}
