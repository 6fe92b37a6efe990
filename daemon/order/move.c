#include "daemon/order/request.h"

#include "daemon/order/state/wants.h"

struct move {
	const struct move_request *request;
	struct report *report;
	struct state_index before, after;
	uint32_t from, to;
};

/* `owner` and `other` are places in the new order; one of them is the moved pack's. */
static bool refuse(const struct move *move, uint32_t owner, uint32_t other, const char *rule,
                   const char *advice)
{
	static const char *const words[] = { [MOVE_BEFORE] = "before ",
		                             [MOVE_AFTER] = "after ",
		                             [MOVE_FIRST] = "to the start",
		                             [MOVE_LAST] = "to the end" };
	struct arena *arena = move->report->arena;
	const struct member *members = move->after.state->members.at;
	const char *id = members[move->to].id.text;
	const char *obstacle = members[owner == move->to ? other : owner].id.text;
	const char *side = move->to < move->from ? "after" : "before";
	return report_fail(move->report, PACK_ERROR_REFUSED,
	                   "cannot move %s %s%s: it has to come %s %s\n  %s\n"
	                   "  try: packctl move %s --%s %s, or move %s out of the way%s",
	                   id, words[move->request->to],
	                   move->request->other ? move->request->other : "", side, obstacle, rule,
	                   shell_word(arena, id), side, shell_word(arena, obstacle), obstacle,
	                   advice);
}

/* Only what the move would break counts, not what an edit has broken already. */
static bool check_member(struct move *move, uint32_t old_place, uint32_t place)
{
	struct arena *arena = move->report->arena;
	const struct member *member = &move->after.state->members.at[place];
	const struct member *old = &move->before.state->members.at[old_place];
	if (member->pack) {
		LIST_EACH (rule, &member->pack->rules) {
			const uint32_t offender =
				rule->kind == RULE_CONFLICTS
					? MAP_NONE
					: rule_offender(&move->after, place, rule);
			if (offender != MAP_NONE &&
			    rule_offender(&move->before, old_place, rule) == MAP_NONE)
				return refuse(move, place, offender,
				              rule_text(arena, member->pack, rule),
				              advise_patch(arena, move->after.catalog, member->pack,
				                           rule, false));
		}
	}
	/* A missing pack keeps its dependencies, and has to be able to come back. */
	for (size_t i = 0; i < member->needs.count; i++) {
		const struct need *need = &member->needs.at[i];
		if (need->kind == RULE_REQUIRES && need->member > place &&
		    old->needs.at[i].member < old_place &&
		    (!member->pack || !move->after.state->members.at[need->member].pack))
			return refuse(move, place, need->member, need_text(arena, member, need),
			              "");
	}
	return true;
}

static bool find_destination(const struct situation *now, struct move *move)
{
	const struct move_request *request = move->request;
	if (request->to == MOVE_FIRST || request->to == MOVE_LAST) {
		move->to = request->to == MOVE_FIRST ? 0 : (uint32_t)now->saved->members.count - 1;
		return true;
	}
	uint32_t other;
	if (!find_saved(now, request->other, &other, move->report))
		return false;
	if (other == move->from)
		return report_fail(
			move->report, PACK_ERROR_REFUSED,
			"cannot move %s next to itself\n  try: name another pack of packctl order",
			request->id);
	move->to = other - (other > move->from) + (request->to == MOVE_AFTER);
	return true;
}

bool resolve_move(const struct situation *now, const struct move_request *request,
                  struct state *result, struct report *report)
{
	struct arena *arena = report->arena;
	struct move move = { .request = request, .report = report };
	if (!find_saved(now, request->id, &move.from, report) || !find_destination(now, &move))
		return false;
	*result = *now->saved;
	if (move.to == move.from)
		return true;
	const size_t count = now->saved->members.count;
	const index_list picks = { NEW_ARRAY(arena, uint32_t, count), count, count };
	for (uint32_t i = 0, next = 0; i < count; i++) {
		next += next == move.from;
		picks.at[i] = i == move.to ? move.from : next++;
	}
	const struct state moved = state_pick(arena, now->saved, &picks);
	move.before = index_state(arena, now->catalog, now->saved);
	move.after = index_state(arena, now->catalog, &moved);
	/* In the order that the pack passes them, so that the place suggested is a possible one. */
	for (uint32_t i = 0; i < count; i++) {
		const uint32_t place = move.to > move.from ? i : (uint32_t)count - 1 - i;
		if (!check_member(&move, picks.at[place], place))
			return false;
	}
	*result = state_relink(&move.after, true);
	result->members.at[move.to].moves++;
	/* A move unloads nothing, though another pack may now do a dependency's job. */
	state_want_unreached(arena, result);
	return true;
}
