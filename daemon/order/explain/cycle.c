/* A cycle of rules, in words. */
#include "daemon/order/explain/explain.h"

/* The steps to tell: a stretch of the saved order is one. */
static index_list told_steps(struct arena *arena, const struct cycle *cycle)
{
	index_list told = { 0 };
	LIST_ADD(arena, &told, 0);
	for (uint32_t i = 1; i < cycle->steps.count; i++)
		if (cycle->steps.at[i].kind != EDGE_FROZEN ||
		    cycle->steps.at[i - 1].kind != EDGE_FROZEN)
			LIST_ADD(arena, &told, i);
	return told;
}

const char *cycle_summary(struct arena *arena, const struct cycle *cycle)
{
	const index_list told = told_steps(arena, cycle);
	const char *first = cycle->steps.at->later.id.text;
	text_list ids = { 0 };
	LIST_EACH (step, &told)
		LIST_ADD(arena, &ids, cycle->steps.at[*step].later.id.text);
	if (ids.count > MOST_NAMED)
		return arena_printf(arena, "%zu packs form a cycle, from %s back to itself",
		                    ids.count, first);
	return arena_printf(arena, "the rules form a cycle: %s -> %s",
	                    texts_join(arena, &ids, " -> ", ids.count), first);
}

static const struct pack *rule_owner(const struct cycle_step *step, const struct member *earlier)
{
	return step->rule->kind == RULE_LOAD_BEFORE ? earlier->pack : step->later.pack;
}

static const char *step_text(struct arena *arena, const struct cycle_step *step,
                             const struct member *earlier)
{
	if (step->rule)
		return rule_text(arena, rule_owner(step, earlier), step->rule);
	if (step->kind == EDGE_NEED)
		return need_text(arena, &step->later, &step->need);
	return arena_printf(
		arena,
		step->kind == EDGE_ASKED
			? "you asked for %s to come after %s"
			: "%s comes after %s in the saved order, which holds never change",
		step->later.id.text, earlier->id.text);
}

static const char *step_remedy(struct arena *arena, const struct cycle_step *step,
                               const struct member *earlier)
{
	const char *later = shell_word(arena, step->later.id.text);
	if (step->kind == EDGE_ASKED)
		return "another place, or leave out --before and --after";
	if (step->kind == EDGE_FROZEN)
		return arena_printf(arena, "packctl move %s --before %s", later,
		                    shell_word(arena, earlier->id.text));
	if (!step->rule)
		return arena_printf(arena, "packctl unload --cascade %s", later);
	return arena_printf(arena, "remove one of these rules, such as that at %s",
	                    rule_place(arena, rule_owner(step, earlier), step->rule));
}

/* The fewest requirements that lead from the goal to the cycle. */
static void write_approach(const struct formula *formula, const struct cycle *cycle,
                           struct buffer *out)
{
	struct arena *arena = formula->arena;
	struct clause **ways = NEW_ARRAY(arena, struct clause *, formula->candidates.count);
	bool *followed = NEW_ARRAY(arena, bool, formula->specs.count);
	clause_list queue = { 0 }, backwards = { 0 };
	LIST_ADD(arena, &queue, &formula->root->clauses.at[cycle->goal - formula->goals.at]);
	for (size_t i = 0; i < queue.count; i++) {
		const struct providers *providers = queue.at[i]->providers;
		if (!queue.at[i]->required || followed[providers->number])
			continue;
		followed[providers->number] = true;
		LIST_EACH (option, &providers->options) {
			if (ways[option->candidate->number])
				continue;
			ways[option->candidate->number] = queue.at[i];
			LIST_EACH (clause, &option->candidate->clauses)
				LIST_ADD(arena, &queue, clause);
		}
	}
	for (struct clause *way = cycle->entry ? ways[cycle->entry->number] : NULL;
	     way && way->rule; way = ways[way->owner->number])
		LIST_ADD(arena, &backwards, way);
	buffer_printf(out, "\n  %s", goal_text(formula, cycle->goal));
	for (size_t i = 0; i < backwards.count; i = next_shown(out, "\n  ", i, backwards.count)) {
		const struct clause *clause = backwards.at[backwards.count - 1 - i];
		buffer_printf(out, "\n  %s", rule_text(arena, clause->owner->pack, clause->rule));
	}
}

const char *cycle_refusal(const struct formula *formula, const struct cycle *cycle)
{
	struct arena *arena = formula->arena;
	const struct cycle_step *steps = cycle->steps.at;
	const index_list told = told_steps(arena, cycle);
	struct buffer *out = arena_buffer(arena);
	buffer_add_text(out, goal_headline(formula, cycle->goal, cycle_summary(arena, cycle)));
	write_approach(formula, cycle, out);
	for (size_t i = 0; i < told.count; i = next_shown(out, "\n  ", i, told.count))
		buffer_printf(out, "\n  %s",
		              step_text(arena, &steps[told.at[i]],
		                        &steps[told.at[(i + 1) % told.count]].later));
	size_t weakest = 0;
	for (size_t i = 0; i < told.count; i++)
		weakest = steps[told.at[i]].kind >= steps[told.at[weakest]].kind ? i : weakest;
	const struct cycle_step *step = &steps[told.at[weakest]];
	const struct member *earlier =
		&steps[told.at[weakest + 1 < told.count ? weakest + 1 : 0]].later;
	buffer_printf(out, "\n  try: %s",
	              cycle->goal->standing ? hold_remedy(arena, cycle->goal->hold)
	                                    : step_remedy(arena, step, earlier));
	if (step->rule)
		buffer_add_text(out, advise_patch(arena, formula->catalog,
		                                  rule_owner(step, earlier), step->rule, false));
	return buffer_text(out);
}
