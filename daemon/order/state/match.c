#include "daemon/order/state/match.h"

#include "daemon/index/catalog/former_id.h"
#include "daemon/order/resolve/resolve.h"
#include "daemon/order/resolve/wording.h"
#include "daemon/order/state/roster.h"

/* The word or its stem as an id. A former id stands for the present one, except that "a_1.2b"
 * remains one version of "a". */
static const struct name *id_in(const struct catalog *catalog, const struct term *term,
                                bool is_exact)
{
	if (is_exact)
		return catalog_current_id(catalog, &term->stem);
	const struct name *id = name_version(term->word.text)
	                                ? &term->word
	                                : catalog_current_id(catalog, &term->word);
	return term->stem.text && name_same(id, &term->stem) ? &term->word : id;
}

struct reading term_read(const struct catalog *catalog, const struct term *term)
{
	for (int is_alias = 0; is_alias < 2; is_alias++) {
		for (int is_exact = 0; is_exact < (term->stem.text ? 2 : 1); is_exact++) {
			const struct name *name = is_alias ? (is_exact ? &term->stem : &term->word)
			                                   : id_in(catalog, term, is_exact);
			const struct pack_run packs = is_alias ? catalog_offers(catalog, name)
			                                       : catalog_copies(catalog, name);
			if (packs.count)
				return (struct reading){ term, name, packs, is_alias, is_exact };
		}
	}
	const bool is_exact = term->stem.text && name_version(term->word.text);
	return (struct reading){ .term = term,
		                 .name = is_exact ? &term->stem : &term->word,
		                 .is_exact = is_exact };
}

bool reading_allows(const struct reading *reading, const struct pack *pack)
{
	const struct term *term = reading->term;
	return !pack->invalid &&
	       (!reading->is_exact || bounds_allow(term->exact, 1, &pack->version)) &&
	       bounds_allow(term->bounds, term->bound_count, &pack->version);
}

static bool has_name(const struct pack *pack, const struct reading *reading)
{
	if (!reading->is_alias)
		return name_same(&pack->id, reading->name);
	LIST_EACH (offer, &pack->offers)
		if (name_same(&offer->name, reading->name))
			return true;
	return false;
}

bool spec_allows(const struct catalog *catalog, const struct spec *spec, const struct pack *pack)
{
	for (size_t i = 0; i < spec->count; i++) {
		const struct reading reading = term_read(catalog, &spec->terms[i]);
		if (has_name(pack, &reading) && reading_allows(&reading, pack))
			return true;
	}
	return false;
}

bool text_allows(struct arena *arena, const struct catalog *catalog, const char *text,
                 const struct pack *pack)
{
	struct spec spec;
	return strcmp(text, pack->id.text) == 0 ||
	       (!spec_parse(arena, text, &spec) && spec_allows(catalog, &spec, pack));
}

bool spec_is_id(const struct spec *spec, const struct name *id)
{
	return spec->count == 1 && !spec->terms->bound_count && name_same(&spec->terms->word, id);
}

struct spec spec_of_id(struct arena *arena, const struct name *id)
{
	struct term *term = NEW(arena, struct term);
	term->word = *id;
	return (struct spec){ id->text, term, 1 };
}

const struct spec *spec_of_misnamed(struct arena *arena, const struct catalog *catalog,
                                    const char *text)
{
	if (!catalog->invalid_count || !name_fault(text))
		return NULL;
	const struct name name = name_of(arena, text);
	if (!catalog_copies(catalog, &name).count)
		return NULL;
	struct spec *spec = NEW(arena, struct spec);
	*spec = spec_of_id(arena, &name);
	return spec;
}

static bool refuse_path(const struct catalog *catalog, const char *path, struct report *report)
{
	const char *fix = "an id from packctl list; packctl install adds a file or folder to those";
	const size_t length = strlen(path) - (path[strlen(path) - 1] == '/');
	for (size_t i = 0; i < catalog->packs.count; i++) {
		const struct pack *pack = catalog->packs.at[i];
		if (strncmp(pack->site.path, path, length) == 0 && !pack->site.path[length])
			fix = arena_printf(report->arena, "its id, %s",
			                   shell_word(report->arena, pack->id.text));
	}
	return report_fail(report, PACK_ERROR_USAGE, "%s is a path, not a pack's name\n  try: %s",
	                   path, fix);
}

