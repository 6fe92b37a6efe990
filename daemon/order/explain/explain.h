/* What a person hears about a plan: a refusal, or notices. */
#ifndef EXPLAIN_EXPLAIN_H
#define EXPLAIN_EXPLAIN_H

#include "daemon/order/explain/patches.h"
#include "daemon/order/explain/wording.h"
#include "daemon/order/resolve/plan.h"

/* Fails the report of a plan that has failed, with a chain from the request to the cause and on to
 * a remedy. Returns false. */
bool explain_refusal(struct plan *plan);
/* Just the cause in a proof, on one line. */
const char *explain_cause(struct formula *formula, const fact_list *proof);
/* "cannot load a: CAUSE", or the like for a list's line or a hold. */
const char *goal_headline(const struct formula *formula, const struct goal *goal,
                          const char *cause);
/* "you asked for a", "order.txt:3 lists a" or "process 412 holds a". */
const char *goal_text(const struct formula *formula, const struct goal *goal);

/* "the rules form a cycle: a -> b -> a". */
const char *cycle_summary(struct arena *arena, const struct cycle *cycle);
const char *cycle_refusal(const struct formula *formula, const struct cycle *cycle);

/* Gives the notices of a solved plan. Fails if a --with has named no extra. */
bool explain_choices(struct plan *plan, const struct state *result);
/* The warnings of a pack that is being loaded. */
void explain_warnings(const struct catalog *catalog, const struct pack *pack, struct tally *tally);
#define MORE_WARNINGS "warnings; see packctl check"

#endif
