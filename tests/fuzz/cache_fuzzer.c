/* The index cache, with its checksum put right: every node is restored and every record made. */
#include "daemon/index/catalog/cache.h"
#include "daemon/index/catalog/cache_format.h"
#include "daemon/index/catalog/catalog.h"

#include <libdeflate.h>
#include <stdlib.h>

struct reading {
	struct arena arena;
	struct index_cache cache;
	pack_array packs;
	size_t bytes_left; /* nodes may share records, which a scan would notice from their stamps
	                    */
};

static void read_packs(void *context, struct node *node)
{
	struct reading *reading = context;
	if (reading->arena.size > reading->bytes_left)
		return;
	const char *path = node_path(&reading->arena, node);
	const struct pack_site site = { .path = path,
		                        .disk_length = strlen(path),
		                        .archived = node->type == ENTRY_FILE };
	cache_read_packs(&reading->cache, node->cached, &site, &reading->arena, &reading->packs);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct reading reading = { .bytes_left = 16 << 20 };
	char *bytes = arena_copy(&reading.arena, data, size, 1);
	const size_t body = sizeof(struct cache_header);
	if (size >= body)
		((struct cache_header *)bytes)->checksum =
			libdeflate_crc32(0, bytes + body, size - body);
	struct tree tree = { .roots = malloc(sizeof *tree.roots),
		             .root_count = 1,
		             .formats = 7 /* as in the corpus */ };
	if (!tree.roots || !(tree.roots[0] = node_create(NULL, "/tmp/packs", ENTRY_LINK)))
		abort();
	if (cache_open(bytes, size, &reading.cache) && cache_restore(&reading.cache, &tree)) {
		tree_walk(&tree, read_packs, &reading);
		catalog_release(catalog_create(NULL, NULL, &reading.packs, NULL));
	}
	tree_clear(&tree);
	arena_free(&reading.arena);
	return 0;
}
