/* A puzzle in libsolv's hands. No other file knows of libsolv. */
#ifndef RESOLVE_SAT_H
#define RESOLVE_SAT_H

#include "daemon/order/resolve/logic.h"

/* Lives as long as the puzzle's arena. */
struct sat *sat_create(struct puzzle *puzzle);
/* Whether the request can be met under the first `count` assumptions. If not, and `proof` is not
 * NULL, it gets the rules in conflict. */
bool sat_solve(struct sat *sat, const struct assumption *assumptions, size_t count,
               fact_list *proof);

#endif
