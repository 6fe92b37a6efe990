#include "daemon/order/resolve/explain.h"

#include "daemon/order/resolve/wording.h"

const char *cycle_summary(struct arena *arena, const struct state *draft, const edge_list *cycle)
{
	text_list ids = { 0 };
	const char *first = "";
	LIST_EACH (edge, cycle) {
		const char *id = draft->members.at[edge->later].id.text;
		first = ids.count ? first : id;
		LIST_ADD(arena, &ids, id);
	}
	if (ids.count > MOST_NAMED)
		return arena_printf(arena, "%zu packs form a cycle, from %s back to itself",
		                    ids.count, first);
	return arena_printf(arena, "the rules form a cycle: %s -> %s",
	                    texts_join(arena, &ids, " -> ", ids.count), first);
}

/* The rule behind an edge, and whose it is; NULL if no pack has one. */
static const struct rule *edge_rule(const struct state *draft, const struct edge *edge,
                                    const struct pack **owner)
{
	const struct member *later = &draft->members.at[edge->later];
	*owner = later->pack;
	if (edge->kind == EDGE_NEED)
		return need_rule(later, edge->need);
	if (edge->kind != EDGE_RULE)
		return NULL;
	if (edge->rule->kind == RULE_LOAD_BEFORE)
		*owner = draft->members.at[edge->earlier].pack;
	return edge->rule;
}

static const char *edge_text(struct arena *arena, const struct state *draft,
                             const struct edge *edge)
{
	const struct member *earlier = &draft->members.at[edge->earlier];
	const struct member *later = &draft->members.at[edge->later];
	const struct pack *owner;
	const struct rule *rule = edge_rule(draft, edge, &owner);
	if (rule)
		return rule_text(arena, owner, rule);
	if (edge->kind == EDGE_NEED)
		return need_text(arena, later, edge->need);
	return arena_printf(
		arena,
		edge->kind == EDGE_ASKED
			? "you asked for %s to come after %s"
			: "%s comes after %s in the saved order, which holds never change",
		later->id.text, earlier->id.text);
}

/* Joins each stretch of the saved order into one edge. */
static edge_list join_saved(struct arena *arena, const edge_list *cycle)
{
	edge_list joined = { 0 };
	LIST_EACH (edge, cycle) {
		struct edge *last = joined.count ? &joined.at[joined.count - 1] : NULL;
		if (last && last->kind == EDGE_SAVED && edge->kind == EDGE_SAVED)
			last->earlier = edge->earlier;
		else
			LIST_ADD(arena, &joined, *edge);
	}
	return joined;
}

/* The node of the cycle that the request came to first; NULL if it came to none. */
static const struct node *entry_of(const struct plan *plan, const edge_list *cycle)
{
	const struct node *entry = NULL;
	LIST_EACH (edge, cycle) {
		const struct member *member = &plan->draft.state.members.at[edge->later];
		const struct node *node = puzzle_family(plan->puzzle, &member->id)->chosen;
		if (node && node->visit && node->visitor && (!node->fixed || node->named) &&
		    (!entry || node->visit < entry->visit))
			entry = node;
	}
	return entry;
}

static void write_approach(const struct plan *plan, struct buffer *out, const struct goal *goal,
                           const struct node *entry)
{
	const struct puzzle *puzzle = plan->puzzle;
	const struct clause **ways =
		NEW_ARRAY(puzzle->arena, const struct clause *, puzzle->nodes.count);
	LIST_EACH (node, &plan->visited)
		LIST_EACH (clause, &(*node)->clauses)
			if (clause->met && clause->rule && clause->met->visit > (*node)->visit &&
			    !ways[clause->met->number])
				ways[clause->met->number] = clause;
	LIST(const struct clause *) backwards = { 0 };
	for (; entry && ways[entry->number]; entry = ways[entry->number]->owner)
		LIST_ADD(puzzle->arena, &backwards, ways[entry->number]);
	buffer_printf(out, "\n  %s", goal_text(puzzle, goal));
	for (size_t i = 0; i < backwards.count; i = next_shown(out, "\n  ", i, backwards.count)) {
		const struct clause *clause = backwards.at[backwards.count - 1 - i];
		buffer_printf(out, "\n  %s",
		              rule_text(puzzle->arena, clause->owner->pack, clause->rule));
	}
}

static const char *remedy_of(const struct plan *plan, const struct goal *goal,
                             const edge_list *cycle)
{
	struct arena *arena = plan->puzzle->arena;
	const struct state *draft = &plan->draft.state;
	if (goal->standing)
		return hold_remedy(arena, goal->hold);
	const struct pack *owner = NULL;
	struct edge weakest = { .kind = EDGE_ASKED };
	LIST_EACH (edge, cycle)
		if (edge == cycle->at || edge->kind >= weakest.kind)
			weakest = *edge;
	const struct rule *rule = edge_rule(draft, &weakest, &owner);
	const char *later = shell_word(arena, draft->members.at[weakest.later].id.text);
	if (weakest.kind == EDGE_ASKED)
		return "another place, or leave out --before and --after";
	if (weakest.kind == EDGE_SAVED)
		return arena_printf(arena, "packctl move %s --before %s", later,
		                    shell_word(arena, draft->members.at[weakest.earlier].id.text));
	if (!rule)
		return arena_printf(arena, "packctl unload %s", later);
	return arena_printf(arena, "remove one of these rules, such as that at %s",
	                    rule_place(arena, owner, rule));
}

const char *explain_cycle(const struct plan *plan, const edge_list *cycle)
{
	const struct puzzle *puzzle = plan->puzzle;
	struct arena *arena = puzzle->arena;
	const struct state *draft = &plan->draft.state;
	const struct node *entry = entry_of(plan, cycle);
	const struct goal *goal = entry ? entry->visitor : puzzle->goals.at;
	size_t start = 0;
	while (entry && cycle->at[start].later != plan->indexes[entry->number])
		start++;
	edge_list turned = { 0 };
	for (size_t i = 0; i < cycle->count; i++)
		LIST_ADD(arena, &turned, cycle->at[(start + i) % cycle->count]);
	const edge_list edges = join_saved(arena, &turned);

	struct buffer *out = arena_buffer(arena);
	buffer_add_text(out, goal_headline(puzzle, goal, cycle_summary(arena, draft, &edges)));
	write_approach(plan, out, goal, entry);
	for (size_t i = 0; i < edges.count; i = next_shown(out, "\n  ", i, edges.count))
		buffer_printf(out, "\n  %s", edge_text(arena, draft, &edges.at[i]));
	buffer_printf(out, "\n  try: %s", remedy_of(plan, goal, &edges));
	return buffer_text(out);
}
