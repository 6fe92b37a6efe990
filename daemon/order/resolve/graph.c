#include "daemon/order/resolve/graph.h"

static void add_edge(struct graph *graph, uint32_t owner, uint32_t target, enum rule_kind kind,
                     struct edge edge)
{
	edge.earlier = kind == RULE_LOAD_BEFORE ? owner : target;
	edge.later = kind == RULE_LOAD_BEFORE ? target : owner;
	LIST_ADD(graph->arena, &graph->edges, edge);
}

static uint32_t join(struct graph *graph, uint32_t a, uint32_t b, enum rule_kind kind)
{
	add_edge(graph, graph->count, a, kind, (struct edge){ .kind = EDGE_JUNCTION });
	add_edge(graph, graph->count, b, kind, (struct edge){ .kind = EDGE_JUNCTION });
	return graph->count++;
}

struct fan graph_fan(struct graph *graph, const index_list *packs, enum rule_kind kind)
{
	const size_t count = packs->count;
	const struct fan fan = { count,
		                 arena_copy(graph->arena, packs->at, count, sizeof(uint32_t)),
		                 arena_copy(graph->arena, packs->at, count, sizeof(uint32_t)) };
	for (size_t i = 1; i < count; i++) {
		fan.heads[i] = join(graph, fan.heads[i - 1], packs->at[i], kind);
		fan.tails[count - 1 - i] =
			join(graph, packs->at[count - 1 - i], fan.tails[count - i], kind);
	}
	return fan;
}

void graph_add_rule(struct graph *graph, uint32_t owner, const struct rule *rule,
                    const struct fan *fan, size_t skip, size_t resume)
{
	const struct edge edge = { .kind = EDGE_RULE, .rule = rule };
	if (skip > 0)
		add_edge(graph, owner, fan->heads[skip - 1], rule->kind, edge);
	if (resume < fan->count)
		add_edge(graph, owner, fan->tails[resume], rule->kind, edge);
}

static struct edge_index index_edges(const struct graph *graph, bool by_later)
{
	struct edge_index index = { NEW_ARRAY(graph->arena, const struct edge *,
		                              graph->edges.count),
		                    NEW_ARRAY(graph->arena, uint32_t, graph->count + 2) };
	LIST_EACH (edge, &graph->edges)
		index.first[(by_later ? edge->later : edge->earlier) + 2]++;
	for (size_t i = 1; i < graph->count + 2; i++)
		index.first[i] += index.first[i - 1];
	LIST_EACH (edge, &graph->edges)
		index.at[index.first[(by_later ? edge->later : edge->earlier) + 1]++] = edge;
	return index;
}

void graph_finish(struct graph *graph)
{
	graph->before = index_edges(graph, true);
	graph->after = index_edges(graph, false);
}

/* Makes one edge of each stretch from pack to pack. */
static edge_list without_junctions(const struct graph *graph, const struct edge *ring, size_t count)
{
	edge_list cycle = { 0 };
	size_t start = 0;
	while (ring[start].later >= graph->packs)
		start++;
	struct edge joined = { 0 };
	for (size_t i = 0; i < count; i++) {
		const struct edge *edge = &ring[(start + i) % count];
		const uint32_t later = edge->later < graph->packs ? edge->later : joined.later;
		if (edge->kind != EDGE_JUNCTION)
			joined = *edge;
		joined.later = later;
		joined.earlier = edge->earlier;
		if (edge->earlier < graph->packs)
			LIST_ADD(graph->arena, &cycle, joined);
	}
	return cycle;
}

/* Depth first, from each vertex to what has to come before it. */
cycle_list graph_cycles(const struct graph *graph, const index_list *starts)
{
	enum { UNSEEN = 0, DONE = -1 };
	int64_t *depths = NEW_ARRAY(graph->arena, int64_t, graph->count);
	uint32_t *next = arena_copy(graph->arena, graph->before.first, graph->count, sizeof *next);
	struct edge *path = NEW_ARRAY(graph->arena, struct edge, graph->count + 1);
	cycle_list cycles = { 0 };
	for (size_t i = 0; i < starts->count + graph->packs; i++) {
		path[0].earlier = i < starts->count ? starts->at[i] : (uint32_t)(i - starts->count);
		for (int64_t depth = depths[path[0].earlier] == UNSEEN; depth > 0;) {
			const uint32_t vertex = path[depth - 1].earlier;
			depths[vertex] = depth;
			if (next[vertex] == graph->before.first[vertex + 1]) {
				depths[path[--depth].earlier] = DONE;
				continue;
			}
			path[depth] = *graph->before.at[next[vertex]++];
			const int64_t found = depths[path[depth].earlier];
			if (found > 0)
				LIST_ADD(graph->arena, &cycles,
				         without_junctions(graph, &path[found],
				                           (size_t)(depth + 1 - found)));
			while (found > 0 && depth >= found)
				depths[path[--depth].earlier] = DONE;
			depth += found == UNSEEN;
		}
	}
	return cycles;
}
