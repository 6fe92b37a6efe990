#include "daemon/order/state/index.h"

struct state_index index_state(struct arena *arena, const struct catalog *catalog,
                               const struct state *state)
{
	struct state_index index = { .arena = arena, .catalog = catalog, .state = state };
	map_reserve(arena, &index.ids, state->members.count);
	for (uint32_t i = 0; i < state->members.count; i++) {
		const struct name *id = &state->members.at[i].id;
		*map_slot(arena, &index.ids, id->key, id->hash) = i;
	}
	return index;
}

uint32_t index_find(const struct state_index *index, const struct name *id)
{
	return map_get(&index->ids, id->key, id->hash);
}

uint32_t index_find_pack(const struct state_index *index, const struct pack *pack)
{
	const uint32_t place = index_find(index, &pack->id);
	return place != MAP_NONE && index->state->members.at[place].pack == pack ? place : MAP_NONE;
}

static int compare_indexes(const void *a, const void *b)
{
	const uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
	return (left > right) - (left < right);
}

size_t indexes_below(const index_list *places, uint32_t limit)
{
	size_t low = 0;
	for (size_t high = places->count; low < high;) {
		const size_t middle = (low + high) / 2;
		if (places->at[middle] < limit)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

index_list index_scan(const struct state_index *index, const struct spec *spec)
{
	index_list found = { 0 };
	for (size_t i = 0; i < spec->count; i++) {
		const struct match match = term_match(index->catalog, &spec->terms[i]);
		for (size_t j = 0; j < match.packs.count; j++) {
			const uint32_t place = index_find_pack(index, match.packs.at[j]);
			if (place != MAP_NONE && match_allows(&match, match.packs.at[j]))
				LIST_ADD(index->arena, &found, place);
		}
	}
	LIST_SORT(&found, compare_indexes);
	size_t count = 0;
	LIST_EACH (place, &found)
		if (!count || found.at[count - 1] != *place)
			found.at[count++] = *place;
	found.count = count;
	return found;
}

index_list index_matches(struct state_index *index, const struct spec *spec)
{
	uint32_t *slot = map_at(index->arena, &index->specs, spec->text);
	if (*slot == MAP_NONE) {
		*slot = (uint32_t)index->matches.count;
		LIST_ADD(index->arena, &index->matches, index_scan(index, spec));
	}
	return index->matches.at[*slot];
}

uint32_t index_provider(const struct state_index *index, const struct spec *spec)
{
	for (size_t i = 0; i < spec->count; i++) {
		const struct spec alternative = { spec->text, &spec->terms[i], 1 };
		const index_list found = index_scan(index, &alternative);
		if (found.count)
			return found.at[found.count - 1];
	}
	return MAP_NONE;
}

static uint32_t disabled_provider(const struct state_index *index, const struct spec *spec)
{
	const pack_array packs = spec_candidates(index->arena, index->catalog, spec);
	LIST_EACH (pack, &packs) {
		const uint32_t place = index_find(index, &(*pack)->id);
		const struct member *member =
			place == MAP_NONE ? NULL : &index->state->members.at[place];
		if (member && member->disabled && strcmp(member->source, (*pack)->site.path) == 0)
			return place;
	}
	return MAP_NONE;
}

uint32_t index_meant(const struct state_index *index, const struct spec *spec)
{
	const struct term *term = spec->terms;
	uint32_t place = index_provider(index, spec);
	if (place != MAP_NONE)
		return place;
	place = index_find(index, &term->word);
	if (place == MAP_NONE && term->stem.text)
		place = index_find(index, &term->stem);
	return place != MAP_NONE && !index->state->members.at[place].pack
	               ? place
	               : disabled_provider(index, spec);
}
