#include "daemon/order/request.h"

#include "daemon/order/state/wants.h"

struct unload {
	const struct situation *now;
	const struct unload_request *request;
	struct report *report;
	struct arena *arena;
	struct state_index saved, order;
	bool *named;
	bool disables; /* the named packs, instead of unloading them */
	/* If a load has just added packs, which move before others do. */
	const struct state_index *before_load;

	struct draft draft;
	user_list *users;
	bool *gone;           /* named, or left without something that it requires */
	struct trail *losses; /* for the latter: what it lost */
	index_list leaving;   /* those that are gone, in the order of their going */
};

/* What is not loaded is no error, unless it is held. */
static bool name_members(struct unload *unload, const char *text, struct tally *absent)
{
	struct arena *arena = unload->arena;
	const struct catalog *catalog = unload->now->catalog;
	const struct state *order = unload->now->order;
	index_list places = { 0 };
	struct spec spec;
	if (!find_members(&unload->saved, text, &spec, &places, unload->report))
		return false;
	LIST_EACH (place, &places)
		unload->named[*place] = true;
	if (places.count)
		return true;
	if (!spec.count) {
		report_notice(unload->report, "no pack in the saved order matches %s", text);
		return true;
	}
	const uint32_t held = index_meant(&unload->order, &spec);
	if (held != MAP_NONE)
		return report_fail(unload->report, PACK_ERROR_REFUSED, "%s\n  try: %s",
		                   only_held_text(arena, order, held),
		                   unload_remedy(arena, order, &order->members.at[held]));
	const struct match match = term_match(catalog, spec.terms);
	tally_notice(absent, "%s is not loaded%s%s", text, match.packs.count ? "" : ": ",
	             match.packs.count ? "" : catalog_unknown(arena, catalog, match.name));
	return true;
}

/* Another loaded pack for a need whose own is going: the latest before its user, or if allowed the
 * first after it. */
static uint32_t find_substitute(struct unload *unload, const struct user *user, bool may_be_later)
{
	struct spec spec;
	if (spec_parse(unload->arena, user->need->spec, &spec))
		return MAP_NONE;
	const index_list matches = index_matches(&unload->saved, &spec);
	const size_t earlier = indexes_below(&matches, user->member);
	for (size_t i = earlier; i-- > 0;)
		if (!unload->gone[matches.at[i]])
			return matches.at[i];
	for (size_t i = earlier; may_be_later && i < matches.count; i++)
		if (!unload->gone[matches.at[i]] && matches.at[i] != user->member)
			return matches.at[i];
	return MAP_NONE;
}

/* Not if an edit has taken the rule away, or the pack is disabled. */
static bool is_binding(const struct member *member, const struct need *need)
{
	return member->pack ? need_rule(member, need) != NULL : !member->disabled;
}

static void cut_users(struct unload *unload, uint32_t lost, bool may_reorder)
{
	const user_list users = unload->users[lost];
	LIST_EACH (user, &users) {
		const bool is_hard = user->need->kind == RULE_REQUIRES;
		/* A disabled pack stays, so only an enabled one's requirement has to look
		 * elsewhere. */
		if (unload->gone[user->member] ||
		    (unload->disables &&
		     (!is_hard || unload->draft.state.members.at[user->member].disabled)))
			continue;
		const uint32_t substitute = find_substitute(unload, user, may_reorder || !is_hard);
		if (substitute != MAP_NONE) {
			user->need->member = substitute;
			LIST_ADD(unload->arena, &unload->users[substitute], *user);
			if (is_hard && substitute > user->member)
				unload->draft.placings[user->member].was = MAP_NONE;
		} else if (is_hard &&
		           is_binding(&unload->draft.state.members.at[user->member], user->need)) {
			unload->gone[user->member] = true;
			unload->losses[user->member] = (struct trail){ lost, user->need };
			LIST_ADD(unload->arena, &unload->leaving, user->member);
		}
	}
}

static void cascade(struct unload *unload, bool may_reorder)
{
	const size_t count = unload->now->saved->members.count;
	const struct state linked = state_relink(&unload->saved, false);
	/* A load leaves alone a requirement that an edit has added and that only a later pack
	 * meets. */
	for (size_t i = 0; unload->before_load && i < count; i++) {
		need_list *needs = &linked.members.at[i].needs;
		size_t kept = unload->now->saved->members.at[i].needs.count;
		for (size_t j = kept; j < needs->count; j++)
			if (needs->at[j].member < i)
				needs->at[kept++] = needs->at[j];
		needs->count = kept;
	}
	unload->draft = draft_of(unload->arena, &linked, 0);
	unload->users = state_users(unload->arena, &linked);
	unload->gone = arena_copy(unload->arena, unload->named, count, sizeof(bool));
	unload->losses = NEW_ARRAY(unload->arena, struct trail, count);
	unload->leaving = (index_list){ 0 };
	for (uint32_t i = 0; i < count; i++)
		if (unload->named[i])
			LIST_ADD(unload->arena, &unload->leaving, i);
	for (size_t i = 0; i < unload->leaving.count; i++)
		cut_users(unload, unload->leaving.at[i], may_reorder);
}

