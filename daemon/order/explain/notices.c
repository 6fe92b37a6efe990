/* What a person should hear about a change that went through. */
#include "daemon/order/explain/explain.h"

/* Holds are laid again at every change; only a new one has news. */
static bool is_news(const struct goal *goal)
{
	return !goal || !goal->standing;
}

static void tell_skipped(struct plan *plan)
{
	struct formula *formula = &plan->formula;
	struct tally tally = { formula->report, "recommendations were skipped; see packctl check",
		               0 };
	LIST_EACH (each, &plan->skipped) {
		struct clause *clause = *each;
		const struct pack *pack = clause->owner->pack;
		if (is_news(clause->owner->goal))
			tally_notice(
				&tally, "skipped %s, which %s %s (%s): %s", clause->text,
				pack_label(formula->arena, pack),
				clause->kind == RULE_EXTRAS ? "has as an extra" : "recommends",
				rule_place(formula->arena, pack, clause->rule),
				explain_cause(formula, solver_why_unmet(&plan->solver, clause)));
	}
	tally_finish(&tally);
}

static void tell_guessed(const struct plan *plan)
{
	struct arena *arena = plan->formula.arena;
	struct tally tally = { plan->formula.report, "aliases had several providers", 0 };
	LIST_EACH (each, &plan->guessed) {
		const struct clause *clause = *each;
		text_list others = { 0 };
		const struct id_copies *last = NULL;
		LIST_EACH (option, &clause->providers->options) {
			const struct id_copies *copies = option->candidate->copies;
			if (option->by_alias && copies != last && copies != clause->met->copies)
				LIST_ADD(arena, &others, copies->id->text);
			last = copies;
		}
		if (others.count && is_news(clause->met->goal))
			tally_notice(&tally, "chose %s for %s; it is also provided by %s",
			             clause->met->pack->id.text, clause->text,
			             texts_join(arena, &others, ", ", MOST_NAMED));
	}
	tally_finish(&tally);
}

static void tell_passed_over(const struct plan *plan)
{
	struct arena *arena = plan->formula.arena;
	struct tally tally = { plan->formula.report, "packs were passed over for cycles", 0 };
	struct map told = { 0 };
	LIST_EACH (cycle, &plan->cycles) {
		const struct candidate *choice = (*cycle)->last_choice;
		if (choice && choice->pack && !choice->visit && !plan->skipped.count &&
		    is_news((*cycle)->goal) && map_add(arena, &told, choice->pack->site.path))
			tally_notice(&tally, "passed over %s: %s", pack_label(arena, choice->pack),
			             cycle_summary(arena, *cycle));
	}
	tally_finish(&tally);
}

void explain_warnings(const struct catalog *catalog, const struct pack *pack, struct tally *tally)
{
	struct arena *arena = tally->report->arena;
	LIST_EACH (problem, &pack->problems)
		if (problem->severity == SEVERITY_WARNING)
			tally_notice(tally, "%s", problem_text(arena, pack->site.path, problem));
	const struct pack_run copies = catalog_copies(catalog, &pack->id);
	const struct pack *last = copies.at[copies.count - 1];
	if (last->invalid)
		tally_notice(tally, "another copy of %s is invalid: %s", pack->id.text,
		             problem_text(arena, last->site.path, last->invalid));
}

static bool refuse_with(const struct plan *plan, const struct goal *goal, const char *name)
{
	struct arena *arena = plan->formula.arena;
	text_list extras = { 0 };
	LIST_EACH (candidate, &plan->visited)
		LIST_EACH (clause, &(*candidate)->clauses)
			if (clause->kind == RULE_EXTRAS)
				LIST_ADD(arena, &extras, clause->text);
	return report_fail(
		plan->formula.report, PACK_ERROR_REFUSED,
		"%s\n  its extras, and those of its dependencies: %s\n"
		"  try: name one of those, or ask for %s as a pack of its own",
		goal_headline(&plan->formula, goal,
	                      arena_printf(arena, "--with %s names none of its extras", name)),
		extras.count ? texts_join(arena, &extras, ", ", MOST_NAMED) : "none", name);
}

static bool check_choices(const struct plan *plan, const struct goal *goal,
                          const struct state_index *result)
{
	const struct formula *formula = &plan->formula;
	LIST_EACH (text, &goal->want.with)
		if (map_find(&formula->with, name_of(formula->arena, *text).key) != 1)
			return refuse_with(plan, goal, *text);
	LIST_EACH (text, &goal->want.without) {
		const struct name name = name_of(formula->arena, *text);
		if (index_find(result, &name) != MAP_NONE)
			report_notice(formula->report,
			              "%s is loaded in spite of --without; see packctl why %s",
			              *text, shell_word(formula->arena, *text));
		else if (!catalog_copies(formula->catalog, &name).count &&
		         !catalog_offers(formula->catalog, &name).count)
			report_notice(formula->report, "--without %s names no pack", *text);
	}
	return true;
}

bool explain_choices(struct plan *plan, const struct state *result)
{
	struct formula *formula = &plan->formula;
	struct state_index index = { 0 };
	LIST_EACH (goal, &formula->goals) {
		if (goal->standing || !want_has_choices(&goal->want) ||
		    (goal > formula->goals.at && goal->choices == goal[-1].choices))
			continue;
		if (!index.state)
			index = index_state(formula->arena, formula->catalog, result);
		if (!check_choices(plan, goal, &index))
			return false;
	}
	struct tally warnings = { formula->report, MORE_WARNINGS, 0 };
	LIST_EACH (candidate, &plan->visited)
		if (!is_current(*candidate) && is_news((*candidate)->goal))
			explain_warnings(formula->catalog, (*candidate)->pack, &warnings);
	tally_finish(&warnings);
	tell_skipped(plan);
	tell_passed_over(plan);
	tell_guessed(plan);
	return !formula->cancelled;
}
