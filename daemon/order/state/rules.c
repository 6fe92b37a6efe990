/* The rules of a state's members, held against that state. */
#include "daemon/order/state/index.h"

uint32_t rule_offender(struct state_index *index, uint32_t member, const struct rule *rule)
{
	if (rule->kind == RULE_RECOMMENDS || rule->kind == RULE_EXTRAS)
		return MAP_NONE;
	if (conflict_with_game(index->catalog, rule))
		return member;
	const index_list matches = index_matches(index, &rule->spec);
	const uint32_t first = matches.count ? matches.at[0] : member;
	const uint32_t last = matches.count ? matches.at[matches.count - 1] : member;
	if (rule->kind == RULE_REQUIRES)
		return first < member ? MAP_NONE : last;
	if (rule->kind != RULE_LOAD_AFTER && first < member)
		return first;
	return rule->kind != RULE_LOAD_BEFORE && last > member ? last : MAP_NONE;
}

static need_list relink_member(struct state_index *index, uint32_t place, bool after_move)
{
	const struct member *members = index->state->members.at;
	const struct pack *pack = members[place].pack;
	struct map required = { 0 }, met = { 0 };
	for (uint32_t i = 0; pack && i < pack->rules.count; i++)
		if (pack->rules.at[i].kind == RULE_REQUIRES)
			*map_at(index->arena, &required, pack->rules.at[i].spec.text) = i;
	need_list needs = { 0 };
	LIST_EACH (need, &members[place].needs) {
		LIST_ADD(index->arena, &needs, *need);
		const uint32_t rule = map_find(&required, need->spec);
		const struct pack *needed = members[need->member].pack;
		if (!pack || rule == MAP_NONE || need->kind != RULE_REQUIRES ||
		    (needed && !spec_allows(index->catalog, &pack->rules.at[rule].spec, needed)))
			continue;
		map_add(index->arena, &met, need->spec);
		if (!needed || !after_move || need->member < place)
			continue;
		const index_list matches = index_matches(index, &pack->rules.at[rule].spec);
		if (matches.at[0] < place)
			needs.at[needs.count - 1].member =
				matches.at[indexes_below(&matches, place) - 1];
	}
	for (size_t i = 0; pack && i < pack->rules.count; i++) {
		const struct rule *rule = &pack->rules.at[i];
		if (rule->kind != RULE_REQUIRES || !map_add(index->arena, &met, rule->spec.text))
			continue;
		const index_list matches = index_matches(index, &rule->spec);
		const size_t earlier = indexes_below(&matches, place);
		const uint32_t provider =
			matches.count ? matches.at[(earlier ? earlier : matches.count) - 1] : place;
		if (provider != place)
			LIST_ADD(index->arena, &needs,
			         (struct need){ rule->kind, rule->spec.text, provider });
	}
	needs.room = needs.count;
	return needs;
}

struct state state_relink(struct state_index *index, bool after_move)
{
	const struct state linked = state_copy(index->arena, index->state, 0);
	for (uint32_t i = 0; i < linked.members.count; i++)
		linked.members.at[i].needs = relink_member(index, i, after_move);
	return linked;
}
