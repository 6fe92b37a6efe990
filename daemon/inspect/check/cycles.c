/* Cycles of requires, loadAfter and loadBefore. An edge leads to what has to be loaded earlier. */
#include "daemon/inspect/check/graph.h"

#include "daemon/order/state/match.h"

struct edge {
	uint32_t to;
	uint32_t owner;          /* the pack whose rule it is */
	const struct rule *rule; /* NULL between a spec and a candidate */
};

struct place {
	LIST(struct edge) edges;
	uint32_t number, lowest, next_edge; /* Tarjan's; `number` is from 1 */
	uint32_t component;                 /* from 1; 0 while it is on the stack */
	const struct edge *way_in;          /* in the search for a cycle */
	uint32_t previous;
	const struct edge *way_home;
};

struct search {
	struct graph *graph;
	struct arena *arena;
	struct place *places;
	index_list stack, path;
	uint32_t last_number, last_component;
};

static void add_edge(struct search *search, uint32_t from, uint32_t to, uint32_t owner,
                     const struct rule *rule)
{
	LIST_ADD(search->arena, &search->places[from].edges, (struct edge){ to, owner, rule });
}

static bool has_one_id(const struct graph *graph, const index_list *candidates)
{
	LIST_EACH (candidate, candidates)
		if (!name_same(&graph->vertices.at[*candidate].pack->id,
		               &graph->vertices.at[candidates->at[0]].pack->id))
			return false;
	return true;
}

/* A requirement that can be met without a cycle binds the order only if it leaves no choice. */
static void link_candidates(struct search *search, const struct link *link, uint32_t met_by)
{
	const index_list *candidates = &search->graph->vertices.at[link->spec].candidates;
	const bool is_free = link->rule->kind == RULE_REQUIRES && met_by != MAP_NONE;
	if (is_free && candidates->count && has_one_id(search->graph, candidates))
		add_edge(search, link->spec, met_by, 0, NULL);
	for (size_t i = 0; !is_free && i < candidates->count; i++) {
		if (link->rule->kind == RULE_LOAD_BEFORE)
			add_edge(search, candidates->at[i], link->spec, 0, NULL);
		else
			add_edge(search, link->spec, candidates->at[i], 0, NULL);
	}
}

static void add_edges(struct search *search)
{
	const struct graph *graph = search->graph;
	const uint32_t *reason = graph_settle(graph, true).reason;
	bool *linked = NEW_ARRAY(search->arena, bool, graph->vertices.count);
	for (uint32_t pack = 0; pack < graph->vertices.count; pack++) {
		LIST_EACH (link, &graph->vertices.at[pack].links) {
			if (link->rule->kind == RULE_LOAD_BEFORE)
				add_edge(search, link->spec, pack, pack, link->rule);
			else
				add_edge(search, pack, link->spec, pack, link->rule);
			if (!linked[link->spec])
				link_candidates(search, link, reason[link->spec]);
			linked[link->spec] = true;
		}
	}
}

static void enter(struct search *search, uint32_t vertex)
{
	search->places[vertex].number = search->places[vertex].lowest = ++search->last_number;
	LIST_ADD(search->arena, &search->stack, vertex);
	LIST_ADD(search->arena, &search->path, vertex);
}

static void leave(struct search *search, uint32_t vertex)
{
	const struct place *place = &search->places[vertex];
	search->path.count--;
	if (place->lowest < place->number) {
		struct place *parent = &search->places[search->path.at[search->path.count - 1]];
		parent->lowest = place->lowest < parent->lowest ? place->lowest : parent->lowest;
		return;
	}
	search->last_component++;
	while (!place->component)
		search->places[search->stack.at[--search->stack.count]].component =
			search->last_component;
}

/* Tarjan's strongly connected components, with the path on the heap. */
static void find_components(struct search *search, uint32_t start)
{
	for (enter(search, start); search->path.count;) {
		const uint32_t vertex = search->path.at[search->path.count - 1];
		struct place *place = &search->places[vertex];
		if (place->next_edge == place->edges.count) {
			leave(search, vertex);
			continue;
		}
		const uint32_t next = place->edges.at[place->next_edge++].to;
		const struct place *target = &search->places[next];
		if (!target->number)
			enter(search, next);
		else if (!target->component && target->number < place->lowest)
			place->lowest = target->number;
	}
}

typedef LIST(const struct edge *) edge_list;

