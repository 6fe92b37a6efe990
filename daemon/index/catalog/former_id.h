/* 0.1.0 took t.a_1.2b.pack for the id "t.a_1.2b", where it is now version 1.2b of t.a. Saved
 * orders, locks and rules from then still name such packs, and those nested in them, the old way.
 */
#ifndef CATALOG_FORMER_ID_H
#define CATALOG_FORMER_ID_H

#include "daemon/index/catalog/catalog.h"

/* The id of the pack that used to be called `name`, if no pack has that id now; else `name`. */
const struct name *catalog_current_id(const struct catalog *catalog, const struct name *name);

#endif
