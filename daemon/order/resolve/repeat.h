/* A change does nothing when repeated. But what a load or a list chooses depends on what is loaded
 * and held, which the change itself alters; so it is repeated here, until it has no more to do. */
#ifndef RESOLVE_REPEAT_H
#define RESOLVE_REPEAT_H

#include "daemon/order/resolve/puzzle.h"

/* One run of a request. All but `from` lives in the arena of `report`, which is the run's own. */
struct pass {
	const struct state *from; /* the outcome of the run before; NULL for the first */
	struct report *report;

	struct puzzle puzzle;
	struct state result;
	bool is_final; /* a further run is known to change nothing */
};

/* Fails only if the first run does. The notices are those of all runs that are true of the result.
 */
bool repeat_until_settled(bool (*run)(void *request, struct pass *pass), void *request,
                          struct state *result, struct report *report);

#endif
