#include "daemon/order/resolve/notices.h"

#include "daemon/order/resolve/explain.h"
#include "daemon/order/resolve/logic.h"
#include "daemon/order/resolve/wording.h"

enum { MOST_OF_A_KIND = 20 };

bool tally_admits(struct tally *tally)
{
	return ++tally->count <= MOST_OF_A_KIND;
}

void tally_finish(const struct tally *tally)
{
	if (tally->count > MOST_OF_A_KIND)
		report_notice(tally->report, "and %zu more %s", tally->count - MOST_OF_A_KIND,
		              tally->rest);
}

void notices_doubt_last(struct puzzle *puzzle, struct doubt doubt)
{
	const text_list *notices = &puzzle->report->notices;
	doubt.notice = notices->at[notices->count - 1];
	LIST_ADD(puzzle->arena, &puzzle->doubts, doubt);
}

/* Holds are laid again at every change; only a new one has news. */
static bool is_news(const struct node *node)
{
	return !node->visitor || !node->visitor->standing;
}

static void tell_skipped(struct puzzle *puzzle)
{
	struct tally tally = { puzzle->report, "recommendations were skipped; see packctl check",
		               0 };
	LIST_EACH (each, &puzzle->skipped) {
		struct clause *clause = *each;
		const struct pack *pack = clause->owner->pack;
		if (!is_news(clause->owner) || !tally_admits(&tally))
			continue;
		report_notice(puzzle->report, "skipped %s, which %s %s (%s): %s", clause->text,
		              pack_label(puzzle->arena, pack),
		              clause->kind == RULE_EXTRAS ? "has as an extra" : "recommends",
		              rule_place(puzzle->arena, pack, clause->rule),
		              explain_cause(puzzle, logic_why_unmet(puzzle, clause)));
		notices_doubt_last(puzzle, (struct doubt){ .spec = &clause->rule->spec });
	}
	tally_finish(&tally);
}

static void tell_guessed(const struct puzzle *puzzle)
{
	struct tally tally = { puzzle->report, "aliases had several providers", 0 };
	LIST_EACH (each, &puzzle->guessed) {
		const struct clause *clause = *each;
		text_list others = { 0 };
		const struct family *last = NULL;
		LIST_EACH (option, &clause->group->options) {
			const struct family *family = option->node->family;
			if (option->by_alias && family != last && family != clause->met->family)
				LIST_ADD(puzzle->arena, &others, family->id->text);
			last = family;
		}
		if (others.count && is_news(clause->met) && tally_admits(&tally))
			report_notice(puzzle->report, "chose %s for %s; it is also provided by %s",
			              clause->met->pack->id.text, clause->text,
			              texts_join(puzzle->arena, &others, ", ", MOST_NAMED));
	}
	tally_finish(&tally);
}

static void tell_barred(struct puzzle *puzzle)
{
	struct tally tally = { puzzle->report, "packs were passed over for cycles", 0 };
	LIST_EACH (each, &puzzle->nodes) {
		const struct node *node = *each;
		if (!node->cycle || !node->pack || puzzle->skipped.count || !is_news(node) ||
		    !tally_admits(&tally))
			continue;
		report_notice(puzzle->report, "passed over %s: %s",
		              pack_label(puzzle->arena, node->pack), node->cycle);
		notices_doubt_last(puzzle, (struct doubt){ .pack = node->pack });
	}
	tally_finish(&tally);
}

static void tell_problems(const struct plan *plan)
{
	const struct puzzle *puzzle = plan->puzzle;
	struct tally tally = { puzzle->report, "warnings; see packctl check", 0 };
	LIST_EACH (node, &plan->visited) {
		const struct pack *pack = (*node)->pack;
		if (node_is_seated(*node) || !is_news(*node))
			continue;
		LIST_EACH (problem, &pack->problems)
			if (problem->severity == SEVERITY_WARNING && tally_admits(&tally))
				report_notice(
					puzzle->report, "%s",
					problem_text(puzzle->arena, pack->site.path, problem));
		const struct pack_run copies = catalog_copies(puzzle->catalog, &pack->id);
		const struct pack *last = copies.at[copies.count - 1];
		if (last->invalid && tally_admits(&tally))
			report_notice(puzzle->report, "another copy of %s is invalid: %s",
			              pack->id.text,
			              problem_text(puzzle->arena, last->site.path, last->invalid));
	}
	tally_finish(&tally);
}

static bool refuse_with(const struct puzzle *puzzle, const struct plan *plan,
                        const struct goal *goal, const char *name)
{
	text_list extras = { 0 };
	LIST_EACH (node, &plan->visited)
		LIST_EACH (clause, &(*node)->clauses)
			if (clause->kind == RULE_EXTRAS)
				LIST_ADD(puzzle->arena, &extras, clause->text);
	const char *cause = arena_printf(puzzle->arena, "--with %s names none of its extras", name);
	return report_fail(
		puzzle->report, PACK_ERROR_REFUSED,
		"%s\n  its extras, and those of its dependencies: %s\n"
		"  try: name one of those, or ask for %s as a pack of its own",
		goal_headline(puzzle, goal, cause),
		extras.count ? texts_join(puzzle->arena, &extras, ", ", MOST_NAMED) : "none", name);
}

