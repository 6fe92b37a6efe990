/* A report with an arena of its own, so that a loop can give back memory and descriptors. */
#ifndef SUPPORT_SUBREPORT_H
#define SUPPORT_SUBREPORT_H

#include "daemon/support/report.h"

/* Lasts as long as outer->arena, and shows its progress in the same place. */
struct report *subreport_open(struct report *outer);
/* Moves its notices and its failure, if it has one, to `outer`. Empties it for another turn, and
 * returns `ok`. */
bool subreport_merge(struct report *sub, struct report *outer, bool ok);

#endif
