#include "daemon/order/state/match.h"

#include "daemon/index/catalog/former_id.h"

#include <inttypes.h>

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

struct match term_match(const struct catalog *catalog, const struct term *term)
{
	for (int is_alias = 0; is_alias < 2; is_alias++) {
		for (int is_exact = 0; is_exact < (term->stem.text ? 2 : 1); is_exact++) {
			const struct name *name = is_alias ? (is_exact ? &term->stem : &term->word)
			                                   : id_in(catalog, term, is_exact);
			const struct pack_run packs = is_alias ? catalog_offers(catalog, name)
			                                       : catalog_copies(catalog, name);
			if (packs.count)
				return (struct match){ term, name, packs, is_alias, is_exact };
		}
	}
	const bool is_exact = term->stem.text && name_version(term->word.text);
	return (struct match){ .term = term,
		               .name = is_exact ? &term->stem : &term->word,
		               .is_exact = is_exact };
}

const struct name *term_name(const struct catalog *catalog, const struct term *term)
{
	return term_match(catalog, term).is_exact ? &term->stem : &term->word;
}

bool match_allows(const struct match *match, const struct pack *pack)
{
	const struct term *term = match->term;
	return !pack->invalid &&
	       (!match->is_exact || bounds_allow(term->exact, 1, &pack->version)) &&
	       bounds_allow(term->bounds, term->bound_count, &pack->version);
}

static bool has_name(const struct pack *pack, const struct match *match)
{
	if (!match->is_alias)
		return name_same(&pack->id, match->name);
	LIST_EACH (offer, &pack->offers)
		if (name_same(&offer->name, match->name))
			return true;
	return false;
}

bool spec_allows(const struct catalog *catalog, const struct spec *spec, const struct pack *pack)
{
	for (size_t i = 0; i < spec->count; i++) {
		const struct match match = term_match(catalog, &spec->terms[i]);
		if (has_name(pack, &match) && match_allows(&match, pack))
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

const struct patch_item *conflict_with_game(const struct catalog *catalog, const struct rule *rule)
{
	return rule->kind == RULE_CONFLICTS
	               ? patches_provider(&catalog->config.patches, &rule->spec)
	               : NULL;
}

const char *exact_spec(struct arena *arena, const struct pack *pack)
{
	const uint64_t *numbers = pack->version.numbers;
	struct version readable;
	if (version_parse(pack->version_text, &readable))
		return arena_printf(arena, "%s=%s", pack->id.text, pack->version_text);
	return arena_printf(arena, "%s=%" PRIu64 ".%" PRIu64 ".%" PRIu64 ".%" PRIu64, pack->id.text,
	                    numbers[0], numbers[1], numbers[2], numbers[3]);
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

pack_array spec_candidates(struct arena *arena, const struct catalog *catalog,
                           const struct spec *spec)
{
	pack_array candidates = { 0 };
	for (size_t i = 0; i < spec->count; i++) {
		const struct match match = term_match(catalog, &spec->terms[i]);
		for (size_t j = 0; j < match.packs.count; j++)
			if (match_allows(&match, match.packs.at[j]))
				LIST_ADD(arena, &candidates, match.packs.at[j]);
	}
	return candidates;
}

const struct pack *match_invalid_copy(const struct match *match)
{
	const struct pack_run packs = match->packs;
	for (size_t i = 0; i < packs.count; i++)
		if (packs.at[i]->invalid &&
		    (i == 0 || !match->is_exact ||
		     bounds_allow(match->term->exact, 1, &packs.at[i]->version)))
			return packs.at[i];
	return NULL;
}
