#include "daemon/inspect/short_ids.h"

#include "daemon/order/state/match.h"

static bool is_named_by(const struct name *id, const struct term *term)
{
	return name_same(id, &term->word) || (term->stem.text && name_same(id, &term->stem));
}

static bool is_known(const struct id_search *search, const struct term *term)
{
	const struct snapshot *snapshot = search->snapshot;
	LIST_EACH (text, &search->given) {
		const struct name id = name_of(search->arena, *text);
		if (is_named_by(&id, term))
			return true;
	}
	LIST_EACH (member, &snapshot->mod_list.members)
		if (is_named_by(&member->id, term))
			return true;
	const struct spec alone = { term->word.text, term, 1 };
	return term_match(snapshot->catalog, term).packs.count ||
	       patches_provider(&snapshot->catalog->config.patches, &alone);
}

static bool ends_in(const struct name *id, const struct name *word)
{
	const size_t length = strlen(id->key), end = strlen(word->key);
	return length > end && id->key[length - end - 1] == '.' &&
	       strcmp(id->key + length - end, word->key) == 0;
}

static text_list given_ending_in(const struct id_search *search, const struct name *word)
{
	struct map seen = { 0 };
	text_list ids = { 0 };
	LIST_EACH (text, &search->given) {
		const struct name id = name_of(search->arena, *text);
		if (ends_in(&id, word) && map_add(search->arena, &seen, id.key))
			LIST_ADD(search->arena, &ids, id.text);
	}
	return ids;
}

static text_list packs_ending_in(const struct id_search *search, const struct name *word)
{
	struct arena *arena = search->arena;
	struct map seen = { 0 };
	text_list ids = { 0 }, preferred = { 0 };
	LIST_EACH (member, &search->snapshot->mod_list.members) {
		if (!ends_in(&member->id, word) || !map_add(arena, &seen, member->id.key))
			continue;
		LIST_ADD(arena, &ids, member->id.text);
		if (search->scope == (member->disabled ? SCOPE_DISABLED : SCOPE_LOADED))
			LIST_ADD(arena, &preferred, member->id.text);
	}
	const struct pack_run packs = search->snapshot->catalog->packs;
	const bool is_settled = ids.count && search->scope != SCOPE_ANY;
	for (size_t i = 0; !is_settled && i < packs.count; i++)
		if (ends_in(&packs.at[i]->id, word) && map_add(arena, &seen, packs.at[i]->id.key))
			LIST_ADD(arena, &ids, packs.at[i]->id.text);
	return preferred.count ? preferred : ids;
}

static text_list ids_ending_in(const struct id_search *search, const struct name *word)
{
	text_list ids =
		(search->scope == SCOPE_GIVEN ? given_ending_in : packs_ending_in)(search, word);
	LIST_SORT(&ids, compare_texts);
	return ids;
}

/* As with whole ids, "a_1" is that id before it is version 1 of "a". */
static const char *expand_term(struct id_search *search, const struct term *term)
{
	if (is_known(search, term))
		return term->word.text;
	struct short_id found = { term->word.text, ids_ending_in(search, &term->word) };
	if (!found.ids.count && term->stem.text)
		found = (struct short_id){ term->stem.text, ids_ending_in(search, &term->stem) };
	if (found.ids.count)
		LIST_ADD(search->arena, &search->found, found);
	return found.ids.count == 1 ? arena_printf(search->arena, "%s%s", found.ids.at[0],
	                                           term->word.text + strlen(found.word))
	                            : term->word.text;
}

/* Where the word of the next term is: not in the version of the one before. */
static const char *find_word(const char *text, const char *word)
{
	const char *at = strstr(text, word);
	while (at && at > text && !strchr(" \t\r\n|", at[-1]))
		at = strstr(at + 1, word);
	return at;
}

const char *short_ids_expand(struct id_search *search, const char *text)
{
	struct spec spec;
	if (spec_of_misnamed(search->arena, search->snapshot->catalog, text) ||
	    spec_parse(search->arena, text, &spec))
		return text;
	struct buffer *out = arena_buffer(search->arena);
	for (const struct term *term = spec.terms; term < spec.terms + spec.count; term++) {
		const char *word = find_word(text, term->word.text);
		if (!word)
			break;
		buffer_add(out, text, (size_t)(word - text));
		buffer_add_text(out, expand_term(search, term));
		text = word + strlen(term->word.text);
	}
	buffer_add_text(out, text);
	return buffer_text(out);
}
