/* What the commands share. */
#ifndef ORDER_REQUEST_H
#define ORDER_REQUEST_H

#include "daemon/order/explain/explain.h"
#include "daemon/order/order.h"

typedef LIST(struct spec) spec_list;

/* Solves, and puts the refusal or the notices in the report. */
bool request_solve(struct plan *plan, struct state *result);
/* Frees the plan if `result` is worth copying out of it. Returns true. */
bool request_finish(struct plan *plan, struct state *result);

/* Gives the notices about the packs that a load names. */
void tell_of_named(const struct situation *now, const struct formula *formula,
                   const struct state *result);

/* The place in the saved state of the pack that `text` means; refuses if it has none. */
bool find_saved(const struct situation *now, const char *text, uint32_t *place,
                struct report *report);
/* The same for each of `texts`, which may be globs. */
bool find_all_saved(const struct situation *now, const text_list *texts, index_list *places,
                    struct report *report);
/* `state` with the disabled members that `specs` mean enabled. Each has its own copy again if the
 * spec allows that, and is missing otherwise. Whether its rules hold is yet to be seen. */
struct state state_enable(struct arena *arena, const struct catalog *catalog,
                          const struct state *state, const spec_list *specs);
/* An order less its holds. */
struct state saved_part(struct arena *arena, const struct state *order);
/* `loaded`, the outcome of a load, less its `rivals` and what cannot do without them. */
struct state state_evict(const struct situation *now, const struct state *loaded, bool *rivals,
                         struct report *report);

#endif
