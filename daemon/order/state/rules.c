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

uint32_t index_nearest(struct state_index *index, const struct spec *spec, uint32_t place)
{
	const index_list matches = index_matches(index, spec);
	const size_t earlier = indexes_below(&matches, place);
	return earlier ? matches.at[earlier - 1] : MAP_NONE;
}

const struct rule **needs_rules(const struct state_index *index, const struct member *member)
{
	const struct pack *pack = member->pack;
	const struct rule **rules =
		NEW_ARRAY(index->arena, const struct rule *, member->needs.count);
	struct map specs = { 0 };
	for (size_t i = pack ? pack->rules.count : 0; i-- > 0;)
		if (pack->rules.at[i].kind <= RULE_EXTRAS)
			*map_at(index->arena, &specs, pack->rules.at[i].spec.text) = (uint32_t)i;
	for (size_t i = 0; pack && i < member->needs.count; i++) {
		const uint32_t rule = map_find(&specs, member->needs.at[i].spec);
		const struct pack *needed =
			index->state->members.at[member->needs.at[i].member].pack;
		if (rule != MAP_NONE &&
		    (!needed || spec_allows(index->catalog, &pack->rules.at[rule].spec, needed)))
			rules[i] = &pack->rules.at[rule];
	}
	return rules;
}

static need_list relink_member(struct state_index *index, uint32_t place, bool after_move)
{
	const struct member *members = index->state->members.at, *member = &members[place];
	const struct rule **rules = needs_rules(index, member);
	struct map met = { 0 };
	need_list needs = { 0 };
	for (size_t i = 0; i < member->needs.count; i++) {
		struct need need = member->needs.at[i];
		if (rules[i] && rules[i]->kind == RULE_REQUIRES && need.kind == RULE_REQUIRES) {
			map_add(index->arena, &met, need.spec);
			const uint32_t nearest =
				after_move && need.member > place && members[need.member].pack
					? index_nearest(index, &rules[i]->spec, place)
					: MAP_NONE;
			need.member = nearest == MAP_NONE ? need.member : nearest;
		}
		LIST_ADD(index->arena, &needs, need);
	}
	for (size_t i = 0; member->pack && i < member->pack->rules.count; i++) {
		const struct rule *rule = &member->pack->rules.at[i];
		if (rule->kind != RULE_REQUIRES || !map_add(index->arena, &met, rule->spec.text))
			continue;
		uint32_t provider = index_nearest(index, &rule->spec, place);
		provider = provider == MAP_NONE ? rule_offender(index, place, rule) : provider;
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
