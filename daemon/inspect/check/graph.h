/* The rules of the checked packs and of all that they lead to, as a graph. A spec is a vertex of
 * its own, so that many packs that name an alias with many providers do not multiply the edges. */
#ifndef CHECK_GRAPH_H
#define CHECK_GRAPH_H

#include "daemon/inspect/check/checker.h"
#include "daemon/order/state/state.h"

/* A rule of a pack, and the vertex of its spec. */
struct link {
	const struct rule *rule;
	uint32_t spec;
};

struct vertex {
	const struct pack *pack; /* NULL for a spec */
	LIST(struct link) links; /* of a pack: what it requires, and loads after or before */
	index_list candidates;   /* of a spec: the valid packs that it allows */
	index_list users;        /* the specs that allow a pack; the packs that require a spec */
	bool is_subject;
	bool reported; /* a finding already says why it cannot be loaded */
};

struct graph {
	struct checker *checker;
	LIST(struct vertex) vertices; /* the valid subjects come first */
	size_t subject_count;
	struct map packs, specs[3];
};

struct graph graph_build(struct checker *checker);
/* The vertex of `pack`, or MAP_NONE. */
uint32_t graph_find(const struct graph *graph, const struct pack *pack);

/* What can be loaded as far as `requires` alone goes. */
struct settlement {
	/* MAP_NONE for a vertex that cannot. For a spec, the candidate that met it first. */
	uint32_t *reason;
	index_list order; /* the packs that can, each after what it requires */
};

/* With `excuse_absent`, a spec that allows nothing counts as met: then only cycles are left out. */
struct settlement graph_settle(const struct graph *graph, bool excuse_absent);

/* Reports each knot of rules that no order can keep. */
void check_cycles(struct graph *graph);

#endif
