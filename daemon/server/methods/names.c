/* The names under /packs: who provides one, and which there are. */
#include "daemon/order/state/match.h"
#include "daemon/server/methods/describe.h"
#include "daemon/server/methods/methods.h"
#include "libpack/common/glob.h"

enum { CANDIDATES_TOLD = 8 };

typedef LIST(struct provided) provided_list;

/* The valid packs that have the name as their id, or offer it. */
static pack_array candidates_of(struct request *request, const struct name *name)
{
	const struct catalog *catalog = request->snapshot->catalog;
	const struct pack_run runs[] = { catalog_copies(catalog, name),
		                         catalog_offers(catalog, name) };
	pack_array candidates = { 0 };
	for (size_t run = 0; run < COUNT_OF(runs); run++)
		for (size_t i = 0; i < runs[run].count; i++)
			if (!runs[run].at[i]->invalid &&
			    (run == 0 || !name_same(&runs[run].at[i]->id, name)))
				LIST_ADD(request->arena, &candidates, runs[run].at[i]);
	return candidates;
}

static const char *why_none(struct request *request, const struct name *name)
{
	struct arena *arena = request->arena;
	const struct catalog *catalog = request->snapshot->catalog;
	const pack_array candidates = candidates_of(request, name);
	const struct pack_run copies = catalog_copies(catalog, name);
	if (!candidates.count && copies.count)
		return arena_printf(arena, "%s is invalid\n  %s", name->text,
		                    invalid_text(arena, copies.at[0]));
	if (!candidates.count) {
		const char *why = why_absent(arena, catalog, &request->snapshot->order, name);
		const char *hints = strchr(why, '\n');
		return arena_printf(arena, "no pack provides %s%s", name->text, hints ? hints : "");
	}
	text_list ids = { 0 };
	for (size_t i = 0; i < candidates.count; i++)
		if (i == 0 || !name_same(&candidates.at[i]->id, &candidates.at[i - 1]->id))
			LIST_ADD(arena, &ids, candidates.at[i]->id.text);
	return arena_printf(arena,
	                    "no loaded pack provides %s\n  these would: %s\n  try: packctl load %s",
	                    name->text, texts_join(arena, &ids, ", ", CANDIDATES_TOLD),
	                    candidates.at[0]->id.text);
}

static int compare_places(const void *a, const void *b)
{
	const struct provided *x = a, *y = b;
	if (x->member != y->member)
		return x->member < y->member ? -1 : 1;
	return compare_packs(&x->pack, &y->pack);
}

/* The loaded ones in load order, then the others. */
static void add_providers(struct request *request, const struct name *name,
                          const struct provided *active)
{
	const struct snapshot *snapshot = request->snapshot;
	const pack_array candidates = candidates_of(request, name);
	provided_list providers = { 0 };
	LIST_EACH (pack, &candidates) {
		const struct member *member = snapshot_member(snapshot, &(*pack)->id);
		const uint32_t place = member && member->pack == *pack
		                               ? (uint32_t)(member - snapshot->order.members.at)
		                               : UINT32_MAX;
		LIST_ADD(request->arena, &providers,
		         (struct provided){ .pack = *pack, .member = place });
	}
	LIST_SORT(&providers, compare_places);
	struct buffer *out = request->result;
	json_array(out, "providers");
	LIST_EACH (provider, &providers) {
		json_object(out, NULL);
		json_text(out, "id", provider->pack->id.text);
		json_text(out, "version", provider->pack->version_text);
		json_text(out, "state",
		          active && active->pack == provider->pack ? "active"
		          : provider->member != UINT32_MAX         ? "overridden"
		                                                   : "available");
		json_end_object(out);
	}
	json_end_array(out);
	json_bool(out, "ok", providers.count > 0);
	if (!providers.count)
		report_notice(&request->report, "%s", why_none(request, name));
}

