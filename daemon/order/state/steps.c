/* The difference between two orders. */
#include "daemon/order/state/index.h"

struct subsequence {
	bool *has; /* by index */
	size_t length;
};

/* The longest increasing subsequence of `places`, skipping MAP_NONE. */
static struct subsequence longest_increasing(struct arena *arena, const uint32_t *places,
                                             size_t count)
{
	uint32_t *ends = NEW_ARRAY(arena, uint32_t, count);
	uint32_t *previous = NEW_ARRAY(arena, uint32_t, count);
	size_t length = 0;
	for (uint32_t i = 0; i < count; i++) {
		if (places[i] == MAP_NONE)
			continue;
		size_t low = length && places[ends[length - 1]] < places[i] ? length : 0;
		for (size_t high = length; low < high;) {
			const size_t middle = (low + high) / 2;
			if (places[ends[middle]] < places[i])
				low = middle + 1;
			else
				high = middle;
		}
		previous[i] = low ? ends[low - 1] : MAP_NONE;
		ends[low] = i;
		length += low == length;
	}
	bool *has = NEW_ARRAY(arena, bool, count);
	for (uint32_t i = length ? ends[length - 1] : MAP_NONE; i != MAP_NONE; i = previous[i])
		has[i] = true;
	return (struct subsequence){ has, length };
}

/* As many as can be count as unmoved; in a tie, not those that a command has moved. */
static const bool *find_unmoved(struct arena *arena, const struct state *before,
                                const struct state *after, const uint32_t *places)
{
	const size_t count = after->members.count;
	const struct subsequence any = longest_increasing(arena, places, count);
	uint32_t *others = NULL;
	for (size_t i = 0; i < count; i++) {
		if (places[i] == MAP_NONE ||
		    before->members.at[places[i]].moves == after->members.at[i].moves)
			continue;
		others = others ? others : arena_copy(arena, places, count, sizeof *places);
		others[i] = MAP_NONE;
	}
	const struct subsequence preferred =
		others ? longest_increasing(arena, others, count) : any;
	return preferred.length == any.length ? preferred.has : any.has;
}

step_list state_steps(struct arena *arena, const struct state *before, const struct state *after,
                      const bool *replaced)
{
	const struct state_index index = index_state(arena, NULL, before);
	uint32_t *places = NEW_ARRAY(arena, uint32_t, after->members.count);
	bool *stays = NEW_ARRAY(arena, bool, before->members.count);
	bool *turned_off = NEW_ARRAY(arena, bool, after->members.count);
	for (size_t i = 0; i < after->members.count; i++) {
		const struct member *member = &after->members.at[i];
		const uint32_t place = index_find(&index, &member->id);
		places[i] = MAP_NONE;
		if (place == MAP_NONE)
			continue;
		const struct member *old = &before->members.at[place];
		if (old->disabled == member->disabled && !(replaced && replaced[i]) &&
		    strcmp(member_version(old), member_version(member)) == 0)
			places[i] = place;
		stays[place] = places[i] == place || old->disabled;
		turned_off[i] = member->disabled && !old->disabled;
	}
	step_list steps = { 0 };
	for (size_t i = before->members.count; i-- > 0;)
		if (!stays[i])
			LIST_ADD(arena, &steps,
			         (struct step){ STEP_DROPPED, &before->members.at[i] });
	const bool *unmoved = find_unmoved(arena, before, after, places);
	for (size_t i = 0; i < after->members.count; i++)
		if (!unmoved[i] && !turned_off[i])
			LIST_ADD(arena, &steps,
			         (struct step){ places[i] == MAP_NONE ? STEP_ADDED : STEP_MOVED,
			                        &after->members.at[i] });
	return steps;
}
