/* The index cache, with its checksum put right: every node is restored and every record made. */
#include "daemon/index/catalog/cache.h"
#include "daemon/index/catalog/cache_format.h"
#include "daemon/index/catalog/catalog.h"
#include "tests/fuzz/fuzz.h"

#include <libdeflate.h>

/* Nodes may share records, which a scan would notice from their stamps, but this does not. */
enum { MOST_BYTES = 16 << 20 };

struct restoring {
	struct arena arena;
	struct index_cache cache;
	pack_array packs;
};

static void read_packs(void *context, struct node *node)
{
	struct restoring *restoring = context;
	if (restoring->arena.size > MOST_BYTES)
		return;
	const char *path = node_path(&restoring->arena, node);
	const struct pack_site site = { .path = path,
		                        .disk_length = strlen(path),
		                        .archived = node->type == ENTRY_FILE };
	cache_read_packs(&restoring->cache, node->cached, &site, &restoring->arena,
	                 &restoring->packs);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct restoring restoring = { 0 };
	char *bytes = arena_copy(&restoring.arena, data, size, 1);
	const size_t body = sizeof(struct cache_header);
	if (size >= body)
		((struct cache_header *)bytes)->checksum =
			libdeflate_crc32(0, bytes + body, size - body);
	struct tree tree = { .roots = malloc(sizeof *tree.roots),
		             .root_count = 1,
		             .formats = 7 /* as in the corpus */ };
	REQUIRE(tree.roots && (tree.roots[0] = node_create(NULL, "/tmp/packs", ENTRY_LINK)));
	if (cache_open(bytes, size, &restoring.cache) && cache_restore(&restoring.cache, &tree)) {
		tree_walk(&tree, read_packs, &restoring);
		catalog_release(catalog_create(NULL, NULL, &restoring.packs, NULL));
	}
	tree_clear(&tree);
	arena_free(&restoring.arena);
	return 0;
}
