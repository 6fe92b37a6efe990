/* A report with an arena of its own, so that a loop can give back memory and descriptors. */
#ifndef STORE_INNER_H
#define STORE_INNER_H

#include "daemon/support/report.h"

/* Lasts as long as outer->arena, and shows its progress in the same place. */
struct report *inner_open(struct report *outer);
/* Moves its notices and its failure, if it has one, to `outer`. Empties it for another turn, and
 * returns `ok`. */
bool inner_end(struct report *inner, struct report *outer, bool ok);

#endif
