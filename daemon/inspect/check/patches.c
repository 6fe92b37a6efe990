#include "daemon/inspect/check/patches.h"

#include "daemon/order/explain/wording.h"

static void warn(struct arena *arena, finding_list *findings, const struct patch_item *item,
                 const char *message)
{
	struct problem problem = { SEVERITY_WARNING, item->origin, message };
	findings_add_problems(arena, findings, "", &(problem_list){ &problem, 1, 1 });
}

static const char *why_unmatched(struct arena *arena, const struct catalog *catalog,
                                 const struct patch *patch)
{
	const struct match match = term_match(catalog, patch->target.spec.terms);
	if (match.is_alias)
		return arena_printf(arena, "%s is an alias; name an id, such as %s",
		                    match.name->text, match.packs.at[0]->id.text);
	if (match_invalid_copy(&match))
		return arena_printf(arena, "%s is invalid, which no patch can mend",
		                    match.name->text);
	if (match.packs.count)
		return arena_printf(arena, "there is only %s %s; remove it, or widen its spec",
		                    match.name->text, match_versions(arena, &match));
	return arena_printf(arena, "no pack is named %s; remove it, or correct the id%s",
	                    match.name->text, catalog_hints(arena, catalog, match.name));
}

static bool any_rule_names(const pack_array *packs, const struct name *name)
{
	LIST_EACH (pack, packs)
		LIST_EACH (rule, &pack_unpatched(*pack)->rules)
			if (spec_names(&rule->spec, name))
				return true;
	return false;
}

void check_patches(const struct catalog *catalog, const struct patches *patches,
                   finding_list *findings, struct report *report)
{
	struct arena *arena = report->arena;
	struct tally tally = { report, "patches are in effect", 0 };
	LIST_EACH (patch, &patches->blocks) {
		pack_array packs = { 0 };
		text_list labels = { 0 };
		for (size_t i = 0; i < catalog->packs.count; i++) {
			if (patch_matches(patch, catalog->packs.at[i])) {
				LIST_ADD(arena, &packs, catalog->packs.at[i]);
				LIST_ADD(arena, &labels, pack_label(arena, catalog->packs.at[i]));
			}
		}
		if (!packs.count) {
			warn(arena, findings, &patch->target,
			     arena_printf(arena, "the patch for %s matches nothing: %s",
			                  patch->target.spec.text,
			                  why_unmatched(arena, catalog, patch)));
			continue;
		}
		const char *matched = texts_join(arena, &labels, ", ", MOST_NAMED);
		tally_notice(&tally, "%s: a patch acts on %s",
		             origin_text(arena, "", patch->target.origin), matched);
		LIST_EACH (drop, &patch->drops)
			if (!any_rule_names(&packs, &drop->spec.terms->word))
				warn(arena, findings, drop,
				     arena_printf(
					     arena,
					     "no rule of %s names %s, so there is nothing to drop; "
					     "packctl info lists the rules",
					     matched, drop->spec.text));
	}
	tally_finish(&tally);
}
