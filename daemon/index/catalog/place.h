/* What follows from where a node is in its tree. */
#ifndef CATALOG_PLACE_H
#define CATALOG_PLACE_H

#include "daemon/index/catalog/tree.h"

struct place {
	struct pack_site site; /* whole for a pack; other nodes have only its path and root */
	unsigned folder_depth, link_depth;
};

struct place place_of(const struct tree *tree, const struct node *node, struct arena *scratch);
/* Its path from its root; "" for that. */
const char *place_within_root(const struct tree *tree, const struct place *place);
/* Whether the settings exclude it, or it is one of the tree's skipped folders. */
bool place_is_left_out(const struct tree *tree, const struct node *node, const struct place *place,
                       struct arena *scratch);
/* Whether the link `node`, which leads to the folder `target`, is inside that folder. */
bool link_leads_back(const struct node *node, const struct stamp *target, struct arena *scratch);

#endif
