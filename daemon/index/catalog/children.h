/* Which entries of a visited folder get nodes. */
#ifndef CATALOG_CHILDREN_H
#define CATALOG_CHILDREN_H

#include "daemon/index/catalog/folder.h"
#include "daemon/index/catalog/visit.h"

/* Whether the folder is a pack, as far as the visit has found, or is inside one. */
bool visit_is_in_pack(const struct visit *visit);
/* Gives the visit its children: the node's own where they still fit, and new ones. */
void children_from_entries(struct visit *visit, const entry_list *entries, unsigned formats,
                           struct arena *scratch);

#endif
