/* The catalog as a tree of packs inside packs. */
#ifndef INSPECT_NESTING_H
#define INSPECT_NESTING_H

#include "daemon/index/catalog/catalog.h"

struct nested_pack {
	const struct pack *pack;
	int depth; /* below the pack that matched */
};

typedef LIST(struct nested_pack) nested_pack_list;

/* The packs whose ids match the folded `glob`, each followed by all that is inside it. */
nested_pack_list packs_as_tree(struct arena *arena, const struct catalog *catalog,
                               const char *glob);

#endif
