#include "daemon/inspect/check/graph.h"

#include "daemon/order/resolve/resolve.h"

static uint32_t add_vertex(struct graph *graph, const struct pack *pack)
{
	LIST_ADD(graph->checker->arena, &graph->vertices, (struct vertex){ .pack = pack });
	return (uint32_t)graph->vertices.count - 1;
}

uint32_t graph_find(const struct graph *graph, const struct pack *pack)
{
	return map_get(&graph->packs, pack->site.path, hash_text(pack->site.path));
}

static uint32_t pack_vertex(struct graph *graph, const struct pack *pack)
{
	const char *path = pack->site.path;
	uint32_t *slot = map_slot(graph->checker->arena, &graph->packs, path, hash_text(path));
	if (*slot == MAP_NONE)
		*slot = add_vertex(graph, pack);
	return *slot;
}

static uint32_t spec_vertex(struct graph *graph, const struct rule *rule)
{
	struct arena *arena = graph->checker->arena;
	const struct spec *spec = &rule->spec;
	const size_t use = rule->kind == RULE_REQUIRES ? 0 : rule->kind == RULE_LOAD_AFTER ? 1 : 2;
	uint32_t *slot = map_slot(arena, &graph->specs[use], spec->text, hash_text(spec->text));
	if (*slot != MAP_NONE)
		return *slot;
	const uint32_t vertex = *slot = add_vertex(graph, NULL);
	for (size_t i = 0; i < spec->count; i++) {
		const pack_array packs =
			term_candidates(arena, graph->checker->catalog, &spec->terms[i]);
		LIST_EACH (pack, &packs) {
			const uint32_t candidate = pack_vertex(graph, *pack);
			LIST_ADD(arena, &graph->vertices.at[vertex].candidates, candidate);
			LIST_ADD(arena, &graph->vertices.at[candidate].users, vertex);
		}
	}
	return vertex;
}

static void link_rules(struct graph *graph, uint32_t vertex)
{
	struct arena *arena = graph->checker->arena;
	const struct pack *pack = graph->vertices.at[vertex].pack;
	LIST_EACH (rule, &pack->rules) {
		if (rule->kind != RULE_REQUIRES && rule->kind != RULE_LOAD_AFTER &&
		    rule->kind != RULE_LOAD_BEFORE)
			continue;
		const uint32_t spec = spec_vertex(graph, rule);
		LIST_ADD(arena, &graph->vertices.at[vertex].links, (struct link){ rule, spec });
		if (rule->kind == RULE_REQUIRES)
			LIST_ADD(arena, &graph->vertices.at[spec].users, vertex);
	}
}

struct graph graph_build(struct checker *checker)
{
	struct graph graph = { .checker = checker };
	LIST_EACH (pack, &checker->subjects)
		if (!(*pack)->invalid)
			pack_vertex(&graph, *pack);
	graph.subject_count = graph.vertices.count;
	for (uint32_t i = 0; i < graph.vertices.count; i++) {
		graph.vertices.at[i].is_subject = i < graph.subject_count;
		if (graph.vertices.at[i].pack)
			link_rules(&graph, i);
	}
	return graph;
}

/* A pack waits for all the specs that it requires, and a spec for any one candidate. */
struct settlement graph_settle(const struct graph *graph, bool excuse_absent)
{
	struct arena *arena = graph->checker->arena;
	const size_t count = graph->vertices.count;
	struct settlement settlement = { .reason = NEW_ARRAY(arena, uint32_t, count) };
	uint32_t *awaited = NEW_ARRAY(arena, uint32_t, count);
	uint32_t *queue = NEW_ARRAY(arena, uint32_t, count), queued = 0;
	for (uint32_t i = 0; i < count; i++) {
		const struct vertex *vertex = &graph->vertices.at[i];
		awaited[i] = !vertex->pack && !(excuse_absent && vertex->candidates.count == 0);
		LIST_EACH (link, &vertex->links)
			awaited[i] += link->rule->kind == RULE_REQUIRES;
		settlement.reason[i] = awaited[i] ? MAP_NONE : i;
		if (!awaited[i])
			queue[queued++] = i;
	}
	for (uint32_t next = 0; next < queued; next++) {
		const struct vertex *vertex = &graph->vertices.at[queue[next]];
		if (vertex->pack)
			LIST_ADD(arena, &settlement.order, queue[next]);
		LIST_EACH (user, &vertex->users) {
			if (awaited[*user] == 0 || --awaited[*user] > 0)
				continue;
			settlement.reason[*user] = queue[next];
			queue[queued++] = *user;
		}
	}
	return settlement;
}
