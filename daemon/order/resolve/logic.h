/* What follows from assumptions about a puzzle's nodes, by unit propagation. That settles nearly
 * every request in linear time; libsolv is asked only after a dead end. */
#ifndef RESOLVE_LOGIC_H
#define RESOLVE_LOGIC_H

#include "daemon/order/resolve/puzzle.h"

struct assumption {
	struct node *node; /* is IN */
	uint32_t attempt;  /* which call of logic_assume() made it */
};

/* An attempt that libsolv has shown to leave the rest unsolvable. */
struct verdict {
	uint32_t attempt;
	const fact_list *proof;
};

/* Start with { .puzzle = ... }. */
struct logic {
	struct puzzle *puzzle;
	bool stuck; /* the assumptions so far leave no solution */
	node_list trail;
	size_t settled; /* this much of the trail has had its consequences drawn */
	LIST(struct assumption) assumptions;
	LIST(struct verdict) verdicts;
	uint32_t attempts;
	size_t verdicts_used;
	size_t solvable; /* any fewer of the assumptions than this are known to be solvable */
	struct node *contradicted;
	struct reason contradiction;
	struct sat *sat;
};

/* Forgets all assumptions and draws what follows from the request alone. Returns NULL, or a proof
 * that it cannot be met. */
const fact_list *logic_restart(struct logic *logic);
/* Takes the node IN, unless that is seen to be impossible. */
bool logic_assume(struct logic *logic, struct node *node);
/* When stuck: finds the first assumption that was wrong, so that the same calls after a restart get
 * past it. Returns NULL, or a proof that the request cannot be met. */
const fact_list *logic_recover(struct logic *logic);
/* Why every option of the clause is OUT. */
const fact_list *logic_why_unmet(struct puzzle *puzzle, struct clause *clause);

#endif
