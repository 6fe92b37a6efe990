/* Which set of packs to try next, or what the runs so far have shown. Pure.
 *
 * The search keeps no state: each time it starts over, and takes the verdicts from the record until
 * it needs one that is not there. Among up to 2^K packs, one culprit takes at most K + 5 runs, and
 * two that fail only together 2K + 6. */
#ifndef BISECT_SEARCH_H
#define BISECT_SEARCH_H

#include "daemon/bisect/record.h"
#include "daemon/order/state/state.h"

enum bisect_outcome {
	BISECT_TESTING,
	BISECT_FOUND,
	BISECT_ALWAYS_FAILS, /* with nothing loaded */
	BISECT_NEVER_FAILS,  /* with everything */
	BISECT_FLAKY,        /* one set has both failed and passed */
	BISECT_UNDECIDED     /* too many were skipped */
};

struct bisect_result {
	enum bisect_outcome outcome;
	const char *set;      /* to try next; or the least that has failed */
	const char *culprits; /* if found: `set` less their dependencies. If undecided: suspects */
	size_t runs_left;     /* a guess */
	bool has_other_cause; /* it also fails without the culprit; not tried for several */
	bool may_be_fewer;    /* a run without one of them was skipped */
	bool was_erratic;     /* a set has failed though a larger one did not */
};

/* `required` has, for each member, the suspects that it cannot do without. */
struct bisect_result bisect_search(struct arena *arena, const struct bisect_record *record,
                                   const index_list *required);

#endif
