#include "daemon/inspect/names.h"

#include "daemon/order/advice.h"
#include "daemon/order/explain/wording.h"
#include "daemon/order/state/match.h"
#include "libpack/common/glob.h"

/* The valid packs that have the name as their id, or offer it. */
static pack_array candidates_of(struct arena *arena, const struct snapshot *snapshot,
                                const struct name *name)
{
	const struct catalog *catalog = snapshot->catalog;
	const struct pack_run runs[] = { catalog_copies(catalog, name),
		                         catalog_offers(catalog, name) };
	pack_array candidates = { 0 };
	for (size_t run = 0; run < COUNT_OF(runs); run++)
		for (size_t i = 0; i < runs[run].count; i++)
			if (!runs[run].at[i]->invalid &&
			    (run == 0 || !name_same(&runs[run].at[i]->id, name)))
				LIST_ADD(arena, &candidates, runs[run].at[i]);
	return candidates;
}

const char *advise_absent(struct arena *arena, const struct snapshot *snapshot, bool is_bisecting,
                          const char *spec)
{
	const struct situation now = situation_of(snapshot);
	return is_bisecting ? "\n  try: packctl bisect reset, which restores the whole order"
	                    : advise_load(arena, &now, spec);
}

const char *why_unprovided(struct arena *arena, const struct snapshot *snapshot, bool is_bisecting,
                           const struct name *name)
{
	const struct catalog *catalog = snapshot->catalog;
	const pack_array candidates = candidates_of(arena, snapshot, name);
	const struct pack_run copies = catalog_copies(catalog, name);
	if (!candidates.count && copies.count)
		return arena_printf(arena, "%s is invalid\n  %s", name->text,
		                    invalid_text(arena, copies.at[0]));
	if (!candidates.count) {
		const char *why = why_absent(arena, catalog, &snapshot->order, name);
		const char *hints = strchr(why, '\n');
		return arena_printf(arena, "no pack provides %s%s", name->text, hints ? hints : "");
	}
	text_list ids = { 0 };
	for (size_t i = 0; i < candidates.count; i++)
		if (i == 0 || !name_same(&candidates.at[i]->id, &candidates.at[i - 1]->id))
			LIST_ADD(arena, &ids, candidates.at[i]->id.text);
	return arena_printf(
		arena, "no loaded pack provides %s\n  these would: %s%s", name->text,
		texts_join(arena, &ids, ", ", MOST_NAMED),
		advise_absent(arena, snapshot, is_bisecting, candidates.at[0]->id.text));
}

static int compare_places(const void *a, const void *b)
{
	const struct provided *x = a, *y = b;
	if (x->member != y->member)
		return x->member < y->member ? -1 : 1;
	return compare_packs(&x->pack, &y->pack);
}

provided_list name_providers(struct arena *arena, const struct snapshot *snapshot,
                             const struct name *name)
{
	const pack_array candidates = candidates_of(arena, snapshot, name);
	provided_list providers = { 0 };
	LIST_EACH (pack, &candidates) {
		const struct member *member = snapshot_member(snapshot, &(*pack)->id);
		const uint32_t place = member && member->pack == *pack
		                               ? (uint32_t)(member - snapshot->order.members.at)
		                               : MAP_NONE;
		LIST_ADD(arena, &providers, (struct provided){ .pack = *pack, .member = place });
	}
	LIST_SORT(&providers, compare_places);
	return providers;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct provided *)a)->name->key,
	              ((const struct provided *)b)->name->key);
}

/* Adds the names that only packs which are not loaded offer, each with the first of those. */
static void add_unprovided(struct arena *arena, const struct snapshot *snapshot, const char *glob,
                           provided_list *names)
{
	const struct catalog *catalog = snapshot->catalog;
	for (size_t i = 0; i < catalog->packs.count; i++) {
		const struct pack *pack = catalog->packs.at[i];
		LIST_EACH (offer, &pack->offers)
			if (!pack->invalid && glob_match(glob, offer->name.key) &&
			    !snapshot_provider(snapshot, &offer->name) &&
			    catalog_offers(catalog, &offer->name).at[0] == pack)
				LIST_ADD(arena, names,
				         (struct provided){ offer->kind, &offer->name, pack, 0 });
	}
}

provided_list names_matching(struct arena *arena, const struct snapshot *snapshot, const char *glob,
                             bool all)
{
	provided_list names = { 0 };
	LIST_EACH (provided, &snapshot->names)
		if (glob_match(glob, provided->name->key))
			LIST_ADD(arena, &names, *provided);
	if (all)
		add_unprovided(arena, snapshot, glob, &names);
	LIST_SORT(&names, compare_names);
	return names;
}

provided_list assets_matching(struct arena *arena, const struct snapshot *snapshot,
                              const char *glob)
{
	const char *prefixed = arena_printf(arena, "asset.%s", glob);
	provided_list assets = { 0 };
	LIST_EACH (provided, &snapshot->names)
		if (provided->kind == NAME_ASSET && (glob_match(glob, provided->name->key) ||
		                                     glob_match(prefixed, provided->name->key)))
			LIST_ADD(arena, &assets, *provided);
	LIST_SORT(&assets, compare_names);
	return assets;
}
