#include "daemon/server/methods/describe.h"
#include "daemon/server/methods/methods.h"
#include "libpack/common/glob.h"

/* The catalog's packs, chained by their indexes. Siblings keep the catalog's order. */
struct nesting {
	struct request *request;
	const char *glob;
	struct pack_run packs;
	uint32_t first_outermost, *first_inside, *next_sibling; /* MAP_NONE for none */
};

static void chain_packs(struct nesting *nesting)
{
	struct arena *arena = nesting->request->arena;
	const struct pack_run packs = nesting->packs;
	struct map by_path = { 0 };
	map_reserve(arena, &by_path, packs.count);
	nesting->first_outermost = MAP_NONE;
	nesting->first_inside = NEW_ARRAY(arena, uint32_t, packs.count);
	nesting->next_sibling = NEW_ARRAY(arena, uint32_t, packs.count);
	for (uint32_t i = 0; i < packs.count; i++) {
		const char *path = packs.at[i]->site.path;
		*map_slot(arena, &by_path, path, hash_text(path)) = i;
		nesting->first_inside[i] = MAP_NONE;
	}
	for (uint32_t i = (uint32_t)packs.count; i-- > 0;) {
		const struct pack_site *site = &packs.at[i]->site;
		const char *around = arena_slice(arena, site->path, site->parent_length);
		const uint32_t parent = map_get(&by_path, around, hash_text(around));
		uint32_t *first = parent == MAP_NONE ? &nesting->first_outermost
		                                     : &nesting->first_inside[parent];
		nesting->next_sibling[i] = *first;
		*first = i;
	}
}

/* A pack that matches is shown with all that is inside it. `depth` is 0 until one has. */
static void add_siblings(const struct nesting *nesting, uint32_t first, int depth)
{
	struct buffer *out = nesting->request->result;
	for (uint32_t i = first; i != MAP_NONE; i = nesting->next_sibling[i]) {
		const struct pack *pack = nesting->packs.at[i];
		const bool is_shown = depth > 0 || glob_match(nesting->glob, pack->id.key);
		if (is_shown) {
			json_object(out, NULL);
			describe_pack(nesting->request, pack);
			json_integer(out, "depth", depth);
			json_end_object(out);
		}
		add_siblings(nesting, nesting->first_inside[i], depth + is_shown);
	}
}

static bool run_tree(struct request *request)
{
	struct nesting nesting = { .request = request,
		                   .glob = param_glob(request),
		                   .packs = request->snapshot->catalog->packs };
	chain_packs(&nesting);
	json_array(request->result, "packs");
	add_siblings(&nesting, nesting.first_outermost, 0);
	json_end_array(request->result);
	return true;
}

static const struct param params[] = { { "glob", PARAM_TEXT, false }, { 0 } };
const struct method method_tree = { "tree", LANE_LOOP, params, run_tree };
