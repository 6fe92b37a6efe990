/* Looking at one marked node. Visits run side by side: each only reads the tree, and hands back
 * what it found. */
#ifndef CATALOG_VISIT_H
#define CATALOG_VISIT_H

#include "daemon/index/catalog/tree.h"

/* Whatever is allocated here belongs to the visit, finished or not, until the scan takes it. */
struct visit {
	struct node *node;
	bool finished;
	bool new_children, new_packs; /* otherwise the node keeps its own */
	bool files_changed;           /* so the pack that owns this folder needs a new record */
	bool replaced;                /* another folder has taken the place of the node's */
	bool from_cache;
	bool trusted, unwatched;
	bool is_pack, is_modpack;
	uint8_t deferred, format, formats_seen;
	int watch;
	uint32_t signature, child_count;
	struct node **children; /* those that the node does not have yet have no parent yet */
	struct pack_set *packs;
	char *warning;
	struct stamp stamp, info_stamp;
};

void visit_node(const struct tree *tree, struct visit *visit, struct arena *scratch);
/* Reads the archive at `site`, however long that takes. The visit has no node. */
void visit_deferred(const struct pack_site *site, struct visit *visit, struct arena *scratch);

#endif
