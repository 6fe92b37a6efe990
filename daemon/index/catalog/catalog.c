#include "daemon/index/catalog/catalog.h"

#include "daemon/index/formats/formats.h"
#include "daemon/support/suggest.h"

#include <string.h>

struct catalog_builder {
	struct arena arena;
	const struct catalog *base;
	const pack_array *dropped, *added;
	const struct config *config;
	struct catalog *catalog;
};

static int compare_numbers(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

int compare_packs(const void *a, const void *b)
{
	const struct pack *x = *(const struct pack *const *)a, *y = *(const struct pack *const *)b;
	int order = strcmp(x->id.key, y->id.key);
	if (!order)
		order = compare_numbers(x->invalid != NULL, y->invalid != NULL);
	if (!order)
		order = version_compare(&y->version, &x->version);
	if (!order)
		order = compare_numbers(x->site.root, y->site.root);
	if (!order)
		order = compare_numbers(x->site.archived, y->site.archived);
	if (!order)
		order = strcmp(x->site.path, y->site.path);
	return order ? order
	             : compare_numbers(pack_unpatched(x)->serial, pack_unpatched(y)->serial);
}

static int compare_paths(const void *a, const void *b)
{
	const struct pack *x = *(const struct pack *const *)a, *y = *(const struct pack *const *)b;
	const int order = strcmp(x->site.path, y->site.path);
	return order ? order
	             : compare_numbers(pack_unpatched(x)->serial, pack_unpatched(y)->serial);
}

typedef int comparison(const void *a, const void *b);

static struct pack_run sorted_copy(struct arena *arena, const pack_array *packs,
                                   comparison *compare)
{
	if (!packs)
		return (struct pack_run){ 0 };
	const struct pack **copy = arena_copy(arena, packs->at, packs->count, sizeof *copy);
	list_sort(copy, packs->count, sizeof *copy, compare);
	return (struct pack_run){ copy, packs->count };
}

/* How many of `run` come before `pack`. */
static size_t place_in(struct pack_run run, const struct pack *pack, comparison *compare)
{
	size_t low = 0, high = run.count;
	while (low < high) {
		const size_t middle = low + (high - low) / 2;
		if (compare(&run.at[middle], &pack) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Searches for the few that differ, instead of comparing its way through the many that stay. */
static struct pack_run merge(struct catalog_builder *builder, struct pack_run old,
                             const pack_array *unsorted, comparison *compare)
{
	const struct pack_run added = sorted_copy(&builder->arena, unsorted, compare);
	if (!old.count)
		return added;
	bool *gone = NEW_ARRAY(&builder->arena, bool, old.count);
	for (size_t i = 0; builder->dropped && i < builder->dropped->count; i++) {
		const size_t place = place_in(old, builder->dropped->at[i], compare);
		if (place < old.count &&
		    pack_unpatched(old.at[place]) == pack_unpatched(builder->dropped->at[i]))
			gone[place] = true;
	}
	const struct pack **packs =
		NEW_ARRAY(&builder->arena, const struct pack *, old.count + added.count);
	size_t count = 0, next_old = 0;
	for (size_t i = 0; i <= added.count; i++) {
		const size_t until =
			i < added.count ? place_in(old, added.at[i], compare) : old.count;
		for (; next_old < until; next_old++)
			if (!gone[next_old])
				packs[count++] = old.at[next_old];
		if (i < added.count)
			packs[count++] = added.at[i];
	}
	return (struct pack_run){ packs, count };
}

/* Whether the pack's id may lack the prefix of a pack around it. */
static bool may_be_unprefixed(const struct pack *pack)
{
	const struct pack_site *site = &pack->site;
	if (!site->depth)
		return false;
	const char *end = strrchr(site->path, '/');
	for (unsigned level = 0; level < site->depth; level++) {
		const char *slash = memrchr(site->path, '/', (size_t)(end - site->path));
		if (!slash || !is_pack_name(slash + 1, (size_t)(end - slash) - 1))
			return true;
		end = slash;
	}
	return info_find(&pack->info, "ID");
}

static void list_packs(struct catalog_builder *builder, struct catalog *catalog)
{
	static const struct catalog empty;
	const struct catalog *base = builder->base ? builder->base : &empty;
	pack_array unprefixed = { 0 };
	for (size_t i = 0; builder->added && i < builder->added->count; i++)
		if (may_be_unprefixed(builder->added->at[i]))
			LIST_ADD(&builder->arena, &unprefixed, builder->added->at[i]);
	catalog->packs = merge(builder, base->packs, builder->added, compare_packs);
	catalog->unprefixed = merge(builder, base->unprefixed, &unprefixed, compare_paths);
}

/* Returns how many offers the valid packs have. */
static size_t index_ids(struct arena *arena, struct catalog *catalog)
{
	size_t offers = 0;
	map_reserve(arena, &catalog->ids, catalog->packs.count);
	for (size_t i = catalog->packs.count; i-- > 0;) {
		const struct pack *pack = catalog->packs.at[i];
		*map_slot(arena, &catalog->ids, pack->id.key, pack->id.hash) = (uint32_t)i;
		catalog->invalid_count += pack->invalid != NULL;
		offers += pack->invalid ? 0 : pack->offers.count;
	}
	return offers;
}

static void index_offers(struct arena *arena, struct catalog *catalog, size_t total)
{
	struct pack_run *runs = NEW_ARRAY(arena, struct pack_run, total);
	uint32_t *run_of_offer = NEW_ARRAY(arena, uint32_t, total), run_count = 0;
	const struct pack **pack_of_offer = NEW_ARRAY(arena, const struct pack *, total);
	map_reserve(arena, &catalog->offers, total);
	for (size_t i = 0, offer = 0; i < catalog->packs.count; i++) {
		const struct pack *pack = catalog->packs.at[i];
		for (size_t k = 0; !pack->invalid && k < pack->offers.count; k++, offer++) {
			const struct name *name = &pack->offers.at[k].name;
			uint32_t *run = map_slot(arena, &catalog->offers, name->key, name->hash);
			if (*run == MAP_NONE)
				*run = run_count++;
			runs[*run].count++;
			run_of_offer[offer] = *run;
			pack_of_offer[offer] = pack;
		}
	}
	const struct pack **packs = NEW_ARRAY(arena, const struct pack *, total);
	for (size_t run = 0, start = 0; run < run_count; run++) {
		const size_t count = runs[run].count;
		runs[run] = (struct pack_run){ packs + start, 0 };
		start += count;
	}
	for (size_t offer = 0; offer < total; offer++) {
		struct pack_run *run = &runs[run_of_offer[offer]];
		packs[(size_t)(run->at - packs) + run->count++] = pack_of_offer[offer];
	}
	catalog->offer_runs = runs;
}

static void build(void *context)
{
	struct catalog_builder *builder = context;
	struct catalog *catalog = NEW(&builder->arena, struct catalog);
	if (builder->config)
		catalog->config = config_copy(&builder->arena, builder->config);
	list_packs(builder, catalog);
	index_offers(&builder->arena, catalog, index_ids(&builder->arena, catalog));
	builder->catalog = catalog;
}

struct catalog *catalog_create(const struct catalog *base, const pack_array *dropped,
                               const pack_array *added, const struct config *config)
{
	static atomic_uint_fast64_t last_serial;
	struct catalog_builder builder = { { 0 }, base, dropped, added, config, NULL };
	if (!attempt(build, &builder)) {
		arena_free(&builder.arena);
		out_of_memory();
	}
	struct catalog *catalog = builder.catalog;
	catalog->arena = builder.arena;
	catalog->references = 1;
	catalog->serial = ++last_serial;
	catalog->epoch = base ? base->epoch : 0;
	for (size_t i = 0; i < catalog->packs.count; i++)
		pack_retain(catalog->packs.at[i]);
	return catalog;
}

struct catalog *catalog_with_edits(const struct catalog *catalog, uint64_t edit_count)
{
	const size_t own = offsetof(struct catalog, serial);
	struct arena arena = { 0 };
	struct catalog *edited = NEW(&arena, struct catalog);
	memcpy((char *)edited + own, (const char *)catalog + own, sizeof *edited - own);
	edited->references = 1;
	edited->arena = arena;
	edited->origin = catalog_retain(catalog->origin ? catalog->origin : catalog);
	edited->edit_count = edit_count;
	return edited;
}

const struct catalog *catalog_retain(const struct catalog *catalog)
{
	((struct catalog *)catalog)->references++;
	return catalog;
}

void catalog_release(const struct catalog *catalog)
{
	struct catalog *owned = (struct catalog *)catalog;
	if (!owned || --owned->references > 0)
		return;
	for (size_t i = 0; !owned->origin && i < owned->packs.count; i++)
		pack_release(owned->packs.at[i]);
	catalog_release(owned->origin);
	arena_free(&owned->arena);
}

static void release_owned(void *catalog)
{
	catalog_release(catalog);
}

void arena_own_catalog(struct arena *arena, const struct catalog *catalog)
{
	arena_defer(arena, release_owned, (void *)catalog);
}

struct pack_run catalog_copies(const struct catalog *catalog, const struct name *name)
{
	const uint32_t first = map_get(&catalog->ids, name->key, name->hash);
	if (first == MAP_NONE)
		return (struct pack_run){ 0 };
	struct pack_run run = { catalog->packs.at + first, 1 };
	/* Most ids have one copy, but some have thousands: the step doubles until it overshoots. */
	for (size_t step = 1; step;) {
		const size_t last = first + run.count + step - 1;
		const bool fits = last < catalog->packs.count &&
		                  name_same(&catalog->packs.at[last]->id, name);
		run.count += fits ? step : 0;
		step = fits ? 2 * step : step / 2;
	}
	return run;
}

struct pack_run catalog_offers(const struct catalog *catalog, const struct name *name)
{
	const uint32_t run = map_get(&catalog->offers, name->key, name->hash);
	return run == MAP_NONE ? (struct pack_run){ 0 } : catalog->offer_runs[run];
}

static const char *key_of(const struct pack *pack)
{
	return pack->id.key;
}

static const char *path_of(const struct pack *pack)
{
	return pack->site.path;
}

/* Those of `run`, which is sorted by `text`, whose text starts with `start`. */
static struct pack_run starting_with(struct pack_run run, const char *(*text)(const struct pack *),
                                     const char *start)
{
	if (!run.count)
		return run;
	size_t low = 0;
	for (size_t high = run.count; low < high;) {
		const size_t middle = low + (high - low) / 2;
		if (strcmp(text(run.at[middle]), start) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	size_t end = low;
	while (end < run.count && strncmp(text(run.at[end]), start, strlen(start)) == 0)
		end++;
	return (struct pack_run){ run.at + low, end - low };
}

pack_array catalog_nested(struct arena *arena, const struct catalog *catalog,
                          const struct pack *pack)
{
	const char *inside = arena_path(arena, pack->site.path, "");
	const char *prefix = name_of(arena, arena_printf(arena, "%s.", pack->nested_prefix)).key;
	const struct pack_run by_id = starting_with(catalog->packs, key_of, prefix);
	const struct pack_run unprefixed = starting_with(catalog->unprefixed, path_of, inside);
	pack_array nested = { 0 };
	for (size_t i = 0; i < by_id.count; i++)
		if (strncmp(by_id.at[i]->site.path, inside, strlen(inside)) == 0 &&
		    !may_be_unprefixed(by_id.at[i]))
			LIST_ADD(arena, &nested, by_id.at[i]);
	for (size_t i = 0; i < unprefixed.count; i++)
		LIST_ADD(arena, &nested, unprefixed.at[i]);
	if (unprefixed.count)
		LIST_SORT(&nested, compare_packs);
	return nested;
}

/* Whether `name` would be the pack's id, but for the ID in its Info. */
static bool was_renamed_from(struct arena *arena, const struct pack *pack, const struct name *name)
{
	if (!info_find(&pack->info, "ID"))
		return false;
	const char *file = path_name(pack->site.path);
	const struct name given = name_of(arena, name_prefix(arena, pack->site.prefix, file));
	return name_same(&given, name);
}

static const char *nearest_names(struct arena *arena, const struct catalog *catalog,
                                 const struct name *name)
{
	struct suggestions near = { .key = name->key };
	for (size_t i = 0; i < catalog->packs.count; i++) {
		const struct pack *pack = catalog->packs.at[i];
		if (was_renamed_from(arena, pack, name))
			return pack->id.text;
		suggestions_offer(&near, pack->id.text, pack->id.key);
		LIST_EACH (offer, &pack->offers)
			suggestions_offer(&near, offer->name.text, offer->name.key);
	}
	const char *file = path_name(name->key);
	if (!near.count && is_pack_name(file, strlen(file))) {
		const struct name meant = name_of(arena, name_prefix(arena, NULL, file));
		const struct pack_run copies = catalog_copies(catalog, &meant);
		if (copies.count)
			return copies.at[0]->id.text;
	}
	return suggestions_text(arena, &near);
}

const char *catalog_hints(struct arena *arena, const struct catalog *catalog,
                          const struct name *name)
{
	struct buffer *text = arena_buffer(arena);
	const char *file = arena_printf(arena, "/%s.pack:", name->text);
	LIST_EACH (warning, &catalog->warnings)
		if (strstr(*warning, file))
			buffer_printf(text, "\n  %s", *warning);
	const char *near = nearest_names(arena, catalog, name);
	if (near)
		buffer_printf(text, "\n  did you mean %s?", near);
	return buffer_text(text);
}

const char *catalog_formats_hint(struct arena *arena, const struct catalog *catalog)
{
	if (catalog->config.has_formats || !catalog->formats_seen)
		return NULL;
	return arena_printf(
		arena,
		"the roots also have mods that count as packs only with formats <%s> in packd.conf",
		formats_text(arena, catalog->formats_seen, ", "));
}

const char *catalog_unknown(struct arena *arena, const struct catalog *catalog,
                            const struct name *name)
{
	struct buffer *text = arena_buffer(arena);
	buffer_printf(text, "no pack is named %s%s", name->text,
	              catalog_hints(arena, catalog, name));
	const char *hint = catalog_formats_hint(arena, catalog);
	if (hint)
		buffer_printf(text, "\n  %s", hint);
	if (catalog->config.roots.count)
		buffer_printf(text, "\n  searched: %s",
		              texts_join(arena, &catalog->config.roots, ", ", 8));
	return buffer_text(text);
}

const char *invalid_text(struct arena *arena, const struct pack *pack)
{
	return problem_text(arena, pack->site.path, pack->invalid);
}