static bool refuse_required(const struct unload *unload, const index_list *blockers)
{
	struct arena *arena = unload->arena;
	const struct state *state = &unload->draft.state;
	/* The first to fall requires a named pack, or one that nothing else keeps. */
	const uint32_t blocker = blockers->at[0];
	index_list fall = { 0 };
	uint32_t named = blocker;
	for (; !unload->named[named]; named = unload->losses[named].from)
		LIST_ADD(arena, &fall, named);
	text_list ids = { 0 };
	LIST_EACH (index, blockers)
		LIST_ADD(arena, &ids, state->members.at[*index].id.text);
	const char *id = state->members.at[named].id.text;
	const char *verb = unload->disables ? "disable" : "unload";
	struct buffer *out = arena_buffer(arena);
	buffer_printf(out, "cannot %s %s: %s requires it", verb, id,
	              state->members.at[blocker].id.text);
	trail_write(arena, out, "\n  ", state, state_trails(arena, state, named), blocker);
	for (size_t i = 0; i < fall.count; i = next_shown(out, "\n  ", i, fall.count))
		buffer_printf(out, "\n  %s",
		              need_text(arena, &state->members.at[fall.at[i]],
		                        unload->losses[fall.at[i]].need));
	buffer_printf(out, "\n  try: packctl %s --cascade %s, which also %ss %s", verb,
	              shell_word(arena, id), verb, texts_join(arena, &ids, ", ", MOST_NAMED));
	return report_fail(unload->report, PACK_ERROR_REFUSED, "%s", buffer_text(out));
}

/* A pack that would leave anyway, as a dependency of those that are `leaving`, is not in the way.
 */
static bool check_required(const struct unload *unload, const bool *leaving)
{
	const bool *reached = state_reach(unload->arena, &unload->draft.state, leaving);
	index_list blockers = { 0 };
	LIST_EACH (index, &unload->leaving)
		if (reached[*index] && !unload->named[*index])
			LIST_ADD(unload->arena, &blockers, *index);
	return !blockers.count || refuse_required(unload, &blockers);
}

/* So that asking for the pack again does not bring back what was taken from it. */
static void decline_lost(const struct unload *unload, struct member *member)
{
	struct want choices = { 0 };
	LIST_EACH (need, &member->needs) {
		struct spec spec;
		if (!unload->gone[need->member] || need->kind == RULE_REQUIRES)
			continue;
		const char *id = unload->draft.state.members.at[need->member].id.text;
		const struct name name = name_of(unload->arena, id);
		const bool is_alias =
			!spec_parse(unload->arena, need->spec, &spec) && spec.count == 1 &&
			!name_same(term_match(unload->now->catalog, spec.terms).name, &name);
		LIST_ADD(unload->arena, &choices.without, is_alias ? spec.terms->word.text : id);
	}
	if (choices.without.count)
		member->wants = wants_merge(unload->arena, &member->wants, &choices);
}

static void keep_remaining(struct unload *unload)
{
	const struct state *state = &unload->draft.state;
	for (size_t i = 0; unload->request->keep_deps && i < unload->leaving.count; i++) {
		LIST_EACH (need, &state->members.at[unload->leaving.at[i]].needs) {
			struct member *needed = &state->members.at[need->member];
			if (!needed->wants.count)
				needed->wants = wants_of_id(unload->arena, &needed->id);
		}
	}
	const bool *reached = state_reach(unload->arena, state, unload->gone);
	for (size_t i = 0; i < state->members.count; i++) {
		unload->draft.placings[i].absent = !reached[i];
		unload->draft.placings[i].stays =
			!unload->before_load ||
			index_find(unload->before_load, &state->members.at[i].id) != MAP_NONE;
		if (reached[i] && state->members.at[i].wants.count)
			decline_lost(unload, &state->members.at[i]);
	}
}

static void tell_still_held(const struct unload *unload)
{
	struct tally tally = { unload->report, "packs stay loaded while they are held", 0 };
	const struct state *order = unload->now->order;
	LIST_EACH (index, &unload->leaving) {
		const struct name *id = &unload->now->saved->members.at[*index].id;
		const uint32_t place = index_find(&unload->order, id);
		if (place != MAP_NONE && order->members.at[place].holds.count)
			tally_notice(&tally, "%s stays loaded while %s holds it", id->text,
			             order->members.at[place].holds.at[0].holder);
	}
	tally_finish(&tally);
}

