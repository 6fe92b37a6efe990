/* Enabling packs, which a load then checks and places; and leaving the others disabled. */
#include "daemon/order/request.h"

#include "daemon/order/state/wants.h"

struct state state_enable(struct arena *arena, const struct catalog *catalog,
                          const struct state *state, const goal_list *goals)
{
	if (!state_has_disabled(state))
		return *state;
	const struct state enabled = state_copy(arena, state, 0);
	const struct state_index index = index_state(arena, catalog, state);
	LIST_EACH (goal, goals) {
		const uint32_t place = index_meant(&index, &goal->spec);
		if (place == MAP_NONE || !state->members.at[place].disabled)
			continue;
		struct member *member = &enabled.members.at[place];
		const struct pack *own = member_source_copy(catalog, member);
		member->disabled = false;
		member->pack = own && spec_allows(catalog, &goal->spec, own) ? own : NULL;
	}
	return enabled;
}

/* Adds the disabled packs that those in `places` require, or with `upwards` that require them. */
static void add_related(struct arena *arena, const struct state *saved, index_list *places,
                        bool upwards)
{
	const user_list *users = state_users(arena, saved);
	bool *seen = NEW_ARRAY(arena, bool, saved->members.count);
	for (size_t i = 0; i < places->count; i++) {
		const uint32_t place = places->at[i];
		if (seen[place])
			continue;
		seen[place] = true;
		if (upwards) {
			LIST_EACH (user, &users[place])
				if (user->need->kind == RULE_REQUIRES &&
				    saved->members.at[user->member].disabled)
					LIST_ADD(arena, places, user->member);
		} else if (saved->members.at[place].disabled) {
			LIST_EACH (need, &saved->members.at[place].needs)
				if (need->kind == RULE_REQUIRES)
					LIST_ADD(arena, places, need->member);
		}
	}
}

bool resolve_enable(const struct situation *now, const struct toggle_request *request,
                    struct state *result, struct report *report)
{
	struct arena *arena = report->arena;
	index_list places = { 0 };
	if (!find_all_saved(now, &request->ids, &places, report))
		return false;
	if (request->cascade)
		add_related(arena, now->saved, &places, true);
	add_related(arena, now->saved, &places, false);
	struct load_request load = { .only_enables = true };
	struct map named = { 0 };
	LIST_EACH (place, &places) {
		const struct member *member = &now->saved->members.at[*place];
		if (member->disabled && map_add(arena, &named, member->id.key))
			LIST_ADD(arena, &load.specs, member->id.text);
	}
	*result = *now->saved;
	return !load.specs.count || resolve_load(now, &load, result, report);
}

/* Of the members whose flag has that value. */
static void restore_wants(struct state *state, const struct state *from, const bool *flags,
                          bool value)
{
	for (size_t i = 0; i < state->members.count; i++)
		if (flags[i] == value)
			state->members.at[i].wants = from->members.at[i].wants;
}

struct state state_after_apply(struct arena *arena, const struct state *applied,
                               const struct state *saved)
{
	if (!state_has_disabled(saved))
		return *applied;
	const struct state enabled = state_enabled(arena, applied);
	const struct state all = state_with_disabled(arena, &enabled, saved);
	/* A list or a lock has to want what only disabled packs need, but it stays their
	 * dependency. */
	const struct state_index index = index_state(arena, NULL, saved);
	const bool *was_needed = state_reach_enabled(arena, saved);
	struct state result = state_copy(arena, &all, 0);
	LIST_EACH (member, &result.members) {
		const uint32_t was = index_find(&index, &member->id);
		if (was != MAP_NONE && !was_needed[was] && !saved->members.at[was].disabled &&
		    member->wants.count == 1 &&
		    want_same(member->wants.at, &(struct want){ .spec = member->id.text }))
			member->wants.count = 0;
	}
	restore_wants(&result, &all, state_reach(arena, &result, NULL), false);
	restore_wants(&result, &all, state_reach_enabled(arena, &result), true);
	state_want_unreached(arena, &result);
	return result;
}
