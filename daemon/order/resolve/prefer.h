/* Which option meets one clause. */
#ifndef RESOLVE_PREFER_H
#define RESOLVE_PREFER_H

#include "daemon/order/resolve/logic.h"

/* Where the walk stands. */
struct frame {
	struct node *node;
	const struct choices *choices;
	enum manner manner;
	uint32_t next;  /* clause */
	uint32_t chain; /* the depth from which only requirements have led here */
};

/* Marks a node that is IN as loaded, so that it meets later rules. */
void prefer_loaded(struct puzzle *puzzle, struct node *node);
/* Whether the node is inside a loaded copy of its parent that is on its way out. */
bool prefer_is_stranded(struct puzzle *puzzle, const struct node *node);
/* Whether the clause's own pack satisfies it. Such a recommendation is no need. */
bool prefer_meets_itself(const struct clause *clause);
/* The option that meets the clause, now IN; NULL if it is declined or skipped, or logic is stuck.
 */
struct node *prefer_option(struct logic *logic, const struct frame *frame, struct clause *clause);

#endif
