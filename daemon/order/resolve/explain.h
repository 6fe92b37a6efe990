/* Refusals, worded as a chain from the request to the cause and on to a remedy. */
#ifndef RESOLVE_EXPLAIN_H
#define RESOLVE_EXPLAIN_H

#include "daemon/order/resolve/plan.h"

const char *explain_refusal(struct puzzle *puzzle, const fact_list *proof);
/* Just the cause, on one line. */
const char *explain_cause(struct puzzle *puzzle, const fact_list *proof);

/* "cannot load a: CAUSE", or the like for a list's line or a hold. */
const char *goal_headline(const struct puzzle *puzzle, const struct goal *goal, const char *cause);
/* "you asked for a", "order.txt:3 lists a" or "process 412 holds a". */
const char *goal_text(const struct puzzle *puzzle, const struct goal *goal);

/* "the rules form a cycle: a -> b -> a". */
const char *cycle_summary(struct arena *arena, const struct state *draft, const edge_list *cycle);
const char *explain_cycle(const struct plan *plan, const edge_list *cycle);

#endif
