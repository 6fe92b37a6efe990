/* Between a saved order and the sets of a bisect. Pure. */
#ifndef BISECT_SUSPECTS_H
#define BISECT_SUSPECTS_H

#include "daemon/order/order.h"

/* The saved packs that provide something, less those that a hold would bring back. */
const char *bisect_suspects(struct arena *arena, const struct situation *now);
/* For each member, the suspects that meet its requirements. `saved` is bound to `catalog`. */
const index_list *bisect_requirements(struct arena *arena, const struct catalog *catalog,
                                      const struct state *saved, const char *suspects);
/* `saved` without the suspects that are not in `set`. */
struct state bisect_state(struct arena *arena, const struct state *saved, const char *suspects,
                          const char *set);

#endif
