#include "daemon/inspect/nesting.h"

#include "libpack/common/glob.h"

/* The catalog's packs, chained by their indexes. Siblings keep the catalog's order. */
struct nesting {
	struct arena *arena;
	nested_pack_list rows;
	const char *glob;
	struct pack_run packs;
	uint32_t first_outermost, *first_inside, *next_sibling; /* MAP_NONE for none */
};

static void chain_packs(struct nesting *nesting)
{
	struct arena *arena = nesting->arena;
	const struct pack_run packs = nesting->packs;
	struct map by_path = { 0 };
	map_reserve(arena, &by_path, packs.count);
	nesting->first_outermost = MAP_NONE;
	nesting->first_inside = NEW_ARRAY(arena, uint32_t, packs.count);
	nesting->next_sibling = NEW_ARRAY(arena, uint32_t, packs.count);
	for (uint32_t i = 0; i < packs.count; i++) {
		*map_at(arena, &by_path, packs.at[i]->site.path) = i;
		nesting->first_inside[i] = MAP_NONE;
	}
	for (uint32_t i = (uint32_t)packs.count; i-- > 0;) {
		const struct pack_site *site = &packs.at[i]->site;
		const char *around = arena_slice(arena, site->path, site->parent_length);
		const uint32_t parent = map_find(&by_path, around);
		uint32_t *first = parent == MAP_NONE ? &nesting->first_outermost
		                                     : &nesting->first_inside[parent];
		nesting->next_sibling[i] = *first;
		*first = i;
	}
}

/* `depth` is 0 until a pack has matched. */
static void add_siblings(struct nesting *nesting, uint32_t first, int depth)
{
	for (uint32_t i = first; i != MAP_NONE; i = nesting->next_sibling[i]) {
		const struct pack *pack = nesting->packs.at[i];
		const bool is_shown = depth > 0 || glob_match(nesting->glob, pack->id.key);
		if (is_shown)
			LIST_ADD(nesting->arena, &nesting->rows,
			         (struct nested_pack){ pack, depth });
		add_siblings(nesting, nesting->first_inside[i], depth + is_shown);
	}
}

nested_pack_list packs_as_tree(struct arena *arena, const struct catalog *catalog, const char *glob)
{
	struct nesting nesting = { .arena = arena, .glob = glob, .packs = catalog->packs };
	chain_packs(&nesting);
	add_siblings(&nesting, nesting.first_outermost, 0);
	return nesting.rows;
}
