#include "daemon/order/resolve/resolve.h"
#include "daemon/server/methods/methods.h"
#include "daemon/store/inner.h"
#include "daemon/store/moves.h"
#include "daemon/store/parcel.h"
#include "daemon/store/paths.h"

#include <string.h>

struct install {
	struct request *request;
	const struct catalog *catalog;
	const char *root;
	struct delivery delivery;
	struct moves moves;
	struct map leaving; /* the paths that go to the trash */
	text_list notices;  /* that hold only if all goes well */
};

static bool is_rival(const struct pack *a, const struct pack *b)
{
	return name_same(&a->id, &b->id) && version_compare(&a->version, &b->version) == 0;
}

static bool refuse_twins(const struct install *install, struct report *report)
{
	struct map seen = { 0 };
	LIST_EACH (parcel, &install->delivery.parcels) {
		const struct pack *pack = parcel->packs.at[0];
		const char *keys[] = { name_of(report->arena, parcel->name).key,
			               arena_printf(report->arena, "%s %s", pack->id.key,
			                            pack->version_text) };
		for (size_t i = 0; i < COUNT_OF(keys); i++) {
			uint32_t *first =
				map_slot(report->arena, &seen, keys[i], hash_text(keys[i]));
			if (*first != MAP_NONE)
				return report_fail(report, PACK_ERROR_REFUSED,
				                   "%s and %s would both be installed as %s\n"
				                   "  try: install only one of them",
				                   install->delivery.parcels.at[*first].shown,
				                   parcel->shown, i ? pack->id.text : parcel->name);
			*first = (uint32_t)(parcel - install->delivery.parcels.at);
		}
	}
	return true;
}

static bool is_leaving(const struct install *install, const char *path)
{
	return map_get(&install->leaving, path, hash_text(path)) != MAP_NONE;
}

static void note_replaced(struct install *install, const char *path, const char *trashed)
{
	struct arena *arena = install->request->arena;
	*map_slot(arena, &install->leaving, path, hash_text(path)) = 0;
	LIST_ADD(arena, &install->notices,
	         arena_printf(arena, "the copy that was at %s goes to %s", path, trashed));
}

static const char *target_of(const struct install *install, const struct parcel *parcel)
{
	return arena_path(install->request->arena, install->root, parcel->name);
}

static bool plan_parcel(struct install *install, const struct parcel *parcel, struct report *inner)
{
	struct arena *arena = install->request->arena;
	const char *path = target_of(install, parcel), *trashed;
	if ((path_within(inner->arena, path, parcel->source) &&
	     path_within(inner->arena, parcel->source, path)) ||
	    staged_equals(parcel->zip, path, inner->arena)) {
		LIST_ADD(arena, &install->notices,
		         arena_printf(arena, "%s is installed already", path));
		return true;
	}
	if (!moves_place(&install->moves, install->root, parcel->zip, path, &trashed))
		return false;
	if (trashed)
		note_replaced(install, path, trashed);
	if (config_excludes(&install->catalog->config, inner->arena, parcel->name))
		LIST_ADD(
			arena, &install->notices,
			arena_printf(arena, "%s will not be listed: packd.conf excludes it", path));
	return true;
}

/* Another file with the same id and version could be preferred to the new one, and hide it. */
static bool plan_rivals(struct install *install, const struct parcel *parcel)
{
	struct arena *arena = install->request->arena;
	const struct pack *pack = parcel->packs.at[0];
	const char *path = target_of(install, parcel), *trashed;
	const struct pack_run copies = catalog_copies(install->catalog, &pack->id);
	for (size_t i = 0; i < copies.count; i++) {
		const struct pack *copy = copies.at[i];
		const char *other = copy->site.path;
		struct stat status;
		if (copy->invalid || strcmp(other, path) == 0 || is_leaving(install, other))
			continue;
		if (is_rival(copy, pack) && !copy->site.depth &&
		    install->catalog->config.roots.at[copy->site.root] == install->root) {
			if (lstat(other, &status) != 0)
				continue;
			if (!moves_trash(&install->moves, install->root, other, &trashed))
				return false;
			note_replaced(install, other, trashed);
		} else if (snapshot_has_loaded(install->request->snapshot, copy)) {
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
	struct report *inner = inner_open(report);
	LIST_EACH (parcel, &install->delivery.parcels)
		if (!inner_end(inner, report, plan_parcel(install, parcel, inner)))
			return false;
	LIST_EACH (parcel, &install->delivery.parcels)
		if (!plan_rivals(install, parcel))
			return false;
	return true;
}

/* The catalog as it will be. */
static const struct catalog *foresee(const struct install *install, const pack_array *added)
{
	struct arena *arena = install->request->arena;
	const struct catalog *now = install->catalog;
	pack_array dropped = { 0 };
	for (size_t i = 0; install->leaving.count && i < now->packs.count; i++) {
		const char *path = now->packs.at[i]->site.path;
		while (path[1] && !is_leaving(install, path))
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
	struct arena *arena = install->request->arena;
	pack_array added = { 0 };
	LIST_EACH (parcel, &install->delivery.parcels)
		LIST_EACH (pack, &parcel->packs)
			LIST_ADD(arena, &added, *pack);
	const struct catalog *next = foresee(install, &added);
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

static bool receive(struct install *install, struct report *report)
{
	struct delivery *delivery = &install->delivery;
	const text_list files = param_texts(install->request, "files");
	const char *id = param_text(install->request, "id");
	if (!files.count || (id && files.count > 1))
		return report_fail(report, PACK_ERROR_USAGE, "%s",
		                   id ? "--id names one pack\n  try: install one file at a time"
		                      : "nothing to install\n  try: packctl install FILE");
	delivery->id = id ? id_given(id, report) : NULL;
	if (id && !delivery->id)
		return false;
	delivery->arena = report->arena;
	delivery->folder = path_nearest_folder(report->arena, install->root);
	delivery->allowance = allowance_for(delivery->folder, report->arena);
	struct report *inner = inner_open(report);
	LIST_EACH (file, &files) {
		const char *path = path_tidy(*file, report);
		if (!path || !inner_end(inner, report, delivery_add(delivery, path, inner)))
			return false;
	}
	return refuse_twins(install, report);
}

static bool run_install(struct request *request)
{
	struct report *report = &request->report;
	const bool dry_run = param_flag(request, "dry_run");
	struct install install = { request, request->snapshot->catalog, .moves.report = report };
	install.root = first_writable_root(&install.catalog->config, report);
	if (!install.root || !receive(&install, report))
		return false;
	if (!dry_run && !make_folders(install.root, 0777))
		return report_errno(report, "cannot make %s", install.root);
	if ((!dry_run && !moves_lock(&install.moves, install.root)) || !plan(&install, report))
		return false;
	note_absent_requirements(&install);
	json_array(request->result, "paths");
	LIST_EACH (parcel, &install.delivery.parcels)
		json_text(request->result, NULL, target_of(&install, parcel));
	json_end_array(request->result);

	/* Nothing may run out of memory after the commit. */
	text_list notices = texts_copy(request->arena, &report->notices);
	LIST_EACH (notice, &install.notices)
		LIST_ADD(request->arena, &notices, *notice);
	buffer_text(request->result);
	if (!dry_run && !moves_commit(&install.moves, request->workspace->state_folder))
		return false;
	request->committed = !dry_run;
	report->notices = notices;
	return true;
}

static const struct param params[] = { { "files", PARAM_TEXTS, true },
	                               { "id", PARAM_TEXT, false },
	                               { "dry_run", PARAM_FLAG, false },
	                               { 0 } };

const struct method method_install = { "install", LANE_JOB, params, run_install };
