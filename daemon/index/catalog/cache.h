/* The index cache: a tree and its packs' metadata in one file, so that a restart parses only what
 * has changed. Nothing in it is believed until a scan has compared its stamps with the disk. */
#ifndef CATALOG_CACHE_H
#define CATALOG_CACHE_H

#include "daemon/index/catalog/tree.h"

/* A cache's bytes, which it borrows. */
struct index_cache {
	struct cache_block {
		const char *bytes;
		size_t size;
	} strings, nodes, packs;
};

/* Adds the whole file to `out`. */
void cache_write(const struct tree *tree, struct arena *scratch, struct buffer *out);

/* False if the bytes are damaged, or from another version or byte order. */
bool cache_open(const char *bytes, size_t size, struct index_cache *cache);
/* Gives the tree's new roots the nodes that the cache has for them, marked MARK_CACHED. If the
 * cache turns out to make no sense, returns false and has the scan read everything. */
bool cache_restore(const struct index_cache *cache, struct tree *tree);
/* The packs of the node at `site`, which `arena` owns. `place` is its `cached`. */
bool cache_read_packs(const struct index_cache *cache, uint32_t place, const struct pack_site *site,
                      struct arena *arena, pack_array *packs);

#endif
