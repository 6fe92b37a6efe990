/* The changes that messages offer after "try:". Each is tried first, so that none is offered that
 * would be refused. A trial is brief: one that takes a long search counts as a success. */
#ifndef ORDER_ADVICE_H
#define ORDER_ADVICE_H

#include "daemon/order/order.h"

/* Why the load would be refused, or NULL. */
const char *load_refusal(struct arena *arena, const struct situation *now,
                         const struct load_request *request);
/* "packctl load SPEC", with --replace if it takes that; or NULL, with the reason in `refusal`. */
const char *load_command(struct arena *arena, const struct situation *now, const char *spec,
                         const char **refusal);
/* Lines to add to a message: that command to try, or why there is none. */
const char *advise_load(struct arena *arena, const struct situation *now, const char *spec);
/* A line that offers to move the pack to the end, or "". */
const char *advise_move_last(struct arena *arena, const struct situation *now, const char *id);

/* Missing packs, and rules that an edit has broken: a sentence each, with file and line. */
text_list order_audit(struct arena *arena, const struct situation *now);

#endif