static bool run_provides(struct request *request)
{
	const struct name name = name_of(request->arena, param_text(request, "name"));
	const struct provided *provided = snapshot_provider(request->snapshot, &name);
	const bool all = param_flag(request, "all");
	if (!provided && !all)
		return report_fail(&request->report, PACK_ERROR_NOT_FOUND, "%s",
		                   why_none(request, &name));
	json_text(request->result, "name", provided ? provided->name->text : name.text);
	json_text(request->result, "id", provided ? provided->pack->id.text : NULL);
	if (all)
		add_providers(request, &name, provided);
	return true;
}

static const struct param provides_params[] = {
	{ "name", PARAM_TEXT, true },
	{ "all", PARAM_FLAG, false },
	{ 0 },
};
const struct method method_provides = { "provides", LANE_LOOP, provides_params, run_provides };

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct provided *)a)->name->key,
	              ((const struct provided *)b)->name->key);
}

/* Adds the names that only packs which are not loaded offer, each with the first of those. */
static void add_unprovided(struct request *request, const char *glob, provided_list *names)
{
	const struct catalog *catalog = request->snapshot->catalog;
	for (size_t i = 0; i < catalog->packs.count; i++) {
		const struct pack *pack = catalog->packs.at[i];
		LIST_EACH (offer, &pack->offers)
			if (!pack->invalid && glob_match(glob, offer->name.key) &&
			    !snapshot_provider(request->snapshot, &offer->name) &&
			    catalog_offers(catalog, &offer->name).at[0] == pack)
				LIST_ADD(request->arena, names,
				         (struct provided){ offer->kind, &offer->name, pack, 0 });
	}
}

static provided_list sorted_names(struct request *request)
{
	const char *glob = param_glob(request);
	/* People leave out the prefix that all assets have. */
	const char *other = request->method == &method_assets
	                            ? arena_printf(request->arena, "asset.%s", glob)
	                            : glob;
	provided_list names = { 0 };
	LIST_EACH (provided, &request->snapshot->names)
		if (glob_match(glob, provided->name->key) ||
		    (other != glob && glob_match(other, provided->name->key)))
			LIST_ADD(request->arena, &names, *provided);
	if (param_flag(request, "all"))
		add_unprovided(request, glob, &names);
	LIST_SORT(&names, compare_names);
	return names;
}

static void begin_name(struct buffer *out, const struct provided *provided)
{
	json_object(out, NULL);
	json_text(out, "name", provided->name->text);
	json_text(out, "id", provided->pack->id.text);
}

static bool run_links(struct request *request)
{
	static const char *const kinds[] = {
		[NAME_ID] = "id", [NAME_ALIAS] = "alias", [NAME_ASSET] = "asset"
	};
	const provided_list names = sorted_names(request);
	json_array(request->result, "links");
	LIST_EACH (provided, &names) {
		begin_name(request->result, provided);
		json_text(request->result, "kind", kinds[provided->kind]);
		json_end_object(request->result);
	}
	json_end_array(request->result);
	return true;
}

static const struct param links_params[] = {
	{ "glob", PARAM_TEXT, false },
	{ "all", PARAM_FLAG, false },
	{ 0 },
};
const struct method method_links = { "links", LANE_LOOP, links_params, run_links };

/* From the top of the pack: nothing else tells which included file declares the asset. */
static const char *asset_path(struct arena *arena, const struct provided *asset)
{
	const struct info_value *path =
		info_find(&asset->pack->info, asset_key(arena, asset->name, "path"));
	if (!path || !path->count)
		return "";
	const char *from = path->origin.file, *written = path->items[0];
	const char *resolved = strchr(from, '/') ? info_path(arena, from, written) : NULL;
	return resolved ? resolved : written;
}

static bool run_assets(struct request *request)
{
	const provided_list names = sorted_names(request);
	json_array(request->result, "assets");
	LIST_EACH (provided, &names) {
		if (provided->kind != NAME_ASSET)
			continue;
		begin_name(request->result, provided);
		json_text(request->result, "path", asset_path(request->arena, provided));
		json_end_object(request->result);
	}
	json_end_array(request->result);
	return true;
}

static const struct param assets_params[] = { { "glob", PARAM_TEXT, false }, { 0 } };
const struct method method_assets = { "assets", LANE_LOOP, assets_params, run_assets };
