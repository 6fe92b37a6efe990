/* Combining the choices of wants. Names are compared as names are: without regard to letter case.
 */
#ifndef STATE_WANTS_H
#define STATE_WANTS_H

#include "daemon/order/state/match.h"

/* `old` with the choices of `new` made on top. The spec is that of `old`. */
struct want want_merge(struct arena *arena, const struct want *old, const struct want *new);
/* Adds `want` unless it is there. */
void wants_add(struct arena *arena, want_list *wants, struct want want);
/* Copies of `wants` with those choices made on top. */
want_list wants_merge(struct arena *arena, const want_list *wants, const struct want *new);
/* Those of `wants` that `pack` satisfies. */
want_list wants_met(struct arena *arena, const struct catalog *catalog, const want_list *wants,
                    const struct pack *pack);
/* One want for the id, with the choices of them all: a member has one line in a lock. */
struct want wants_line(struct arena *arena, const want_list *wants, const struct name *id);
/* A list of one want, for the id alone. */
want_list wants_of_id(struct arena *arena, const struct name *id);
/* Makes wanted each member that no want or hold leads to. */
void state_want_unreached(struct arena *arena, struct state *state);

#endif
