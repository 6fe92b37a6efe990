/* Taking the disabled members out of a state, and putting them back. */
#include "daemon/order/state/index.h"

bool state_has_disabled(const struct state *state)
{
	LIST_EACH (member, &state->members)
		if (member->disabled)
			return true;
	return false;
}

bool *state_reach_enabled(struct arena *arena, const struct state *state)
{
	bool *disabled = NEW_ARRAY(arena, bool, state->members.count);
	for (size_t i = 0; i < state->members.count; i++)
		disabled[i] = state->members.at[i].disabled;
	return state_reach(arena, state, disabled);
}

struct state state_enabled(struct arena *arena, const struct state *state)
{
	if (!state_has_disabled(state))
		return *state;
	bool *enabled = NEW_ARRAY(arena, bool, state->members.count);
	for (size_t i = 0; i < state->members.count; i++)
		enabled[i] = !state->members.at[i].disabled;
	return state_keep(arena, state, enabled);
}

static bool is_from_before(const struct member *member, const struct need *need,
                           const struct rule *rule)
{
	const struct rule *own = need_rule(member, need);
	return own && own < rule;
}

/* Gives `member` the needs of `old` that a disabled member is part of: in the order of its rules,
 * as a solve would, or where they were if it has no copy. `places` has the place in `state` of each
 * member of old's state. */
static void restore_needs(struct arena *arena, const struct state *state, struct member *member,
                          const struct member *old, const uint32_t *places)
{
	const need_list own = member->needs;
	need_list needs = { 0 };
	size_t next = 0;
	LIST_EACH (need, &old->needs) {
		const uint32_t place = places[need->member];
		const bool is_restored = place != MAP_NONE &&
		                         (member->disabled || (state->members.at[place].disabled &&
		                                               need->kind != RULE_REQUIRES));
		const struct rule *rule = is_restored ? need_rule(member, need) : NULL;
		while (rule && next < own.count && is_from_before(member, &own.at[next], rule))
			LIST_ADD(arena, &needs, own.at[next++]);
		if (is_restored && (rule || !member->pack))
			LIST_ADD(arena, &needs, (struct need){ need->kind, need->spec, place });
		else if (!member->pack && next < own.count)
			LIST_ADD(arena, &needs, own.at[next++]);
	}
	while (next < own.count)
		LIST_ADD(arena, &needs, own.at[next++]);
	member->needs = needs;
}

struct state state_with_disabled(struct arena *arena, const struct state *enabled,
                                 const struct state *saved)
{
	if (!state_has_disabled(saved))
		return *enabled;
	const struct state_index index = index_state(arena, NULL, enabled);
	struct state all = state_copy(arena, enabled, saved->members.count);
	uint32_t *places = NEW_ARRAY(arena, uint32_t, saved->members.count);
	/* Gap N is before the enabled member N. */
	index_list *gaps = NEW_ARRAY(arena, index_list, enabled->members.count + 1), *gap = gaps;
	for (size_t i = 0; i < saved->members.count; i++) {
		places[i] = index_find(&index, &saved->members.at[i].id);
		if (places[i] != MAP_NONE && !saved->members.at[i].disabled) {
			gap = &gaps[places[i] + 1];
		} else if (places[i] == MAP_NONE && saved->members.at[i].disabled) {
			places[i] = (uint32_t)all.members.count++;
			all.members.at[places[i]] = saved->members.at[i];
			all.members.at[places[i]].needs.count = 0;
			LIST_ADD(arena, gap, places[i]);
		}
	}
	for (size_t i = 0; i < saved->members.count; i++)
		if (places[i] != MAP_NONE)
			restore_needs(arena, &all, &all.members.at[places[i]],
			              &saved->members.at[i], places);
	index_list picks = { 0 };
	for (uint32_t i = 0; i <= enabled->members.count; i++) {
		LIST_EACH (place, &gaps[i])
			LIST_ADD(arena, &picks, *place);
		if (i < enabled->members.count)
			LIST_ADD(arena, &picks, i);
	}
	return state_pick(arena, &all, &picks);
}
