#include "daemon/order/resolve/situation.h"

#include "daemon/order/resolve/wording.h"

const char *only_held_text(struct arena *arena, const struct state *order, uint32_t member)
{
	const struct trail *trails = state_trails(arena, order, MAP_NONE);
	struct buffer *out = arena_buffer(arena);
	buffer_printf(out, "%s is only held, and not in the saved order",
	              order->members.at[member].id.text);
	trail_write(arena, out, "\n  ", order, trails, member);
	return buffer_text(out);
}

bool situation_find(const struct situation *now, const char *text, uint32_t *place,
                    struct report *report)
{
	struct arena *arena = report->arena;
	struct spec spec;
	if (!spec_read(now->catalog, text, &spec, report))
		return false;
	const struct roster saved = roster_of(arena, now->catalog, now->saved);
	*place = roster_meant(&saved, &spec);
	if (*place != MAP_NONE)
		return true;
	const struct roster order = roster_of(arena, now->catalog, now->order);
	const uint32_t held = roster_meant(&order, &spec);
	const struct reading reading = term_read(now->catalog, spec.terms);
	if (held == MAP_NONE && !reading.packs.count)
		return report_fail(report, PACK_ERROR_REFUSED, "%s\n  try: packctl order",
		                   catalog_unknown(arena, now->catalog, reading.name));
	return report_fail(report, PACK_ERROR_REFUSED, "%s\n  try: packctl load %s",
	                   held == MAP_NONE ? arena_printf(arena, "%s is not loaded", text)
	                                    : only_held_text(arena, now->order, held),
	                   shell_word(arena, text));
}

static bool still_meets(struct roster *roster, const struct rule *rule, uint32_t had)
{
	const index_list matches = roster_matches(roster, &rule->spec);
	const size_t at = indexes_below(&matches, had);
	return at < matches.count && matches.at[at] == had;
}

/* The latest pack before `member` that satisfies its rule; else `had`; else any; else MAP_NONE. */
static uint32_t meet(struct roster *roster, uint32_t member, const struct rule *rule, uint32_t had)
{
	const index_list matches = roster_matches(roster, &rule->spec);
	const size_t earlier = indexes_below(&matches, member);
	if (earlier)
		return matches.at[earlier - 1];
	if (had != MAP_NONE || !matches.count || matches.at[matches.count - 1] == member)
		return had;
	return matches.at[matches.count - 1];
}

static need_list relink_member(struct roster *roster, uint32_t index, bool after_move)
{
	const struct member *member = &roster->state->members.at[index];
	need_list needs = { 0 };
	struct map required = { 0 };
	LIST_EACH (need, &member->needs) {
		if (need->kind == RULE_REQUIRES)
			*map_slot(roster->arena, &required, need->spec, hash_text(need->spec)) =
				(uint32_t)needs.count;
		LIST_ADD(roster->arena, &needs, *need);
	}
	LIST_EACH (rule, &member->pack->rules) {
		if (rule->kind != RULE_REQUIRES)
			break;
		const uint32_t at = map_get(&required, rule->spec.text, hash_text(rule->spec.text));
		struct need *had = at < needs.count ? &needs.at[at] : NULL;
		if (had && !roster->state->members.at[had->member].pack)
			continue;
		if (had && still_meets(roster, rule, had->member)) {
			if (after_move && had->member > index)
				had->member = meet(roster, index, rule, had->member);
			continue;
		}
		const uint32_t met = meet(roster, index, rule, MAP_NONE);
		if (met == MAP_NONE)
			continue;
		*map_slot(roster->arena, &required, rule->spec.text, hash_text(rule->spec.text)) =
			(uint32_t)needs.count;
		LIST_ADD(roster->arena, &needs, (struct need){ rule->kind, rule->spec.text, met });
	}
	return needs;
}

struct state state_relink(struct roster *roster, bool after_move)
{
	const size_t count = roster->state->members.count;
	struct member *members =
		arena_copy(roster->arena, roster->state->members.at, count, sizeof *members);
	for (uint32_t i = 0; i < count; i++) {
		if (members[i].pack)
			members[i].needs = relink_member(roster, i, after_move);
		else
			members[i].needs.at =
				arena_copy(roster->arena, members[i].needs.at,
			                   members[i].needs.count, sizeof(struct need));
		members[i].needs.room = members[i].needs.count;
	}
	return (struct state){ { members, count, count } };
}