/* The rules from `start` to the pack `last`, on through `spec`, and home; the last comes first. */
static edge_list trace(struct search *search, uint32_t start, uint32_t last, const struct edge *out,
                       const struct edge *home)
{
	edge_list rules = { 0 };
	LIST_ADD(search->arena, &rules, home->rule ? home : out);
	for (uint32_t at = last; at != start; at = search->places[at].previous)
		if (search->places[at].way_in->rule)
			LIST_ADD(search->arena, &rules, search->places[at].way_in);
	return rules;
}

/* The edge from a spec to `start`, or NULL. Each spec is in one component, so is searched once. */
static const struct edge *way_home(struct place *spec, uint32_t start)
{
	static const struct edge none;
	if (!spec->way_home) {
		spec->way_home = &none;
		LIST_EACH (edge, &spec->edges)
			if (edge->to == start)
				spec->way_home = edge;
	}
	return spec->way_home == &none ? NULL : spec->way_home;
}

/* A rule on order says nothing about the pack's own id, though its spec may allow it. */
static bool closes_cycle(const struct graph *graph, uint32_t start, uint32_t last,
                         const struct edge *out)
{
	return (out->rule && out->rule->kind == RULE_REQUIRES) ||
	       !name_same(&graph->vertices.at[start].pack->id, &graph->vertices.at[last].pack->id);
}

/* Breadth first, so a shortest cycle through `start`; empty if there is none. */
static edge_list find_cycle(struct search *search, uint32_t start)
{
	index_list *queue = &search->path;
	queue->count = 0;
	LIST_ADD(search->arena, queue, start);
	for (size_t next = 0; next < queue->count; next++) {
		const uint32_t vertex = queue->at[next];
		const bool is_pack = search->graph->vertices.at[vertex].pack != NULL;
		LIST_EACH (edge, &search->places[vertex].edges) {
			struct place *target = &search->places[edge->to];
			if (target->component != search->places[start].component)
				continue;
			const struct edge *home = is_pack ? way_home(target, start) : NULL;
			if (home && closes_cycle(search->graph, start, vertex, edge))
				return trace(search, start, vertex, edge, home);
			if (target->way_in || edge->to == start)
				continue;
			target->way_in = edge;
			target->previous = vertex;
			LIST_ADD(search->arena, queue, edge->to);
		}
	}
	return (edge_list){ 0 };
}

static void report_cycle(struct search *search, const edge_list *rules)
{
	struct vertex *vertices = search->graph->vertices.at;
	const struct edge *blamed = NULL;
	text_list steps = { 0 };
	unsigned verdict = VERDICT_ERROR;
	for (size_t i = rules->count; i-- > 0;) {
		const struct edge *edge = rules->at[i];
		struct vertex *owner = &vertices[edge->owner];
		owner->reported = true;
		if (!owner->is_subject)
			verdict |= VERDICT_UNMET;
		else if (!blamed)
			blamed = edge;
		const char *step = arena_printf(search->arena, "%s %s %s", owner->pack->id.text,
		                                rule_key(edge->rule->kind), edge->rule->spec.text);
		if (edge != blamed && steps.count < MOST_NAMED)
			step = arena_printf(search->arena, "%s (%s)", step,
			                    origin_text(search->arena, owner->pack->site.path,
			                                edge->rule->origin));
		LIST_ADD(search->arena, &steps, step);
	}
	if (blamed)
		checker_add(search->graph->checker, vertices[blamed->owner].pack,
		            blamed->rule->origin, verdict,
		            "these rules form a cycle: %s; remove one of them",
		            texts_join(search->arena, &steps, ", ", MOST_NAMED));
}

void check_cycles(struct graph *graph)
{
	const size_t count = graph->vertices.count;
	struct search search = { .graph = graph, .arena = arena_child(graph->checker->arena) };
	search.places = NEW_ARRAY(search.arena, struct place, count);
	add_edges(&search);
	for (uint32_t vertex = 0; vertex < graph->subject_count; vertex++)
		if (!search.places[vertex].number)
			find_components(&search, vertex);
	bool *searched = NEW_ARRAY(search.arena, bool, count + 1);
	for (uint32_t vertex = 0; vertex < graph->subject_count; vertex++) {
		if (searched[search.places[vertex].component])
			continue;
		searched[search.places[vertex].component] = true;
		const edge_list rules = find_cycle(&search, vertex);
		report_cycle(&search, &rules);
	}
	arena_free(search.arena);
}
