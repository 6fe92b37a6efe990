/* Every member gets a rank: its old place, or for a new one the place it goes before. The order
 * then takes the lowest rank that waits for nothing. So a loaded pack moves only if a rule makes it
 * wait for a later one, and then to just past that. */
#include "daemon/order/resolve/arrange.h"

#include "daemon/order/state/index.h"

/* The packs that a rule of order names: first those that have a `was`, by that; then the others. */
struct targets {
	index_list was, others;
	struct fan fan;
};

struct arranger {
	struct arena *arena;
	const struct draft *draft;
	struct graph graph;
	struct state_index index;
	LIST(struct targets) targets;
	struct map target_indexes[2][2]; /* by spec, for loadBefore or not, and a frozen owner or
	                                    not */
	uint64_t *ranks;
	index_list ready; /* a heap, by rank */
};

struct draft draft_of(struct arena *arena, const struct state *state, size_t room)
{
	const size_t count = state->members.count;
	const struct draft draft = { .state = state_copy(arena, state, room),
		                     .placings = NEW_ARRAY(arena, struct placing, count + room) };
	for (uint32_t i = 0; i < count; i++)
		draft.placings[i] = (struct placing){ .stays = true, .slot = i, .was = i };
	return draft;
}

static void add_edge(struct arranger *a, struct edge edge)
{
	const struct placing *earlier = &a->draft->placings[edge.earlier];
	const struct placing *later = &a->draft->placings[edge.later];
	const bool is_excused = (earlier->frozen && later->frozen) ||
	                        (earlier->was != MAP_NONE && earlier->was >= later->was);
	if (!earlier->absent && !later->absent && !(edge.kind == EDGE_NEED && is_excused))
		LIST_ADD(a->arena, &a->graph.edges, edge);
}

static int compare_keys(const void *a, const void *b)
{
	const uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
	return (left > right) - (left < right);
}

static const struct targets *targets_of(struct arranger *a, const struct rule *rule, bool frozen)
{
	uint32_t *slot =
		map_at(a->arena, &a->target_indexes[rule->kind == RULE_LOAD_BEFORE][frozen],
	               rule->spec.text);
	if (*slot != MAP_NONE)
		return &a->targets.at[*slot];
	const index_list matches = index_scan(&a->index, &rule->spec);
	LIST(uint64_t) keys = { 0 };
	LIST_EACH (member, &matches) {
		const struct placing *placing = &a->draft->placings[*member];
		if (!placing->absent && !(frozen && placing->frozen))
			LIST_ADD(a->arena, &keys, (uint64_t)placing->was << 32 | *member);
	}
	LIST_SORT(&keys, compare_keys);
	struct targets targets = { 0 };
	index_list members = { 0 };
	LIST_EACH (key, &keys) {
		LIST_ADD(a->arena, &members, (uint32_t)*key);
		if (*key >> 32 == MAP_NONE)
			LIST_ADD(a->arena, &targets.others, (uint32_t)*key);
		else
			LIST_ADD(a->arena, &targets.was, (uint32_t)(*key >> 32));
	}
	targets.fan = graph_fan(&a->graph, &members, rule->kind);
	*slot = (uint32_t)a->targets.count;
	LIST_ADD(a->arena, &a->targets, targets);
	return &a->targets.at[*slot];
}

/* It leaves out the owner itself, and the packs that were on the wrong side of it already. */
static void add_rule(struct arranger *a, uint32_t owner, const struct rule *rule)
{
	const struct placing *placing = &a->draft->placings[owner];
	const struct targets *targets = targets_of(a, rule, placing->frozen);
	const size_t old = targets->was.count;
	size_t skip = 0, resume = old;
	if (placing->was == MAP_NONE) {
		skip = old + indexes_below(&targets->others, owner);
		resume = old + indexes_below(&targets->others, owner + 1);
	} else if (rule->kind == RULE_LOAD_AFTER) {
		skip = indexes_below(&targets->was, placing->was);
	} else {
		resume = indexes_below(&targets->was, placing->was + 1);
	}
	graph_add_rule(&a->graph, owner, rule, &targets->fan, skip, resume);
}

static void collect_edges(struct arranger *a, const struct catalog *catalog)
{
	const struct state *state = &a->draft->state;
	/* An arena keeps every array that a list has outgrown. */
	a->graph.edges.room = a->draft->edges.count;
	LIST_EACH (member, &state->members)
		a->graph.edges.room += member->needs.count;
	a->graph.edges.at = NEW_ARRAY(a->arena, struct edge, a->graph.edges.room);
	for (uint32_t i = 0; i < state->members.count; i++) {
		const struct pack *pack = state->members.at[i].pack;
		if (a->draft->placings[i].absent)
			continue;
		LIST_EACH (need, &state->members.at[i].needs)
			if (need->kind == RULE_REQUIRES)
				add_edge(a, (struct edge){ need->member, i, EDGE_NEED, { need } });
		if (!pack || !pack->rules.count ||
		    pack->rules.at[pack->rules.count - 1].kind < RULE_LOAD_AFTER)
			continue;
		if (!a->index.state)
			a->index = index_state(a->arena, catalog, state);
		LIST_EACH (rule, &pack->rules)
			if (rule->kind >= RULE_LOAD_AFTER)
				add_rule(a, i, rule);
	}
	LIST_EACH (edge, &a->draft->edges)
		add_edge(a, *edge);
	graph_finish(&a->graph);
}

