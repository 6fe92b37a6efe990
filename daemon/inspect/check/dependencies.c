#include "daemon/inspect/check/dependencies.h"

/* A load leaves alone the packs that a rule of order names, but they may close a cycle. */
static void reach_ordered(struct dependencies *dependencies, const struct pack *pack)
{
	struct formula *formula = &dependencies->formula;
	LIST_EACH (rule, &pack->rules) {
		if (rule->kind < RULE_LOAD_AFTER)
			continue;
		struct providers *named = formula_providers(formula, &rule->spec);
		for (size_t i = 0; !named->reached && i < named->options.count; i++)
			formula_reach(formula, named->options.at[i].candidate);
		named->reached = dependencies->has_order_rules = true;
	}
}

bool dependencies_build(struct dependencies *dependencies, struct checker *checker)
{
	static const struct state nothing;
	struct formula *formula = &dependencies->formula;
	*dependencies = (struct dependencies){ .checker = checker };
	formula_start(formula, checker->catalog, &nothing, 0, checker->report);
	LIST_EACH (pack, &checker->subjects)
		if (!(*pack)->invalid)
			LIST_ADD(formula->arena, &dependencies->subjects,
			         formula_candidate(formula, *pack));
	LIST_EACH (subject, &dependencies->subjects)
		formula_reach(formula, *subject);
	for (size_t i = 0; i < formula->reached.count; i++) {
		formula_expand(formula);
		reach_ordered(dependencies, formula->reached.at[i]->pack);
	}
	dependencies->is_subject = NEW_ARRAY(formula->arena, bool, formula->candidates.count);
	dependencies->reported = NEW_ARRAY(formula->arena, bool, formula->candidates.count);
	LIST_EACH (subject, &dependencies->subjects)
		dependencies->is_subject[(*subject)->number] = true;
	return !formula->cancelled;
}

/* A pack waits for all the specs that it requires, and a spec for any one option. */
struct grounding dependencies_ground(const struct dependencies *dependencies, bool excuse_absent)
{
	const struct formula *formula = &dependencies->formula;
	struct grounding grounding = { .met_by = NEW_ARRAY(formula->arena, struct candidate *,
		                                           formula->specs.count) };
	uint32_t *awaited = NEW_ARRAY(formula->arena, uint32_t, formula->candidates.count);
	LIST_EACH (each, &formula->reached) {
		LIST_EACH (clause, &(*each)->clauses)
			awaited[(*each)->number] +=
				clause->required &&
				(clause->required->options.count || !excuse_absent);
		if (!awaited[(*each)->number])
			LIST_ADD(formula->arena, &grounding.order, *each);
	}
	for (size_t i = 0; i < grounding.order.count; i++) {
		for (const struct option *option = grounding.order.at[i]->options; option;
		     option = option->next) {
			if (grounding.met_by[option->providers->number])
				continue;
			grounding.met_by[option->providers->number] = option->candidate;
			LIST_EACH (clause, &option->providers->requirements)
				if (--awaited[(*clause)->owner->number] == 0)
					LIST_ADD(formula->arena, &grounding.order,
					         (*clause)->owner);
		}
	}
	return grounding;
}
