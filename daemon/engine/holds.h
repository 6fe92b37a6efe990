/* Who holds what. */
#ifndef ENGINE_HOLDS_H
#define ENGINE_HOLDS_H

#include "daemon/order/state/list_file.h"
#include "daemon/order/state/snapshot.h"

/* A program that holds packs. */
struct holder {
	uint64_t number; /* from 1 */
	long pid;
	bool is_added; /* to an engine */
	struct holder *next;
};

/* These three give the snapshot's holdings with some changed, and solve nothing. */

/* With `holds` added for `holder`. One with the spec of an earlier hold of theirs takes its place.
 */
struct holdings holdings_with(struct arena *arena, const struct snapshot *snapshot,
                              const struct holder *holder, const hold_list *holds, bool last);
/* Less those of `holder` that `names` gives, by their specs or by the ids of the packs they got. */
struct holdings holdings_without(struct arena *arena, const struct snapshot *snapshot,
                                 const struct holder *holder, const text_list *names);
/* With the init packs of the present settings, and only the holds of `holders`. */
struct holdings holdings_of_present(struct arena *arena, const struct snapshot *snapshot,
                                    const struct holder *holders);

/* Adds the holds for a list's lines; or for exactly the copies that a lock pins, in its order,
 * unless the saved order contradicts it. */
bool holds_of_list(const struct snapshot *snapshot, const struct list_file *list, hold_list *holds,
                   struct report *report);

/* The snapshot that has `holdings` laid over `saved`, owned by report->arena. NULL, with the report
 * failed, if a hold cannot be kept. */
const struct snapshot *holds_overlay(const struct snapshot *before, const struct state *saved,
                                     const struct holdings *holdings, struct report *report);
/* The same over the snapshot's own saved state, but holds that cannot be kept are left out, as the
 * outcome's problems. NULL only if it was cancelled. */
const struct snapshot *holds_solve(const struct snapshot *before, const struct holdings *holdings,
                                   struct report *report);

#endif
