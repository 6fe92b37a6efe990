/* The rules of the checked packs and of all that they lead to, as one formula of the resolver's. */
#ifndef CHECK_DEPENDENCIES_H
#define CHECK_DEPENDENCIES_H

#include "daemon/inspect/check/checker.h"
#include "daemon/order/resolve/formula.h"

struct dependencies {
	struct checker *checker;
	struct formula formula;
	candidate_list subjects; /* the valid ones */
	bool *is_subject;        /* by candidate */
	bool *reported;          /* by candidate: a finding already says why it cannot be loaded */
	bool has_order_rules;
};

/* False if the check was cancelled. */
bool dependencies_build(struct dependencies *dependencies, struct checker *checker);

/* What can be loaded as far as `requires` alone goes. */
struct grounding {
	struct candidate **met_by; /* by spec: the first option that can be loaded, or NULL */
	candidate_list order;      /* the packs that can, each after what it requires */
};

/* With `excuse_absent`, a spec that allows nothing counts as met: then only cycles are left out. */
struct grounding dependencies_ground(const struct dependencies *dependencies, bool excuse_absent);

/* Reports the cycles of rules that no choice avoids. */
void check_cycles(struct dependencies *dependencies);
/* Whether some choice of options makes a cycle. */
bool may_have_cycle(struct dependencies *dependencies);
/* Tries to load each subject alone, unless it is reported. False if the check was cancelled. */
bool check_loadable(struct dependencies *dependencies);

#endif