/* A rank is a slot, and then a turn among the members of that slot. */
enum { TURN_BITS = 32 };
#define TURN_MASK ((uint64_t)UINT32_MAX)

static void pull_up(struct arranger *a, uint32_t vertex, uint32_t to)
{
	uint64_t *rank = &a->ranks[vertex];
	const uint64_t pulled = (a->ranks[to] & ~TURN_MASK) | (*rank & TURN_MASK);
	if ((vertex >= a->graph.packs || !a->draft->placings[vertex].stays) && pulled < *rank)
		*rank = pulled;
}

static void pull_up_earlier(struct arranger *a, uint32_t vertex)
{
	const struct edge_index *before = &a->graph.before;
	for (uint32_t i = before->first[vertex]; i < before->first[vertex + 1]; i++)
		pull_up(a, before->at[i]->earlier, vertex);
}

static void rank_members(struct arranger *a)
{
	const struct placing *placings = a->draft->placings;
	const uint32_t packs = a->graph.packs;
	const index_list sequence = sequence_newcomers(&a->graph, a->draft);
	a->ranks = NEW_ARRAY(a->arena, uint64_t, a->graph.count);
	for (size_t i = 0; i < a->graph.count; i++)
		a->ranks[i] = i < packs ? (uint64_t)placings[i].slot << TURN_BITS |
		                                  (placings[i].stays ? TURN_MASK : 0)
		                        : ~TURN_MASK;
	for (size_t turn = 0; turn < sequence.count; turn++)
		a->ranks[sequence.at[turn]] |= turn;
	for (uint32_t i = 0; i < packs; i++)
		if (placings[i].stays)
			pull_up_earlier(a, i);
	for (size_t turn = sequence.count; turn-- > 0;) {
		const uint32_t vertex = sequence.at[turn];
		pull_up_earlier(a, vertex);
		if (vertex >= packs)
			continue;
		LIST_EACH (need, &a->draft->state.members.at[vertex].needs)
			if ((a->ranks[need->member] & TURN_MASK) < turn)
				pull_up(a, need->member, vertex);
	}
	/* A junction holds nothing up. */
	memset(&a->ranks[packs], 0, (a->graph.count - packs) * sizeof *a->ranks);
}

static void push_ready(struct arranger *a, uint32_t member)
{
	uint32_t *heap = a->ready.at;
	size_t at = a->ready.count++;
	for (; at && a->ranks[heap[(at - 1) / 2]] > a->ranks[member]; at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];
	heap[at] = member;
}

static uint32_t pop_ready(struct arranger *a)
{
	uint32_t *heap = a->ready.at;
	const uint32_t first = heap[0], last = heap[--a->ready.count];
	size_t at = 0;
	for (size_t child = 1; child < a->ready.count; at = child, child = 2 * at + 1) {
		child += child + 1 < a->ready.count &&
		         a->ranks[heap[child + 1]] < a->ranks[heap[child]];
		if (a->ranks[heap[child]] >= a->ranks[last])
			break;
		heap[at] = heap[child];
	}
	heap[at] = last;
	return first;
}

bool arrange(struct arena *arena, const struct catalog *catalog, const struct draft *draft,
             struct state *result, cycle_list *cycles)
{
	const uint32_t packs = (uint32_t)draft->state.members.count;
	struct arranger a = { .arena = arena,
		              .draft = draft,
		              .graph = { .arena = arena, .packs = packs, .count = packs } };
	const struct graph *graph = &a.graph;
	collect_edges(&a, catalog);
	rank_members(&a);
	index_list order = { NEW_ARRAY(arena, uint32_t, packs), 0, packs };
	uint32_t *waits = NEW_ARRAY(arena, uint32_t, graph->count), unplaced = graph->count;
	a.ready.at = NEW_ARRAY(arena, uint32_t, graph->count);
	for (uint32_t i = 0; i < graph->count; i++) {
		waits[i] = graph->before.first[i + 1] - graph->before.first[i];
		if (!waits[i])
			push_ready(&a, i);
	}
	for (; a.ready.count; unplaced--) {
		const uint32_t vertex = pop_ready(&a);
		if (vertex < packs && !draft->placings[vertex].absent)
			order.at[order.count++] = vertex;
		for (uint32_t i = graph->after.first[vertex]; i < graph->after.first[vertex + 1];
		     i++)
			if (--waits[graph->after.at[i]->later] == 0)
				push_ready(&a, graph->after.at[i]->later);
	}
	if (unplaced)
		*cycles = graph_cycles(graph, &draft->roots);
	else
		*result = state_pick(arena, &draft->state, &order);
	return !unplaced;
}
