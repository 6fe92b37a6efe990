#include "daemon/order/resolve/resolve.h"
#include "daemon/store/batch.h"
#include "daemon/store/moves.h"
#include "daemon/store/paths.h"
#include "daemon/store/store.h"
#include "daemon/store/subreport.h"

#include <string.h>

struct install {
	struct arena *arena;
	const struct snapshot *snapshot;
	const struct catalog *catalog;
	const char *root;
	struct batch batch;
	struct moves moves;
	struct map replaced; /* the paths that go to the trash */
	text_list notices;   /* given only once the install has succeeded */
};

static bool is_same_version(const struct pack *a, const struct pack *b)
{
	return name_same(&a->id, &b->id) && version_compare(&a->version, &b->version) == 0;
}

static bool refuse_duplicates(const struct install *install, struct report *report)
{
	struct map seen = { 0 };
	LIST_EACH (item, &install->batch.items) {
		const struct pack *pack = item->packs.at[0];
		const char *keys[] = { name_of(report->arena, item->name).key,
			               arena_printf(report->arena, "%s %s", pack->id.key,
			                            pack->version_text) };
		for (size_t i = 0; i < COUNT_OF(keys); i++) {
			uint32_t *first =
				map_slot(report->arena, &seen, keys[i], hash_text(keys[i]));
			if (*first != MAP_NONE)
				return report_fail(report, PACK_ERROR_REFUSED,
				                   "%s and %s would both be installed as %s\n"
				                   "  try: install only one of them",
				                   install->batch.items.at[*first].shown,
				                   item->shown, i ? pack->id.text : item->name);
			*first = (uint32_t)(item - install->batch.items.at);
		}
	}
	return true;
}

static bool is_replaced(const struct install *install, const char *path)
{
	return map_get(&install->replaced, path, hash_text(path)) != MAP_NONE;
}

static void note_replaced(struct install *install, const char *path, const char *trashed)
{
	struct arena *arena = install->arena;
	*map_slot(arena, &install->replaced, path, hash_text(path)) = 0;
	LIST_ADD(arena, &install->notices,
	         arena_printf(arena, "the copy that was at %s goes to %s", path, trashed));
}

static const char *target_of(const struct install *install, const struct staged_pack *item)
{
	return arena_path(install->arena, install->root, item->name);
}

static bool plan_placement(struct install *install, const struct staged_pack *item,
                           struct report *sub)
{
	struct arena *arena = install->arena;
	const char *path = target_of(install, item), *trashed;
	if ((path_within(sub->arena, path, item->source) &&
	     path_within(sub->arena, item->source, path)) ||
	    staged_equals(item->zip, path, sub->arena)) {
		LIST_ADD(arena, &install->notices,
		         arena_printf(arena, "%s is installed already", path));
		return true;
	}
	if (!moves_place(&install->moves, install->root, item->zip, path, &trashed))
		return false;
	if (trashed)
		note_replaced(install, path, trashed);
	if (config_excludes(&install->catalog->config, sub->arena, item->name))
		LIST_ADD(
			arena, &install->notices,
			arena_printf(arena, "%s will not be listed: packd.conf excludes it", path));
	return true;
}

/* Another file with the same id and version could be preferred to the new one, and hide it. */
static bool plan_other_copies(struct install *install, const struct staged_pack *item)
{
	struct arena *arena = install->arena;
	const struct pack *pack = item->packs.at[0];
	const char *path = target_of(install, item), *trashed;
	const struct pack_run copies = catalog_copies(install->catalog, &pack->id);
	for (size_t i = 0; i < copies.count; i++) {
		const struct pack *copy = copies.at[i];
		const char *other = copy->site.path;
		struct stat status;
		if (copy->invalid || strcmp(other, path) == 0 || is_replaced(install, other))
			continue;
		if (is_same_version(copy, pack) && !copy->site.depth &&
		    install->catalog->config.roots.at[copy->site.root] == install->root) {
			if (lstat(other, &status) != 0)
				continue;
			if (!moves_trash(&install->moves, install->root, other, &trashed))
				return false;
			note_replaced(install, other, trashed);
		} else if (snapshot_has_loaded(install->snapshot, copy)) {
			LIST_ADD(arena, &install->notices,
			         arena_printf(arena,
			                      "%s %s stays loaded, from %s\n"
			                      "  try: packctl load --replace %s=%s",
			                      copy->id.text, copy->version_text, other,
			                      pack->id.text, pack->version_text));
		}
	}
	return true;
}