bool spec_read(const struct catalog *catalog, const char *text, struct spec *spec,
               struct report *report)
{
	const struct spec *misnamed = spec_of_misnamed(report->arena, catalog, text);
	if (misnamed) {
		*spec = *misnamed;
		return true;
	}
	const char *fault = spec_parse(report->arena, text, spec);
	if (fault && *text == '/')
		return refuse_path(catalog, text, report);
	return !fault || report_fail(report, PACK_ERROR_USAGE, "%s", fault);
}

pack_array term_candidates(struct arena *arena, const struct catalog *catalog,
                           const struct term *term)
{
	const struct reading reading = term_read(catalog, term);
	pack_array candidates = { 0 };
	for (size_t i = 0; i < reading.packs.count; i++)
		if (reading_allows(&reading, reading.packs.at[i]))
			LIST_ADD(arena, &candidates, reading.packs.at[i]);
	return candidates;
}

const struct pack *reading_invalid_copy(const struct reading *reading)
{
	const struct pack_run packs = reading->packs;
	for (size_t i = 0; i < packs.count; i++)
		if (packs.at[i]->invalid &&
		    (i == 0 || !reading->is_exact ||
		     bounds_allow(reading->term->exact, 1, &packs.at[i]->version)))
			return packs.at[i];
	return NULL;
}

const char *reading_versions(struct arena *arena, const struct reading *reading)
{
	text_list versions = { 0 };
	for (size_t i = 0; i < reading->packs.count; i++) {
		const struct pack *pack = reading->packs.at[i];
		const char *text = reading->is_alias ? pack_label(arena, pack) : pack->version_text;
		if (!pack->invalid &&
		    (!versions.count || strcmp(versions.at[versions.count - 1], text) != 0))
			LIST_ADD(arena, &versions, text);
	}
	return texts_join(arena, &versions, ", ", MOST_NAMED);
}

const char *pack_label(struct arena *arena, const struct pack *pack)
{
	return strcmp(pack->version_text, "0") == 0
	               ? pack->id.text
	               : arena_printf(arena, "%s %s", pack->id.text, pack->version_text);
}

const char *why_absent(struct arena *arena, const struct catalog *catalog,
                       const struct state *order, const struct name *name)
{
	LIST_EACH (member, &order->members)
		if (!member->pack && name_same(&member->id, name))
			return arena_printf(arena, "%s\n  try: put it back, or packctl unload %s",
			                    missing_text(arena, catalog, member),
			                    shell_word(arena, member->id.text));
	return arena_printf(arena, "%s\n  try: packctl list",
	                    catalog_unknown(arena, catalog, name));
}

const struct pack *resolve_one(const struct catalog *catalog, const struct state *order,
                               const char *spec, struct report *report)
{
	struct spec parsed;
	if (!spec_read(catalog, spec, &parsed, report))
		return NULL;
	struct roster roster = roster_of(report->arena, catalog, order);
	const uint32_t loaded = roster_provider(&roster, &parsed);
	if (loaded != MAP_NONE)
		return order->members.at[loaded].pack;
	const struct pack *invalid = NULL;
	for (size_t i = 0; i < parsed.count; i++) {
		const pack_array candidates =
			term_candidates(report->arena, catalog, &parsed.terms[i]);
		if (candidates.count)
			return candidates.at[0];
		const struct reading reading = term_read(catalog, &parsed.terms[i]);
		invalid = invalid ? invalid : reading_invalid_copy(&reading);
	}
	if (invalid)
		return invalid;
	const struct reading first = term_read(catalog, parsed.terms);
	if (first.packs.count)
		report_format(report, PACK_ERROR_NOT_FOUND,
		              "no version of %s fits %s\n  available: %s", first.name->text,
		              parsed.text, reading_versions(report->arena, &first));
	else
		report_format(report, PACK_ERROR_NOT_FOUND, "%s",
		              why_absent(report->arena, catalog, order, first.name));
	return NULL;
}
