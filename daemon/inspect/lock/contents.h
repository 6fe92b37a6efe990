/* The hash of a pack's contents, and why it is not the locked one. See pack-list(5). */
#ifndef LOCK_CONTENTS_H
#define LOCK_CONTENTS_H

#include "daemon/inspect/lock/pack_walk.h"

/* Where these fail, they leave why in walk->step. */

/* The SHA-256, in hexadecimal; NULL if it failed. */
const char *contents_hash(struct pack_walk *walk, const struct pack *pack);
/* Gives a notice of any clutter in the pack that was just hashed. */
void contents_note_clutter(struct pack_walk *walk);

enum contents_match { CONTENTS_MATCH, CONTENTS_DIFFER, CONTENTS_UNREADABLE };

/* Also accepts the hash that release 0.1 gave a ZIP whose names it misread. */
enum contents_match contents_compare(struct pack_walk *walk, const struct pack *pack,
                                     const char *locked);
/* Says that they differ, and whether line ends or clutter explain that. */
const char *contents_explain(struct pack_walk *walk, const struct pack *pack, const char *locked);
/* Names the files in which `pack` differs from `other`; "" if they cannot be read. */
const char *contents_differences(struct pack_walk *walk, const struct pack *pack,
                                 const struct pack *other);

#endif
