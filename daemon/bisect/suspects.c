#include "daemon/bisect/suspects.h"

#include "daemon/order/state/index.h"
#include "daemon/order/state/wants.h"

const char *bisect_suspects(struct arena *arena, const struct situation *now)
{
	const struct state unwanted = state_copy(arena, now->order, 0);
	LIST_EACH (member, &unwanted.members)
		member->wants.count = 0;
	const bool *is_held = state_reach(arena, &unwanted, NULL);
	const struct state_index order = index_state(arena, NULL, now->order);
	char *suspects = NEW_ARRAY(arena, char, now->saved->members.count + 1);
	for (size_t i = 0; i < now->saved->members.count; i++) {
		const struct member *member = &now->saved->members.at[i];
		const uint32_t place = index_find(&order, &member->id);
		const bool stays = place != MAP_NONE && is_held[place];
		suspects[i] = member->pack && !stays ? '1' : '0';
	}
	return suspects;
}

const index_list *bisect_requirements(struct arena *arena, const struct catalog *catalog,
                                      const struct state *saved, const char *suspects)
{
	struct state_index index = index_state(arena, catalog, saved);
	const struct state linked = state_relink(&index, true);
	index_list *required = NEW_ARRAY(arena, index_list, linked.members.count);
	for (size_t i = 0; i < linked.members.count; i++) {
		const struct member *member = &linked.members.at[i];
		LIST_EACH (need, &member->needs)
			if (need->kind == RULE_REQUIRES && suspects[i] == '1' &&
			    suspects[need->member] == '1' &&
			    (!member->pack || need_rule(member, need)))
				LIST_ADD(arena, &required[i], need->member);
	}
	return required;
}

struct state bisect_state(struct arena *arena, const struct state *saved, const char *suspects,
                          const char *set)
{
	bool *kept = NEW_ARRAY(arena, bool, saved->members.count);
	for (size_t i = 0; i < saved->members.count; i++)
		kept[i] = suspects[i] == '0' || set[i] == '1';
	const struct state part = state_keep(arena, saved, kept);
	struct state step = state_copy(arena, &part, 0);
	/* A dependency may be tried without its users, and every member needs a reason. */
	state_want_unreached(arena, &step);
	return step;
}
