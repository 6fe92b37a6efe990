/* Whether the patches of a packd.conf do what they say. */
#ifndef CHECK_PATCHES_H
#define CHECK_PATCHES_H

#include "daemon/inspect/check/check.h"

/* Warns of each patch that matches no pack of the catalog, and of each name to drop that no rule
 * has. The other patches get a notice that names their packs. */
void check_patches(const struct catalog *catalog, const struct patches *patches,
                   finding_list *findings, struct report *report);

#endif