/* Fails only without --cascade. */
static bool remove_named(struct unload *unload, struct state *result)
{
	const struct situation *now = unload->now;
	*result = *now->saved;
	if (!memchr(unload->named, true, now->saved->members.count))
		return true;
	/* A later pack may stand in for a required one, unless no order would then keep the rules.
	 * Without such, every need still points backwards, and there is no cycle. */
	cycle_list cycles;
	for (bool may_reorder = true;; may_reorder = false) {
		cascade(unload, may_reorder);
		if (!unload->request->cascade && !check_required(unload, unload->named))
			return false;
		keep_remaining(unload);
		if (arrange(unload->arena, now->catalog, &unload->draft, result, &cycles) ||
		    !may_reorder)
			break;
	}
	tell_still_held(unload);
	return true;
}

static struct unload unload_start(const struct situation *now, struct report *report)
{
	struct arena *arena = report->arena;
	return (struct unload){ .now = now,
		                .report = report,
		                .arena = arena,
		                .saved = index_state(arena, now->catalog, now->saved),
		                .order = index_state(arena, now->catalog, now->order),
		                .named = NEW_ARRAY(arena, bool, now->saved->members.count) };
}

bool resolve_unload(const struct situation *now, const struct unload_request *request,
                    struct state *result, struct report *report)
{
	if (request->all == (request->ids.count > 0))
		return report_fail(
			report, PACK_ERROR_USAGE,
			"name the packs to unload, or give --all alone\n  try: packctl order");
	struct unload unload = unload_start(now, report);
	unload.request = request;
	memset(unload.named, request->all, now->saved->members.count);
	struct tally absent = { report, "packs are not loaded", 0 };
	LIST_EACH (text, &request->ids)
		if (!name_members(&unload, *text, &absent))
			return false;
	tally_finish(&absent);
	return remove_named(&unload, result);
}

struct state state_evict(const struct situation *now, const struct state *loaded, bool *rivals,
                         struct report *report)
{
	const struct state_index before = index_state(report->arena, now->catalog, now->saved);
	const struct situation after = { now->catalog, loaded, now->order, now->holds };
	struct unload unload = unload_start(&after, report);
	unload.request = &(struct unload_request){ .cascade = true };
	unload.before_load = &before;
	unload.named = rivals;
	struct state result;
	remove_named(&unload, &result);
	return result;
}

/* Whoever turns a pack off may expect what it has brought to go with it. */
static void tell_left_over(const struct unload *unload, const struct state *result)
{
	struct arena *arena = unload->arena;
	const bool *was_needed = state_reach_enabled(arena, unload->now->saved);
	const bool *is_needed = state_reach_enabled(arena, result);
	text_list ids = { 0 }, words = { 0 };
	for (size_t i = 0; i < result->members.count; i++)
		if (was_needed[i] && !is_needed[i] && !result->members.at[i].disabled)
			LIST_ADD(arena, &ids, result->members.at[i].id.text);
	LIST_EACH (id, &ids)
		LIST_ADD(arena, &words, shell_word(arena, *id));
	if (ids.count)
		report_notice(unload->report,
		              "still loaded, though only disabled packs need %s: %s\n  try: "
		              "packctl disable %s",
		              ids.count > 1 ? "them" : "it",
		              texts_join(arena, &ids, ", ", MOST_NAMED),
		              texts_join(arena, &words, " ", SIZE_MAX));
}

/* Nothing moves, so only an earlier pack can stand in for a required one. */
bool resolve_disable(const struct situation *now, const struct toggle_request *request,
                     struct state *result, struct report *report)
{
	struct unload unload = unload_start(now, report);
	unload.disables = true;
	index_list places = { 0 };
	if (!find_all_saved(now, &request->ids, &places, report))
		return false;
	LIST_EACH (place, &places)
		unload.named[*place] = !now->saved->members.at[*place].disabled;
	*result = *now->saved;
	cascade(&unload, false);
	if (!unload.leaving.count)
		return true;
	if (!request->cascade && !check_required(&unload, NULL))
		return false;
	*result = unload.draft.state;
	LIST_EACH (place, &unload.leaving) {
		result->members.at[*place].disabled = true;
		result->members.at[*place].pack = NULL;
	}
	state_want_unreached(unload.arena, result);
	tell_still_held(&unload);
	tell_left_over(&unload, result);
	return true;
}
