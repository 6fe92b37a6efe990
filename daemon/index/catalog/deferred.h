/* Archives that a scan has left unread, because their nested ZIPs take long to inflate. They are
 * read apart from the tree, so that scans can go on meanwhile. */
#ifndef CATALOG_DEFERRED_H
#define CATALOG_DEFERRED_H

#include "daemon/index/catalog/tree.h"
#include "daemon/support/map.h"

/* Start with { .tree, .report }, and give it to the three steps in turn. */
struct deferred_batch {
	struct tree *tree;
	struct report *report;
	LIST(struct deferred_archive) archives;
	struct map by_path;
};

/* Only the first and the last step touch the tree. */
void deferred_collect(void *context);
void deferred_read(struct deferred_batch *batch);
void deferred_apply(void *context);

#endif
