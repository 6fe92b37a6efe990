/* What to say of patches, and the ones to offer. */
#ifndef EXPLAIN_PATCHES_H
#define EXPLAIN_PATCHES_H

#include "daemon/order/state/match.h"

/* "the game provides a_1.2 (/games/packd.conf:3)". */
const char *provided_text(struct arena *arena, const struct patch_item *item);
/* A line for each item of 'provided' that `spec` names, in whatever version; or "". */
const char *provided_hints(struct arena *arena, const struct catalog *catalog,
                           const struct spec *spec);

/* A patch that lifts a pack's own rule and keeps its others; or NULL if there is no packd.conf to
 * take it. With `loosens`, a requirement that names versions stays, for any version. */
const char *patch_against(struct arena *arena, const struct catalog *catalog,
                          const struct pack *pack, const struct rule *rule, bool loosens);
/* That as the last line of a message; or "". */
const char *advise_patch(struct arena *arena, const struct catalog *catalog,
                         const struct pack *pack, const struct rule *rule, bool loosens);
/* That line of `message`, for whoever replaces its other advice; or "". */
const char *patch_advice_in(const char *message);

#endif
