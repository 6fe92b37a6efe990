/* Every member gets a rank: its old place, or for a new one the place it goes before. The order
 * then takes the lowest rank that waits for nothing. So a loaded pack moves only if a rule makes it
 * wait for a later one, and then to just past that. */
#include "daemon/order/resolve/sequence.h"

struct arranger {
	struct arena *arena;
	const struct draft *draft;
	size_t count;
	edge_list edges;
	struct edge_index before, after;
	uint64_t *ranks;
	uint32_t *waits;  /* edges from members that are not placed yet */
	index_list ready; /* a heap, by rank */
};

struct draft draft_of(struct arena *arena, const struct state *state, size_t room)
{
	const size_t count = state->members.count;
	struct draft draft = { .placings = NEW_ARRAY(arena, struct placing, count + room) };
	draft.state.members.at = NEW_ARRAY(arena, struct member, count + room);
	draft.state.members.count = count;
	draft.state.members.room = count + room;
	for (uint32_t i = 0; i < count; i++) {
		draft.state.members.at[i] = state->members.at[i];
		draft.placings[i] =
			(struct placing){ .stays = true, .slot = i, .was = { i, MAP_NONE } };
	}
	return draft;
}

static void add_edge(struct arranger *a, struct edge edge)
{
	const struct placing *earlier = &a->draft->placings[edge.earlier];
	const struct placing *later = &a->draft->placings[edge.later];
	if (earlier->absent || later->absent)
		return;
	for (int home = 0; edge.kind <= EDGE_RULE && home < HOME_COUNT; home++)
		if (earlier->was[home] != MAP_NONE && earlier->was[home] >= later->was[home])
			return;
	LIST_ADD(a->arena, &a->edges, edge);
}

static void add_rule_edges(struct arranger *a, struct roster *roster, uint32_t member)
{
	LIST_EACH (rule, &a->draft->state.members.at[member].pack->rules) {
		if (rule->kind < RULE_LOAD_AFTER)
			continue;
		const bool is_after = rule->kind == RULE_LOAD_AFTER;
		const index_list others = roster_matches(roster, &rule->spec);
		LIST_EACH (other, &others)
			if (*other != member)
				add_edge(a, (struct edge){ .earlier = is_after ? *other : member,
				                           .later = is_after ? member : *other,
				                           .kind = EDGE_RULE,
				                           .rule = rule });
	}
}

static void collect_edges(struct arranger *a, const struct catalog *catalog)
{
	const struct state *state = &a->draft->state;
	struct roster roster = { 0 };
	for (uint32_t i = 0; i < a->count; i++) {
		const struct pack *pack = state->members.at[i].pack;
		LIST_EACH (need, &state->members.at[i].needs)
			if (need->kind == RULE_REQUIRES)
				add_edge(a, (struct edge){ need->member, i, EDGE_NEED, { need } });
		if (!pack || !pack->rules.count ||
		    pack->rules.at[pack->rules.count - 1].kind < RULE_LOAD_AFTER)
			continue;
		if (!roster.state)
			roster = roster_of(a->arena, catalog, state);
		add_rule_edges(a, &roster, i);
	}
	LIST_EACH (edge, &a->draft->edges)
		add_edge(a, *edge);
}

static struct edge_index index_edges(const struct arranger *a, bool by_later)
{
	struct edge_index index = { NEW_ARRAY(a->arena, const struct edge *, a->edges.count),
		                    NEW_ARRAY(a->arena, uint32_t, a->count + 2) };
	LIST_EACH (edge, &a->edges)
		index.first[(by_later ? edge->later : edge->earlier) + 2]++;
	for (size_t i = 1; i < a->count + 2; i++)
		index.first[i] += index.first[i - 1];
	LIST_EACH (edge, &a->edges)
		index.at[index.first[(by_later ? edge->later : edge->earlier) + 1]++] = edge;
	return index;
}

/* A rank is a slot, and then a turn among the members of that slot. */
enum { TURN_BITS = 32 };
#define TURN_MASK ((uint64_t)UINT32_MAX)

