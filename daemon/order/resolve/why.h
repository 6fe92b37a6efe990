/* The chains that keep a pack loaded. */
#ifndef RESOLVE_WHY_H
#define RESOLVE_WHY_H

#include "daemon/order/state/state.h"

struct link {
	const struct member *member;
	const char *reason; /* what brings it in: a want, a hold, or a rule of the link before */
	size_t omitted;     /* links left out before this one, in a very long chain */
};

typedef LIST(struct link) link_list;

struct why {
	LIST(link_list) chains; /* each ends in the pack itself */
	size_t more;            /* chains left out */
};

/* The shortest chain from each want and hold, and one through each pack that needs `member`. */
struct why state_why(struct arena *arena, const struct state *order, uint32_t member);

#endif
