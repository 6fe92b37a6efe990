/* What the commands share. */
#ifndef ORDER_REQUEST_H
#define ORDER_REQUEST_H

#include "daemon/order/explain/explain.h"
#include "daemon/order/order.h"

/* Solves, and puts the refusal or the notices in the report. */
bool request_solve(struct plan *plan, struct state *result);
/* Frees the plan if `result` is worth copying out of it. Returns true. */
bool request_finish(struct plan *plan, struct state *result);

/* Gives the notices about the packs that a load names. */
void tell_of_named(const struct situation *now, const struct formula *formula,
                   const struct state *result);

/* Adds the places of the members that `text` means. If that is a glob, `spec` gets no terms. Fails
 * only if it cannot be read. */
bool find_members(const struct state_index *index, const char *text, struct spec *spec,
                  index_list *places, struct report *report);
/* The places in the saved state that `texts` mean; refuses one that means none. */
bool find_all_saved(const struct situation *now, const text_list *texts, index_list *places,
                    struct report *report);
/* The same for one that is no glob. */
bool find_saved(const struct situation *now, const char *text, uint32_t *place,
                struct report *report);
/* `state` with the disabled members that the goals mean enabled. Each has its own copy again if the
 * spec allows that, and is missing otherwise. Whether its rules hold is yet to be seen. */
struct state state_enable(struct arena *arena, const struct catalog *catalog,
                          const struct state *state, const goal_list *goals);
/* `loaded`, the outcome of a load, less its `rivals` and what cannot do without them. */
struct state state_evict(const struct situation *now, const struct state *loaded, bool *rivals,
                         struct report *report);

#endif
