/* The chains that keep a pack loaded. */
#ifndef EXPLAIN_WHY_H
#define EXPLAIN_WHY_H

#include "daemon/order/state/state.h"

struct why_step {
	const struct member *member;
	const char *reason; /* what brings it in: a want, a hold, or a rule of the step before */
	size_t omitted;     /* steps left out before this one, in a very long chain */
};

typedef LIST(struct why_step) why_chain;

struct why {
	LIST(why_chain) chains; /* each ends in the pack itself */
	size_t more;            /* chains left out */
};

/* The shortest chain from each want and hold, and one through each pack that needs `member`. */
struct why state_why(struct arena *arena, const struct state *order, uint32_t member);

#endif
