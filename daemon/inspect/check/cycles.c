/* Cycles of requires, loadAfter and loadBefore. A vertex is a candidate's number. */
#include "daemon/inspect/check/dependencies.h"

#include "daemon/order/explain/patches.h"
#include "daemon/order/explain/wording.h"
#include "daemon/order/resolve/graph.h"

struct rule_graph {
	struct formula *formula;
	struct graph graph;
	struct fan *fans[2]; /* by spec, for loadBefore or not */
};

static void add_rule(struct rule_graph *rules, const struct candidate *owner,
                     const struct rule *rule, const struct providers *named)
{
	struct fan *fan = &rules->fans[rule->kind == RULE_LOAD_BEFORE][named->number];
	if (!fan->heads) {
		index_list packs = { 0 };
		LIST_EACH (option, &named->options)
			LIST_ADD(rules->graph.arena, &packs, option->candidate->number);
		*fan = graph_fan(&rules->graph, &packs, rule->kind);
	}
	/* A rule of order says nothing about the pack's own id, though its spec may allow it. */
	size_t skip = fan->count, resume = 0;
	for (size_t i = 0; rule->kind != RULE_REQUIRES && i < owner->copies->packs.count; i++) {
		const struct option *own = owner->copies->candidates[i]
		                                   ? option_of(owner->copies->candidates[i], named)
		                                   : NULL;
		const size_t at = own ? (size_t)(own - named->options.at) : 0;
		skip = own && at < skip ? at : skip;
		resume = own && at >= resume ? at + 1 : resume;
	}
	graph_add_rule(&rules->graph, owner->number, rule, fan, skip, resume ? resume : skip);
}

/* With `met_by`, a requirement that can be met without a cycle binds the order only if it leaves no
 * choice of id. */
static cycle_list find_cycles(struct dependencies *dependencies, struct arena *arena,
                              struct candidate *const *met_by)
{
	struct formula *formula = &dependencies->formula;
	const uint32_t count = (uint32_t)formula->candidates.count;
	struct rule_graph rules = { formula,
		                    { .arena = arena, .packs = count, .count = count },
		                    { NEW_ARRAY(arena, struct fan, formula->specs.count),
		                      NEW_ARRAY(arena, struct fan, formula->specs.count) } };
	LIST_EACH (each, &formula->reached) {
		LIST_EACH (clause, &(*each)->clauses) {
			const struct providers *required = clause->required;
			const struct candidate *met =
				required && met_by ? met_by[required->number] : NULL;
			if (required && !met)
				add_rule(&rules, *each, clause->rule, required);
			else if (met && required->options.at->candidate->copies ==
			                        required->options.at[required->options.count - 1]
			                                .candidate->copies)
				LIST_ADD(arena, &rules.graph.edges,
				         (struct edge){ met->number,
				                        (*each)->number,
				                        EDGE_RULE,
				                        { .rule = clause->rule } });
		}
		for (size_t i = 0; dependencies->has_order_rules && i < (*each)->pack->rules.count;
		     i++) {
			const struct rule *rule = &(*each)->pack->rules.at[i];
			if (rule->kind >= RULE_LOAD_AFTER)
				add_rule(&rules, *each, rule,
				         formula_providers(formula, &rule->spec));
		}
	}
	graph_finish(&rules.graph);
	index_list starts = { 0 };
	LIST_EACH (subject, &dependencies->subjects)
		LIST_ADD(arena, &starts, (*subject)->number);
	return graph_cycles(&rules.graph, &starts);
}

static void report_cycle(struct dependencies *dependencies, struct arena *arena,
                         const edge_list *cycle)
{
	const struct pack *blamed = NULL;
	const struct rule *blamed_rule = NULL;
	text_list steps = { 0 };
	unsigned flags = FINDING_ERROR;
	LIST_EACH (edge, cycle) {
		const struct rule *rule = edge->rule;
		const uint32_t owner = rule->kind == RULE_LOAD_BEFORE ? edge->earlier : edge->later;
		const struct pack *pack = dependencies->formula.candidates.at[owner]->pack;
		const char *step = arena_printf(arena, "%s %s %s", pack->id.text,
		                                rule_key(rule->kind), rule->spec.text);
		dependencies->reported[owner] = true;
		flags |= dependencies->is_subject[owner] ? 0 : FINDING_UNMET;
		if (dependencies->is_subject[owner] && !blamed) {
			blamed = pack;
			blamed_rule = rule;
		} else if (steps.count < MOST_NAMED) {
			step = arena_printf(arena, "%s (%s)", step, rule_place(arena, pack, rule));
		}
		LIST_ADD(arena, &steps, step);
	}
	if (blamed)
		checker_add(dependencies->checker, blamed, blamed_rule->origin, flags,
		            "these rules form a cycle: %s; remove one of them%s",
		            texts_join(arena, &steps, ", ", MOST_NAMED),
		            advise_patch(arena, dependencies->formula.catalog, blamed, blamed_rule,
		                         false));
}

void check_cycles(struct dependencies *dependencies)
{
	struct arena *arena = arena_child(dependencies->checker->arena);
	const cycle_list cycles =
		find_cycles(dependencies, arena, dependencies_ground(dependencies, true).met_by);
	LIST_EACH (cycle, &cycles)
		report_cycle(dependencies, arena, cycle);
	arena_free(arena);
}

bool may_have_cycle(struct dependencies *dependencies)
{
	struct arena *arena = arena_child(dependencies->checker->arena);
	const bool found = find_cycles(dependencies, arena, NULL).count > 0;
	arena_free(arena);
	return found;
}
