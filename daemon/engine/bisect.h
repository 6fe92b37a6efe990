/* A bisect, as changes. Each step loads a part of the saved order, whose file and history it never
 * touches: it writes only the file "bisect". So removing that restores the order exactly. */
#ifndef ENGINE_BISECT_H
#define ENGINE_BISECT_H

#include "daemon/bisect/search.h"
#include "daemon/engine/change.h"

/* Where a bisect has got to. */
struct bisect_step {
	struct bisect_result result;
	text_list culprits, dependencies; /* ids */
};

/* At the start of packd: if a bisect is in progress, makes `state`, the saved one, that of its
 * step. A record that does not fit is removed, with a notice; one in a newer format is a failure.
 */
bool bisect_open(const struct history *history, struct state *state, struct bisect_status *status,
                 struct report *report);

/* With `is_automatic`, a bisect in progress goes on instead of being a refusal. */
bool change_bisect_start(struct change *change, bool is_automatic, struct bisect_step *step);
/* `number` is that of the run that the verdict is for, from 1; or 0 for the present one. */
bool change_bisect_mark(struct change *change, enum verdict verdict, uint64_t number,
                        struct bisect_step *step);
bool change_bisect_reset(struct change *change);

#endif
