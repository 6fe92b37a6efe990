/* Rules that cannot be met. */
#include "daemon/inspect/check/dependencies.h"

#include "daemon/order/explain/patches.h"
#include "daemon/order/explain/wording.h"
#include "daemon/support/suggest.h"

enum { SUGGESTION_BUDGET = 2000000 }; /* names compared */

struct rule_check {
	struct checker *checker;
	size_t compared;
	struct arena *scratch;
};

static const char *hint_for(struct rule_check *check, const struct name *name)
{
	const struct pack_run packs = check->checker->catalog->packs;
	struct suggestions near = { .key = name->key };
	for (size_t i = 0; i < packs.count && check->compared < SUGGESTION_BUDGET; i++) {
		suggestions_offer(&near, packs.at[i]->id.text, packs.at[i]->id.key);
		LIST_EACH (offer, &packs.at[i]->offers)
			suggestions_offer(&near, offer->name.text, offer->name.key);
		check->compared += 1 + packs.at[i]->offers.count;
	}
	const char *names = suggestions_text(check->scratch, &near);
	return names ? arena_printf(check->scratch, "; did you mean %s?", names) : "";
}

/* Why no valid pack fits a spec; NULL if one does. */
static const char *why_unmet(struct rule_check *check, const struct spec *spec)
{
	struct arena *scratch = check->scratch;
	struct match known = term_match(check->checker->catalog, spec->terms);
	for (size_t i = 0; i < spec->count; i++) {
		const struct match match = term_match(check->checker->catalog, &spec->terms[i]);
		for (size_t k = 0; k < match.packs.count; k++)
			if (match_allows(&match, match.packs.at[k]))
				return NULL;
		if (!known.packs.count && match.packs.count)
			known = match;
	}
	const struct spec *misnamed =
		spec_of_misnamed(scratch, check->checker->catalog, spec->text);
	if (misnamed)
		known = term_match(check->checker->catalog, misnamed->terms);
	if (!known.packs.count)
		return arena_printf(scratch, "no pack has %s%s",
		                    spec->count > 1 ? "any of these names" : "that name",
		                    hint_for(check, known.name));
	const struct pack *invalid = match_invalid_copy(&known);
	if (invalid)
		return arena_printf(scratch, "%s is invalid: %s", invalid->id.text,
		                    problem_text(scratch, invalid->site.path, invalid->invalid));
	return arena_printf(scratch, "no version fits; there is only %s",
	                    match_versions(scratch, &known));
}

/* Returns whether a finding says why the pack cannot be loaded. */
static bool check_own_rules(struct rule_check *check, const struct pack *pack)
{
	struct arena *scratch = check->scratch;
	const struct catalog *catalog = check->checker->catalog;
	bool reported = false;
	struct map required = { 0 };
	LIST_EACH (rule, &pack->rules) {
		const char *text = rule->spec.text;
		const bool is_required = rule->kind == RULE_REQUIRES;
		const struct patch_item *game = conflict_with_game(catalog, rule);
		const char *why = game                        ? provided_text(scratch, game)
		                  : rule->kind <= RULE_EXTRAS ? why_unmet(check, &rule->spec)
		                                              : NULL;
		const bool is_fatal = why && (is_required || game);
		if (why)
			checker_add(check->checker, pack, rule->origin,
			            FINDING_UNMET | (is_fatal ? FINDING_ERROR : FINDING_WARNING),
			            "%s%s %s, but %s%s%s",
			            is_from_patch(rule) ? arena_printf(scratch, "as patched, %s ",
			                                               pack_label(scratch, pack))
			                                : "",
			            rule->kind == RULE_EXTRAS ? "offers the extra"
			                                      : rule_verb(rule->kind),
			            text, why,
			            game ? "" : provided_hints(scratch, catalog, &rule->spec),
			            is_fatal ? advise_patch(scratch, catalog, pack, rule, true)
			                     : "");
		if (is_required)
			map_add(check->scratch, &required, text);
		const bool contradicts = rule->kind == RULE_CONFLICTS && map_has(&required, text);
		if (contradicts)
			checker_add(check->checker, pack, rule->origin, FINDING_ERROR,
			            "conflicts with %s, which it also requires; remove one of the "
			            "rules",
			            text);
		reported |= contradicts || is_fatal;
	}
	arena_reset(check->scratch);
	return reported;
}

bool check_rules(struct checker *checker)
{
	struct rule_check check = { .checker = checker, .scratch = arena_child(checker->arena) };
	struct dependencies dependencies;
	if (!dependencies_build(&dependencies, checker))
		return false;
	LIST_EACH (subject, &dependencies.subjects)
		dependencies.reported[(*subject)->number] =
			check_own_rules(&check, (*subject)->pack);
	check_cycles(&dependencies);
	return check_loadable(&dependencies);
}
