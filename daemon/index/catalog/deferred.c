#include "daemon/index/catalog/deferred.h"

#include "daemon/index/catalog/mods.h"
#include "daemon/index/catalog/place.h"
#include "daemon/index/catalog/visit.h"
#include "daemon/support/parallel.h"

struct deferred_archive {
	struct pack_site site;
	struct visit visit; /* of no node: the node may be gone by the time that it is finished */
};

static void collect_node(void *context, struct node *node)
{
	struct deferred_batch *batch = context;
	struct arena *arena = batch->report->arena;
	if (!node->deferred)
		return;
	struct pack_site site = place_of(batch->tree, node, arena).site;
	mod_identify_file(batch->tree, node, &site, arena);
	site.archived = true;
	*map_at(arena, &batch->by_path, site.path) = (uint32_t)batch->archives.count;
	LIST_ADD(arena, &batch->archives, (struct deferred_archive){ .site = site });
	node->deferred = DEFERRED_READING;
}

static void free_visits(void *context)
{
	const struct deferred_batch *batch = context;
	LIST_EACH (archive, &batch->archives)
		pack_set_free(archive->visit.packs);
}

void deferred_collect(void *context)
{
	struct deferred_batch *batch = context;
	arena_defer(batch->report->arena, free_visits, batch);
	tree_walk(batch->tree, collect_node, batch);
}

static void read_archive(void *context, size_t index, struct arena *scratch)
{
	const struct deferred_batch *batch = context;
	struct deferred_archive *archive = &batch->archives.at[index];
	struct report report = report_for_thread(batch->report, scratch);
	if (report_progress(&report, "reading", index, batch->archives.count))
		visit_deferred(&archive->site, &archive->visit, scratch);
}

void deferred_read(struct deferred_batch *batch)
{
	if (!parallel_for(batch->archives.count, read_archive, batch))
		out_of_memory();
}

static void apply_to_node(void *context, struct node *node)
{
	struct deferred_batch *batch = context;
	if (!node->deferred)
		return;
	const char *path = node_path(batch->report->arena, node);
	const uint32_t index = map_find(&batch->by_path, path);
	struct visit *visit = index == MAP_NONE ? NULL : &batch->archives.at[index].visit;
	if (!visit || !visit->finished)
		return;
	tree_retire(batch->tree, node->packs);
	node->packs = visit->packs;
	visit->packs = NULL;
	batch->tree->changed = batch->tree->cache_is_behind = true;
	/* One that has changed again is read again. Until then these packs are the newest known. */
	if (node->deferred == DEFERRED_READING) {
		node->deferred = DEFERRED_NO;
		node->stamp = visit->stamp;
		node->trusted = visit->trusted;
		node->unwatched |= visit->unwatched;
	}
}

void deferred_apply(void *context)
{
	struct deferred_batch *batch = context;
	tree_walk(batch->tree, apply_to_node, batch);
}
