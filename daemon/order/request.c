#include "daemon/order/request.h"

#include "daemon/order/advice.h"
#include "daemon/order/explain/patches.h"
#include "libpack/common/glob.h"

bool request_solve(struct plan *plan, struct state *result)
{
	return plan_solve(plan, result) ? explain_choices(plan, result) : explain_refusal(plan);
}

/* A formula takes several times the memory of the packs that it chooses. */
bool request_finish(struct plan *plan, struct state *result)
{
	const struct formula *formula = &plan->formula;
	if (formula->expanded >= result->members.count / 2) {
		*result = state_own(formula->report->arena, result);
		arena_free(formula->arena);
	}
	return true;
}

bool spec_read(const struct catalog *catalog, const char *text, struct spec *spec,
               struct report *report)
{
	const struct spec *misnamed = spec_of_misnamed(report->arena, catalog, text);
	const char *fault = misnamed ? NULL : spec_parse(report->arena, text, spec);
	if (misnamed)
		*spec = *misnamed;
	if (!fault || *text != '/')
		return !fault || report_fail(report, PACK_ERROR_USAGE, "%s", fault);
	const char *fix = "an id from packctl list; packctl install adds a file or folder to those";
	const size_t length = strlen(text) - (text[strlen(text) - 1] == '/');
	for (size_t i = 0; i < catalog->packs.count; i++) {
		const struct pack *pack = catalog->packs.at[i];
		if (strncmp(pack->site.path, text, length) == 0 && !pack->site.path[length])
			fix = arena_printf(report->arena, "its id, %s",
			                   shell_word(report->arena, pack->id.text));
	}
	return report_fail(report, PACK_ERROR_USAGE, "%s is a path, not a pack's name\n  try: %s",
	                   text, fix);
}

const struct pack *resolve_one(const struct catalog *catalog, const struct state *order,
                               const char *text, struct report *report)
{
	struct spec spec;
	if (!spec_read(catalog, text, &spec, report))
		return NULL;
	const struct state_index index = index_state(report->arena, catalog, order);
	const uint32_t loaded = index_provider(&index, &spec);
	if (loaded != MAP_NONE)
		return order->members.at[loaded].pack;
	const pack_array candidates = spec_candidates(report->arena, catalog, &spec);
	if (candidates.count)
		return candidates.at[0];
	for (size_t i = 0; i < spec.count; i++) {
		const struct match match = term_match(catalog, &spec.terms[i]);
		if (match_invalid_copy(&match))
			return match_invalid_copy(&match);
	}
	const struct match first = term_match(catalog, spec.terms);
	if (first.packs.count)
		report_format(report, PACK_ERROR_NOT_FOUND,
		              "no version of %s fits %s\n  available: %s", first.name->text,
		              spec.text, match_versions(report->arena, &first));
	else
		report_format(report, PACK_ERROR_NOT_FOUND, "%s",
		              why_absent(report->arena, catalog, order, first.name));
	return NULL;
}

bool find_members(const struct state_index *index, const char *text, struct spec *spec,
                  index_list *places, struct report *report)
{
	*spec = (struct spec){ 0 };
	if (glob_has_wildcard(text)) {
		const char *pattern = name_of(report->arena, text).key;
		for (uint32_t i = 0; i < index->state->members.count; i++)
			if (glob_match(pattern, index->state->members.at[i].id.key))
				LIST_ADD(report->arena, places, i);
		return true;
	}
	if (!spec_read(index->catalog, text, spec, report))
		return false;
	const uint32_t place = index_meant(index, spec);
	if (place != MAP_NONE)
		LIST_ADD(report->arena, places, place);
	return true;
}

static bool refuse_unsaved(const struct situation *now, const char *text, const struct spec *spec,
                           struct report *report)
{
	struct arena *arena = report->arena;
	if (!spec->count)
		return report_fail(report, PACK_ERROR_REFUSED,
		                   "no pack in the saved order matches %s\n  try: packctl order",
		                   text);
	const struct state_index order = index_state(arena, now->catalog, now->order);
	const uint32_t held = index_meant(&order, spec);
	const struct match match = term_match(now->catalog, spec->terms);
	if (held == MAP_NONE && !match.packs.count)
		return report_fail(report, PACK_ERROR_REFUSED, "%s%s\n  try: packctl order",
		                   catalog_unknown(arena, now->catalog, match.name),
		                   provided_hints(arena, now->catalog, spec));
	return report_fail(report, PACK_ERROR_REFUSED, "%s%s",
	                   held == MAP_NONE ? arena_printf(arena, "%s is not loaded", text)
	                                    : only_held_text(arena, now->order, held),
	                   advise_load(arena, now, text));
}

bool find_all_saved(const struct situation *now, const text_list *texts, index_list *places,
                    struct report *report)
{
	const struct state_index saved = index_state(report->arena, now->catalog, now->saved);
	LIST_EACH (text, texts) {
		const size_t before = places->count;
		struct spec spec;
		if (!find_members(&saved, *text, &spec, places, report))
			return false;
		if (places->count == before)
			return refuse_unsaved(now, *text, &spec, report);
	}
	return true;
}

bool find_saved(const struct situation *now, const char *text, uint32_t *place,
                struct report *report)
{
	const struct state_index saved = index_state(report->arena, now->catalog, now->saved);
	struct spec spec;
	if (!spec_read(now->catalog, text, &spec, report))
		return false;
	*place = index_meant(&saved, &spec);
	return *place != MAP_NONE || refuse_unsaved(now, text, &spec, report);
}
