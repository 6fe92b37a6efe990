#include "daemon/index/pack/pack.h"

#include "daemon/index/pack/keys.h"

#include <string.h>

enum { DERIVED_BYTES = 192 }; /* tags, a version, a name or two and their padding */

static _Atomic uint64_t last_serial;

struct pack_builder {
	struct arena *scratch;
	const struct pack_site *site;
	const struct info *info;
	struct arena first; /* until the record exists, and takes it over */
	struct pack *pack;
};

static size_t text_size(const char *text)
{
	return text ? strlen(text) + 1 : 0;
}

/* Enough for a usual pack to take one allocation. */
static size_t record_size(const struct pack_site *site, const struct info *info)
{
	return sizeof(struct pack) + text_size(site->path) + 2 * text_size(site->prefix) +
	       2 * text_size(site_name(site)) + info_size(info) + DERIVED_BYTES;
}

static void fill_record(void *context)
{
	struct pack_builder *builder = context;
	const struct pack_site *site = builder->site;
	arena_reserve(&builder->first, record_size(site, builder->info));
	struct pack *pack = NEW(&builder->first, struct pack);
	pack->arena = builder->first;
	builder->pack = pack;

	pack->site = *site;
	pack->site.path = arena_text(&pack->arena, site->path);
	pack->site.prefix = arena_text(&pack->arena, site->prefix);
	pack->site.name = arena_text(&pack->arena, site->name);
	pack->site.members = texts_copy(&pack->arena, &site->members);
	pack->info = info_copy(&pack->arena, builder->scratch, builder->info);
	pack_interpret(pack, builder->scratch);
}

const struct pack *pack_create(struct arena *scratch, const struct pack_site *site,
                               const struct info *info)
{
	struct pack_builder builder = { .scratch = scratch, .site = site, .info = info };
	if (!attempt(fill_record, &builder)) {
		arena_free(builder.pack ? &builder.pack->arena : &builder.first);
		out_of_memory();
	}
	atomic_init(&builder.pack->references, 1);
	builder.pack->serial = builder.pack->lineage = atomic_fetch_add(&last_serial, 1) + 1;
	return builder.pack;
}

struct pack *pack_derive(struct arena *owner, const struct pack *pack)
{
	struct arena *first = arena_child(owner);
	struct pack *derived = NEW(first, struct pack);
	/* Other threads may be counting references, so those are not copied. */
	const size_t start = offsetof(struct pack, site);
	memcpy((char *)derived + start, (const char *)pack + start, sizeof *pack - start);
	derived->unpatched = arena_own_pack(first, pack_retain(pack));
	derived->serial = atomic_fetch_add(&last_serial, 1) + 1;
	derived->lineage = pack->lineage;
	atomic_init(&derived->references, 1);
	derived->arena = *first;
	*first = (struct arena){ 0 };
	arena_own_pack(owner, derived);
	return derived;
}

const struct pack *pack_unpatched(const struct pack *pack)
{
	return pack->unpatched ? pack->unpatched : pack;
}

const struct pack *pack_retain(const struct pack *pack)
{
	atomic_fetch_add_explicit(&((struct pack *)pack)->references, 1, memory_order_relaxed);
	return pack;
}

void pack_release(const struct pack *pack)
{
	struct pack *record = (struct pack *)pack;
	if (record && atomic_fetch_sub_explicit(&record->references, 1, memory_order_acq_rel) == 1)
		arena_free(&record->arena);
}

static void release_owned(void *pack)
{
	pack_release(pack);
}

const struct pack *arena_own_pack(struct arena *arena, const struct pack *pack)
{
	arena_defer(arena, release_owned, (void *)pack);
	return pack;
}

const char *site_name(const struct pack_site *site)
{
	return site->name ? site->name : path_name(site->path);
}

bool site_is_lone_file(const struct pack_site *site)
{
	return site->format && site->format->shape == SHAPE_FILE;
}

bool site_is_folder(const struct pack_site *site)
{
	return !site->archived && !site_is_lone_file(site);
}