static void pull_up(struct arranger *a, uint32_t member, uint32_t to)
{
	uint64_t *rank = &a->ranks[member];
	const uint64_t pulled = (a->ranks[to] & ~TURN_MASK) | (*rank & TURN_MASK);
	if (!a->draft->placings[member].stays && pulled < *rank)
		*rank = pulled;
}

static void pull_up_earlier(struct arranger *a, uint32_t member)
{
	for (uint32_t i = a->before.first[member]; i < a->before.first[member + 1]; i++)
		pull_up(a, a->before.at[i]->earlier, member);
}

static void rank_members(struct arranger *a)
{
	const struct placing *placings = a->draft->placings;
	const index_list sequence = sequence_newcomers(a->arena, a->draft, &a->before);
	a->ranks = NEW_ARRAY(a->arena, uint64_t, a->count);
	for (size_t i = 0; i < a->count; i++)
		a->ranks[i] = (uint64_t)placings[i].slot << TURN_BITS |
		              (placings[i].stays ? TURN_MASK : 0);
	for (size_t turn = 0; turn < sequence.count; turn++)
		a->ranks[sequence.at[turn]] |= turn;
	for (uint32_t i = 0; i < a->count; i++)
		if (placings[i].stays)
			pull_up_earlier(a, i);
	for (size_t turn = sequence.count; turn-- > 0;) {
		const uint32_t member = sequence.at[turn];
		pull_up_earlier(a, member);
		LIST_EACH (need, &a->draft->state.members.at[member].needs)
			if ((a->ranks[need->member] & TURN_MASK) < turn)
				pull_up(a, need->member, member);
	}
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

static index_list sort_members(struct arranger *a)
{
	index_list order = { NEW_ARRAY(a->arena, uint32_t, a->count), 0, a->count };
	a->ready = (index_list){ NEW_ARRAY(a->arena, uint32_t, a->count), 0, a->count };
	a->waits = NEW_ARRAY(a->arena, uint32_t, a->count);
	for (uint32_t i = 0; i < a->count; i++) {
		a->waits[i] = a->before.first[i + 1] - a->before.first[i];
		if (!a->waits[i] && !a->draft->placings[i].absent)
			push_ready(a, i);
	}
	while (a->ready.count) {
		const uint32_t member = order.at[order.count++] = pop_ready(a);
		for (uint32_t i = a->after.first[member]; i < a->after.first[member + 1]; i++)
			if (--a->waits[a->after.at[i]->later] == 0)
				push_ready(a, a->after.at[i]->later);
	}
	return order;
}

/* A member that still waits has an edge from another that does. */
static const struct edge *awaited(const struct arranger *a, uint32_t member)
{
	const struct edge *const *edge = &a->before.at[a->before.first[member]];
	while (!a->waits[(*edge)->earlier])
		edge++;
	return *edge;
}

static void trace_cycle(struct arranger *a, uint32_t start, uint32_t *traces, cycle_list *cycles)
{
	uint32_t member = start;
	if (!a->waits[start] || traces[start])
		return;
	for (; !traces[member]; member = awaited(a, member)->earlier)
		traces[member] = start + 1;
	if (traces[member] != start + 1)
		return;
	edge_list cycle = { 0 };
	for (uint32_t at = member; !cycle.count || at != member; at = awaited(a, at)->earlier)
		LIST_ADD(a->arena, &cycle, *awaited(a, at));
	LIST_ADD(a->arena, cycles, cycle);
}

bool arrange(struct arena *arena, const struct catalog *catalog, const struct draft *draft,
             struct state *result, cycle_list *cycles)
{
	struct arranger a = { .arena = arena, .draft = draft, .count = draft->state.members.count };
	collect_edges(&a, catalog);
	a.before = index_edges(&a, true);
	a.after = index_edges(&a, false);
	rank_members(&a);
	const index_list order = sort_members(&a);
	*cycles = (cycle_list){ 0 };
	uint32_t *traces = NEW_ARRAY(arena, uint32_t, a.count);
	LIST_EACH (root, &draft->roots)
		trace_cycle(&a, *root, traces, cycles);
	for (uint32_t i = 0; i < a.count; i++)
		trace_cycle(&a, i, traces, cycles);
	if (!cycles->count)
		*result = state_pick(arena, &draft->state, &order);
	return !cycles->count;
}
