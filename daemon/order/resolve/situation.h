/* What load, unload and move share: finding the pack that a person names, and keeping needs true.
 */
#ifndef RESOLVE_SITUATION_H
#define RESOLVE_SITUATION_H

#include "daemon/order/resolve/resolve.h"
#include "daemon/order/state/roster.h"

/* The place in the saved state of the pack that `text` means; refuses if it has none. */
bool situation_find(const struct situation *now, const char *text, uint32_t *place,
                    struct report *report);
/* "a is only held: ...", with the chain from the holder. `member` is an index into `order`. */
const char *only_held_text(struct arena *arena, const struct state *order, uint32_t member);

/* A copy of the roster's state with a need for every requirement that a loaded pack satisfies, also
 * those that edits have added. Each is met by an earlier pack if there is one, but a need that
 * still holds is given to another pack only `after_move`. */
struct state state_relink(struct roster *roster, bool after_move);

/* `loaded`, the outcome of a load, less its `rivals` and what cannot do without them. */
struct state state_evict(const struct situation *now, const struct state *loaded, bool *rivals,
                         struct report *report);

#endif
