#include "daemon/order/state/roster.h"

struct roster roster_of(struct arena *arena, const struct catalog *catalog,
                        const struct state *state)
{
	struct roster roster = { .arena = arena, .catalog = catalog, .state = state };
	map_reserve(arena, &roster.ids, state->members.count);
	for (uint32_t i = 0; i < state->members.count; i++) {
		const struct name *id = &state->members.at[i].id;
		*map_slot(arena, &roster.ids, id->key, id->hash) = i;
	}
	return roster;
}

uint32_t roster_find(const struct roster *roster, const struct name *id)
{
	return map_get(&roster->ids, id->key, id->hash);
}

uint32_t roster_find_pack(const struct roster *roster, const struct pack *pack)
{
	const uint32_t index = roster_find(roster, &pack->id);
	return index != MAP_NONE && roster->state->members.at[index].pack == pack ? index
	                                                                          : MAP_NONE;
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

index_list roster_scan(const struct roster *roster, const struct spec *spec)
{
	index_list found = { 0 };
	for (size_t i = 0; i < spec->count; i++) {
		const struct reading reading = term_read(roster->catalog, &spec->terms[i]);
		for (size_t j = 0; j < reading.packs.count; j++) {
			const uint32_t index = roster_find_pack(roster, reading.packs.at[j]);
			if (index != MAP_NONE && reading_allows(&reading, reading.packs.at[j]))
				LIST_ADD(roster->arena, &found, index);
		}
	}
	LIST_SORT(&found, compare_indexes);
	size_t count = 0;
	LIST_EACH (index, &found)
		if (!count || found.at[count - 1] != *index)
			found.at[count++] = *index;
	found.count = count;
	return found;
}

index_list roster_matches(struct roster *roster, const struct spec *spec)
{
	uint32_t *slot = map_slot(roster->arena, &roster->specs, spec->text, hash_text(spec->text));
	if (*slot == MAP_NONE) {
		*slot = (uint32_t)roster->matches.count;
		LIST_ADD(roster->arena, &roster->matches, roster_scan(roster, spec));
	}
	return roster->matches.at[*slot];
}

uint32_t roster_provider(const struct roster *roster, const struct spec *spec)
{
	for (size_t i = 0; i < spec->count; i++) {
		const struct spec alternative = { spec->text, &spec->terms[i], 1 };
		const index_list found = roster_scan(roster, &alternative);
		if (found.count)
			return found.at[found.count - 1];
	}
	return MAP_NONE;
}

uint32_t roster_meant(const struct roster *roster, const struct spec *spec)
{
	const struct term *term = spec->terms;
	uint32_t index = roster_find(roster, &term->word);
	if (index == MAP_NONE && term->stem.text)
		index = roster_find(roster, &term->stem);
	if (index != MAP_NONE && !roster->state->members.at[index].pack)
		return index;
	return roster_provider(roster, spec);
}
