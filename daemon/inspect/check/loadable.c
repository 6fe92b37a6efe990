/* Whether each pack can be loaded. To resolve each would take time in proportion to all their
 * dependencies together. So packs are added greedily to one solution, which proves all that is in
 * it, and only those that do not fit even an empty one go to the resolver. */
#include "daemon/inspect/check/dependencies.h"

#include "daemon/order/explain/explain.h"

/* What the resolver may spend on one check, and what a candidate of its formulas counts as. */
#define CHECK_BUDGET ((uint64_t)4 * STEP_BUDGET)
enum { STEPS_A_CANDIDATE = 20 };

struct tried_pack {
	uint32_t entered, finished; /* the latest solution in which that happened */
	uint32_t next;              /* clause */
	bool is_ordered;            /* a rule of order among its dependencies may close a cycle */
	bool is_proven;
};

struct load_check {
	struct dependencies *dependencies;
	struct solver solver;
	struct tried_pack *packs; /* by candidate */
	uint32_t solution;        /* counts them, from 1 */
	bool minds_order;
	candidate_list stack;
	struct arena *scratch;
	uint64_t steps;
	size_t untried;
	const struct pack *first_untried;
};

static void enter(struct load_check *check, struct candidate *candidate)
{
	struct tried_pack *pack = &check->packs[candidate->number];
	const size_t rules = candidate->pack->rules.count;
	pack->entered = check->solution;
	pack->next = 0;
	pack->is_ordered = check->minds_order && rules &&
	                   candidate->pack->rules.at[rules - 1].kind >= RULE_LOAD_AFTER;
	LIST_ADD(check->solver.arena, &check->stack, candidate);
}

/* One that is finished, else one that can be entered. A pack on the stack would close a cycle. */
static struct candidate *pick(struct load_check *check, struct providers *required)
{
	if (required->best &&
	    check->packs[required->best->candidate->number].finished == check->solution)
		return required->best->candidate;
	LIST_EACH (option, &required->options)
		if (check->packs[option->candidate->number].entered != check->solution &&
		    solver_try(&check->solver, option->candidate))
			return option->candidate;
	return NULL;
}

static bool add_greedily(struct load_check *check, struct candidate *subject)
{
	check->stack.count = 0;
	if (!solver_try(&check->solver, subject))
		return false;
	for (enter(check, subject); check->stack.count;) {
		struct candidate *owner = check->stack.at[check->stack.count - 1];
		struct tried_pack *pack = &check->packs[owner->number];
		if (pack->next == owner->clauses.count || !owner->clauses.at[pack->next].required) {
			pack->finished = check->solution;
			pack->is_proven |= !pack->is_ordered;
			for (const struct option *option = owner->options; option;
			     option = option->next)
				option->providers->best = option;
			check->stack.count--;
			continue;
		}
		struct candidate *met = pick(check, owner->clauses.at[pack->next].required);
		if (!met)
			return false;
		if (check->packs[met->number].finished != check->solution) {
			enter(check, met);
			continue;
		}
		pack->is_ordered |= check->packs[met->number].is_ordered;
		pack->next++;
	}
	return true;
}

static void resolve_alone(struct load_check *check, const struct candidate *subject,
                          const struct rule *blamed)
{
	static const struct state nothing;
	static const struct choices none = { .no_recommends = true };
	struct checker *checker = check->dependencies->checker;
	if (check->steps >= CHECK_BUDGET) {
		check->first_untried = check->untried++ ? check->first_untried : subject->pack;
		return;
	}
	arena_reset(check->scratch);
	struct report report = report_for_thread(checker->report, check->scratch);
	struct plan plan = { .annotate = plan_want_unreached };
	struct goal goal = { .spec = spec_of_id(report.arena, &subject->pack->id),
		             .choices = &none,
		             .pinned = subject->pack };
	if (subject->copies->packs.count > 1)
		goal.spec.text = exact_spec(report.arena, subject->pack);
	formula_start(&plan.formula, checker->catalog, &nothing, 0, &report);
	LIST_ADD(report.arena, &plan.formula.goals, goal);
	struct state state;
	if (plan_solve(&plan, &state)) {
		LIST_EACH (member, &state.members)
			check->packs[formula_candidate(&check->dependencies->formula, member->pack)
			                     ->number]
				.is_proven = true;
	} else if (!plan.formula.cancelled) {
		explain_refusal(&plan);
		checker_add(checker, subject->pack, blamed->origin,
		            FINDING_UNMET | (plan.refutation ? FINDING_ERROR : FINDING_WARNING),
		            "%s", report.message);
	}
	check->steps += plan.formula.steps + STEPS_A_CANDIDATE * plan.formula.candidates.count;
}

static void try_subject(struct load_check *check, struct candidate *subject)
{
	const struct tried_pack *pack = &check->packs[subject->number];
	for (int tries = 0; tries < 2 && !pack->is_proven && pack->finished != check->solution;
	     tries++) {
		check->dependencies->formula.steps = 0;
		if (!add_greedily(check, subject)) {
			solver_undo(&check->solver, 0);
			check->solution++;
		}
	}
	if (!pack->is_proven)
		resolve_alone(check, subject, subject->clauses.at->rule);
}

/* A requirement that fails only through packs that are not being checked, so that no other finding
 * tells why; or NULL. */
static const struct rule *blocked_from_outside(const struct dependencies *dependencies,
                                               const struct grounding *grounding,
                                               const struct candidate *subject)
{
	LIST_EACH (clause, &subject->clauses) {
		const struct providers *required = clause->required;
		if (required && !grounding->met_by[required->number] && required->options.count &&
		    !dependencies->is_subject[required->options.at->candidate->number])
			return clause->rule;
	}
	return NULL;
}

bool check_loadable(struct dependencies *dependencies)
{
	struct formula *formula = &dependencies->formula;
	const struct grounding grounding = dependencies_ground(dependencies, false);
	struct load_check check = {
		.dependencies = dependencies,
		.solution = 1,
		.scratch = arena_child(formula->arena),
		.packs = NEW_ARRAY(formula->arena, struct tried_pack, formula->candidates.count),
		.minds_order = dependencies->has_order_rules && may_have_cycle(dependencies)
	};
	solver_start(&check.solver, formula, formula->arena);
	/* Dependents come first: each that can be loaded proves all that it needs. */
	for (size_t i = grounding.order.count; i-- > 0;) {
		struct candidate *pack = grounding.order.at[i];
		if (!report_progress(formula->report, "solving", grounding.order.count - i,
		                     grounding.order.count))
			return false;
		if (dependencies->is_subject[pack->number] &&
		    !dependencies->reported[pack->number] && pack->clauses.count &&
		    pack->clauses.at->required)
			try_subject(&check, pack);
	}
	LIST_EACH (subject, &dependencies->subjects) {
		const struct rule *rule = blocked_from_outside(dependencies, &grounding, *subject);
		if (rule && !dependencies->reported[(*subject)->number] &&
		    report_progress(formula->report, "solving", 0, 0))
			resolve_alone(&check, *subject, rule);
	}
	if (check.untried)
		checker_add(
			dependencies->checker, check.first_untried,
			check.first_untried->rules.at->origin, FINDING_WARNING | FINDING_UNMET,
			"%zu packs, this among them, were not tried for clashes between their "
			"dependencies, as the search ran out of steps; check fewer packs at a time",
			check.untried);
	return report_progress(formula->report, "solving", 0, 0);
}