static bool plan(struct install *install, struct report *report)
{
	struct report *sub = subreport_open(report);
	LIST_EACH (item, &install->batch.items)
		if (!subreport_merge(sub, report, plan_placement(install, item, sub)))
			return false;
	LIST_EACH (item, &install->batch.items)
		if (!plan_other_copies(install, item))
			return false;
	return true;
}

/* The catalog as it will be after the install. */
static const struct catalog *catalog_after(const struct install *install, const pack_array *added)
{
	struct arena *arena = install->arena;
	const struct catalog *now = install->catalog;
	pack_array dropped = { 0 };
	for (size_t i = 0; install->replaced.count && i < now->packs.count; i++) {
		const char *path = now->packs.at[i]->site.path;
		while (path[1] && !is_replaced(install, path))
			path = path_parent(arena, path);
		if (path[1])
			LIST_ADD(arena, &dropped, now->packs.at[i]);
	}
	const struct catalog *next = catalog_create(now, &dropped, added, &now->config);
	arena_own_catalog(arena, next);
	return next;
}

static bool is_met(struct arena *arena, const struct catalog *catalog, const struct spec *spec)
{
	for (size_t i = 0; i < spec->count; i++) {
		if (term_candidates(arena, catalog, &spec->terms[i]).count)
			return true;
	}
	return false;
}

static void note_absent_requirements(struct install *install)
{
	struct arena *arena = install->arena;
	pack_array added = { 0 };
	LIST_EACH (item, &install->batch.items)
		LIST_EACH (pack, &item->packs)
			LIST_ADD(arena, &added, *pack);
	const struct catalog *next = catalog_after(install, &added);
	LIST_EACH (pack, &added)
		LIST_EACH (rule, &(*pack)->rules)
			if (rule->kind == RULE_REQUIRES && !is_met(arena, next, &rule->spec))
				LIST_ADD(arena, &install->notices,
				         arena_printf(
						 arena,
						 "%s requires %s, which is not installed\n"
						 "  try: packctl install with a file that has it",
						 (*pack)->id.text, rule->spec.text));
}

static bool stage_files(struct install *install, const struct install_request *request,
                        struct report *report)
{
	struct batch *batch = &install->batch;
	const text_list files = request->files;
	const char *id = request->id;
	if (!files.count || (id && files.count > 1))
		return report_fail(report, PACK_ERROR_USAGE, "%s",
		                   id ? "--id names one pack\n  try: install one file at a time"
		                      : "nothing to install\n  try: packctl install FILE");
	batch->id = id ? id_given(id, report) : NULL;
	if (id && !batch->id)
		return false;
	batch->arena = report->arena;
	batch->folder = path_nearest_folder(report->arena, install->root);
	batch->limit = unpack_limit_for(batch->folder, report->arena);
	struct report *sub = subreport_open(report);
	LIST_EACH (file, &files) {
		const char *path = path_tidy(*file, report);
		if (!path || !subreport_merge(sub, report, batch_add(batch, path, sub)))
			return false;
	}
	return refuse_duplicates(install, report);
}

bool store_install(const struct store *store, const struct install_request *request,
                   text_list *paths, struct report *report)
{
	const bool dry_run = request->dry_run;
	struct install install = { report->arena, store->snapshot, store->snapshot->catalog,
		                   .moves.report = report };
	install.root = first_writable_root(&install.catalog->config, report);
	if (!install.root || !stage_files(&install, request, report))
		return false;
	if (!dry_run && !make_folders(install.root, 0777))
		return report_errno(report, "cannot make %s", install.root);
	if ((!dry_run && !moves_lock(&install.moves, install.root)) || !plan(&install, report))
		return false;
	note_absent_requirements(&install);
	*paths = (text_list){ 0 };
	LIST_EACH (item, &install.batch.items)
		LIST_ADD(report->arena, paths, target_of(&install, item));

	/* Nothing may run out of memory after the commit. */
	text_list notices = texts_copy(report->arena, &report->notices);
	LIST_EACH (notice, &install.notices)
		LIST_ADD(report->arena, &notices, *notice);
	if (!dry_run && !moves_commit(&install.moves, store->state_folder))
		return false;
	report->notices = notices;
	return true;
}