static bool check_choices(const struct plan *plan, const struct goal *goal, struct roster *roster)
{
	const struct puzzle *puzzle = plan->puzzle;
	LIST_EACH (text, &goal->want.with) {
		const struct name name = name_of(puzzle->arena, *text);
		if (map_get(&puzzle->with, name.key, name.hash) != 1)
			return refuse_with(puzzle, plan, goal, *text);
	}
	LIST_EACH (text, &goal->want.without) {
		const struct name name = name_of(puzzle->arena, *text);
		const uint32_t index = roster_find(roster, &name);
		if (index != MAP_NONE)
			report_notice(puzzle->report,
			              "%s is loaded in spite of --without; see packctl why %s",
			              *text, shell_word(puzzle->arena, *text));
		else if (!catalog_copies(puzzle->catalog, &name).count &&
		         !catalog_offers(puzzle->catalog, &name).count)
			report_notice(puzzle->report, "--without %s names no pack", *text);
	}
	return true;
}

bool notices_of_plan(const struct plan *plan, const struct state *result)
{
	struct puzzle *puzzle = plan->puzzle;
	struct roster roster = { 0 };
	const struct choices *checked = NULL;
	LIST_EACH (goal, &puzzle->goals) {
		if (goal->standing || goal->choices == checked || !want_has_choices(&goal->want) ||
		    puzzle->purpose == PURPOSE_LOCK)
			continue;
		if (!roster.state)
			roster = roster_of(puzzle->arena, puzzle->catalog, result);
		if (!check_choices(plan, goal, &roster))
			return false;
		checked = goal->choices;
	}
	tell_problems(plan);
	tell_skipped(puzzle);
	tell_barred(puzzle);
	tell_guessed(puzzle);
	return true;
}

static text_list unloaded_nested(const struct roster *roster, const struct pack *pack)
{
	const pack_array nested = catalog_nested(roster->arena, roster->catalog, pack);
	text_list ids = { 0 };
	LIST_EACH (inner, &nested)
		if (roster_find(roster, &(*inner)->id) == MAP_NONE &&
		    (inner == nested.at || !name_same(&inner[-1]->id, &(*inner)->id)))
			LIST_ADD(roster->arena, &ids, (*inner)->id.text);
	return ids;
}

static void tell_nested(const struct roster *roster, const struct pack *pack, struct tally *tally)
{
	const text_list ids = unloaded_nested(roster, pack);
	if (ids.count && tally_admits(tally))
		report_notice(tally->report,
		              "%s has nested packs that are not loaded: %s\n  try: packctl load %s",
		              pack->id.text, texts_join(roster->arena, &ids, ", ", MOST_NAMED),
		              shell_word(roster->arena, ids.at[0]));
}

static void tell_overridden(struct roster *roster, const struct pack *pack, struct tally *tally)
{
	const uint32_t own = roster_find(roster, &pack->id);
	LIST_EACH (offer, &pack->offers) {
		const struct term term = { .word = offer->name };
		const index_list providers =
			roster_matches(roster, &(struct spec){ offer->name.key, &term, 1 });
		const uint32_t winner = providers.count ? providers.at[providers.count - 1] : own;
		if (winner <= own || roster_find(roster, &offer->name) != MAP_NONE)
			continue;
		if (tally_admits(tally))
			report_notice(tally->report,
			              "%s is loaded, but %s comes later and provides %s\n"
			              "  try: packctl move %s --last",
			              pack->id.text, roster->state->members.at[winner].id.text,
			              offer->name.text, shell_word(roster->arena, pack->id.text));
		return;
	}
}

/* Whoever has installed a newer version and loads it again expects to get it. */
static void tell_newer(const struct named *named, struct tally *tally)
{
	struct arena *arena = tally->report->arena;
	const struct pack *newer = named->newer;
	if (newer && tally_admits(tally))
		report_notice(tally->report,
		              "%s stays loaded, though there is a version %s\n"
		              "  try: packctl load --replace %s",
		              pack_label(arena, named->pack), newer->version_text,
		              shell_word(arena, arena_printf(arena, "%s=%s", newer->id.text,
		                                             newer->version_text)));
}

struct named named_by(const struct clause *goal)
{
	const struct node *node = goal->met;
	struct named named = { .pack = node->pack, .was_loaded = node_is_seated(node) };
	for (size_t i = 0; named.was_loaded && !named.newer && i < goal->group->options.count;
	     i++) {
		const struct node *other = goal->group->options.at[i].node;
		if (other->family == node->family &&
		    version_compare(&other->pack->version, &node->pack->version) > 0)
			named.newer = other->pack;
	}
	return named;
}

void notices_of_load(const struct catalog *catalog, const named_list *named,
                     const struct state *result, struct report *report)
{
	struct roster roster = roster_of(report->arena, catalog, result);
	struct tally nested = { report, "packs have nested ones that are not loaded", 0 };
	struct tally overridden = { report, "packs are overridden", 0 };
	struct tally older = { report, "packs have newer versions", 0 };
	LIST_EACH (each, named) {
		if (each->was_loaded)
			tell_overridden(&roster, each->pack, &overridden);
		else
			tell_nested(&roster, each->pack, &nested);
		tell_newer(each, &older);
	}
	tally_finish(&older);
	tally_finish(&nested);
	tally_finish(&overridden);
}
