#include "daemon/order/state/snapshot.h"

struct making {
	struct arena arena;
	const struct catalog *catalog;
	const struct state *saved, *order;
	const struct holdings *holdings;
	struct snapshot *snapshot;
};

static void copy_holdings(struct arena *arena, const struct holdings *from, struct holdings *to)
{
	for (size_t i = 0; i < from->holds.count; i++) {
		LIST_ADD(arena, &to->holds, hold_copy(arena, &from->holds.at[i]));
		LIST_ADD(arena, &to->owners, from->owners.at[i]);
	}
	to->problems = texts_copy(arena, &from->problems);
}

static void provide(struct arena *arena, struct snapshot *snapshot, struct provided provided)
{
	uint32_t *place =
		map_slot(arena, &snapshot->name_index, provided.name->key, provided.name->hash);
	if (*place == MAP_NONE)
		*place = (uint32_t)snapshot->names.count++;
	else if (snapshot->names.at[*place].kind == NAME_ID)
		return; /* an alias never hides an id */
	snapshot->names.at[*place] = provided;
}

static void index_names(struct arena *arena, struct snapshot *snapshot)
{
	const size_t count = snapshot->order.members.count;
	size_t most = count;
	LIST_EACH (member, &snapshot->order.members)
		most += member->pack ? member->pack->offers.count : 0;
	snapshot->names.at = NEW_ARRAY(arena, struct provided, most);
	snapshot->names.room = most;
	map_reserve(arena, &snapshot->name_index, most);
	map_reserve(arena, &snapshot->member_index, count);
	for (uint32_t i = 0; i < count; i++) {
		const struct member *member = &snapshot->order.members.at[i];
		const struct pack *pack = member->pack;
		*map_slot(arena, &snapshot->member_index, member->id.key, member->id.hash) = i;
		if (!pack)
			continue;
		provide(arena, snapshot, (struct provided){ NAME_ID, &pack->id, pack, i });
		LIST_EACH (offer, &pack->offers)
			provide(arena, snapshot,
			        (struct provided){ offer->kind, &offer->name, pack, i });
	}
}

static void make(void *context)
{
	struct making *making = context;
	struct arena *arena = &making->arena;
	struct snapshot *snapshot = NEW(arena, struct snapshot);
	snapshot->saved = state_bind(arena, making->saved, making->catalog);
	const bool nothing_held = making->order->members.at == making->saved->members.at;
	const struct state order =
		nothing_held ? snapshot->saved : state_bind(arena, making->order, making->catalog);
	snapshot->order = state_enabled(arena, &order);
	snapshot->mod_list = state_with_disabled(arena, &snapshot->order, &snapshot->saved);
	for (uint32_t i = 0; i < snapshot->mod_list.members.count; i++)
		if (snapshot->mod_list.members.at[i].disabled)
			*map_at(arena, &snapshot->disabled_index,
			        snapshot->mod_list.members.at[i].id.key) = i;
	copy_holdings(arena, making->holdings, &snapshot->holdings);
	index_names(arena, snapshot);
	making->snapshot = snapshot;
}

const struct snapshot *snapshot_create_held(const struct catalog *catalog,
                                            const struct state *saved, const struct state *order,
                                            const struct holdings *holdings)
{
	static atomic_uint_fast64_t last_serial;
	struct making making = { { 0 }, catalog, saved, order, holdings, NULL };
	if (!attempt(make, &making)) {
		arena_free(&making.arena);
		out_of_memory();
	}
	struct snapshot *snapshot = making.snapshot;
	snapshot->arena = making.arena;
	snapshot->references = 1;
	snapshot->serial = ++last_serial;
	snapshot->catalog = catalog_retain(catalog);
	return snapshot;
}

const struct snapshot *snapshot_create(const struct catalog *catalog, const struct state *saved,
                                       const struct state *order)
{
	return snapshot_create_held(catalog, saved, order, &(struct holdings){ 0 });
}

const struct snapshot *snapshot_with_edits(const struct snapshot *snapshot,
                                           const struct catalog *catalog)
{
	const size_t own = offsetof(struct snapshot, serial);
	struct arena arena = { 0 };
	struct snapshot *edited = NEW(&arena, struct snapshot);
	memcpy((char *)edited + own, (const char *)snapshot + own, sizeof *edited - own);
	edited->references = 1;
	edited->arena = arena;
	edited->catalog = catalog_retain(catalog);
	edited->origin = snapshot_retain(snapshot->origin ? snapshot->origin : snapshot);
	return edited;
}

const struct snapshot *snapshot_retain(const struct snapshot *snapshot)
{
	((struct snapshot *)snapshot)->references++;
	return snapshot;
}

void snapshot_release(const struct snapshot *snapshot)
{
	struct snapshot *owned = (struct snapshot *)snapshot;
	if (!owned || --owned->references > 0)
		return;
	catalog_release(owned->catalog);
	snapshot_release(owned->origin);
	arena_free(&owned->arena);
}

static void release_owned(void *snapshot)
{
	snapshot_release(snapshot);
}

const struct snapshot *arena_own_snapshot(struct arena *arena, const struct snapshot *snapshot)
{
	arena_defer(arena, release_owned, (void *)snapshot);
	return snapshot;
}

const struct provided *snapshot_provider(const struct snapshot *snapshot, const struct name *name)
{
	const uint32_t place = map_get(&snapshot->name_index, name->key, name->hash);
	return place == MAP_NONE ? NULL : &snapshot->names.at[place];
}

const struct member *snapshot_member(const struct snapshot *snapshot, const struct name *id)
{
	const uint32_t place = map_get(&snapshot->member_index, id->key, id->hash);
	return place == MAP_NONE ? NULL : &snapshot->order.members.at[place];
}

bool snapshot_has_loaded(const struct snapshot *snapshot, const struct pack *pack)
{
	const struct member *member = snapshot_member(snapshot, &pack->id);
	return member && member->pack == pack;
}

const struct pack *snapshot_disabled_copy(const struct snapshot *snapshot, const struct name *id)
{
	const uint32_t place = map_get(&snapshot->disabled_index, id->key, id->hash);
	if (place == MAP_NONE)
		return NULL;
	const struct pack *own =
		member_source_copy(snapshot->catalog, &snapshot->mod_list.members.at[place]);
	const struct pack_run copies = catalog_copies(snapshot->catalog, id);
	return own || !copies.count || copies.at[0]->invalid ? own : copies.at[0];
}
