/* The state that a lock gives. It leaves nothing to choose but what keeps each dependency. */
#include "daemon/order/request.h"

#include "daemon/order/state/wants.h"

/* What the rules of one locked pack keep. */
struct keeper {
	uint32_t *firsts; /* by rule: a member, MAP_NONE, or NO_NEED if the rule can keep none */
	need_list further;
	bool reached;
};

#define NO_NEED (MAP_NONE - 1)

struct locking {
	struct arena *arena;
	struct state_index old, index;
	struct keeper *keepers;
	index_list reached;
};

/* Release 0.1 separated specs only at commas, so that its locks took "a; b" for a choice. */
static bool was_read_as_choice(struct arena *arena, const struct pack *pack, enum rule_kind kind)
{
	const struct info_value *value = info_find(&pack->info, rule_key(kind));
	for (size_t i = 0; value && i < value->count; i++)
		if (specs_split(arena, value->items[i]).count >
		    items_split(arena, value->items[i]).count)
			return true;
	return false;
}

static bool check_rule(struct locking *locking, const struct list_file *lock, uint32_t owner,
                       const struct rule *rule, struct report *report)
{
	struct arena *arena = locking->arena;
	const struct member *members = locking->index.state->members.at;
	const uint32_t offender = rule_offender(&locking->index, owner, rule);
	if (offender == MAP_NONE)
		return true;
	const uint32_t earlier = owner < offender ? owner : offender,
		       later = owner + offender - earlier;
	const char *cause = arena_printf(arena, "%s lacks %s", lock->name, rule->spec.text);
	if (conflict_with_game(locking->index.catalog, rule))
		cause = arena_printf(arena, "%s:%u: the game provides what %s conflicts with",
		                     lock->name, lock->lines.at[owner].line,
		                     members[owner].id.text);
	else if (offender != owner)
		cause = arena_printf(arena, "%s:%u: %s %s %s", lock->name,
		                     lock->lines.at[later].line, members[later].id.text,
		                     rule->kind == RULE_CONFLICTS ? "cannot be loaded with"
		                                                  : "has to come before",
		                     members[earlier].id.text);
	const char *message =
		arena_printf(arena, "%s\n  %s\n  try: make the lock again with packctl lock", cause,
	                     rule_text(arena, members[owner].pack, rule));
	if (!was_read_as_choice(arena, members[owner].pack, rule->kind))
		return report_fail(report, PACK_ERROR_REFUSED, "%s", message);
	report_notice(report, "%s", message);
	return true;
}

static void keep(struct locking *locking, uint32_t owner, size_t number, uint32_t kept)
{
	struct keeper *keeper = &locking->keepers[owner];
	const struct rule *rule = &locking->index.state->members.at[owner].pack->rules.at[number];
	if (keeper->firsts[number] == MAP_NONE)
		keeper->firsts[number] = kept;
	else
		LIST_ADD(locking->arena, &keeper->further,
		         (struct need){ rule->kind, rule->spec.text, kept });
}

/* A rule keeps what it kept before. Else a requirement keeps the nearest pack before its own, and a
 * new pack's recommendation the first. */
static void link_rules(struct locking *locking, uint32_t owner)
{
	const struct member *members = locking->index.state->members.at;
	const struct pack *pack = members[owner].pack;
	uint32_t *firsts = locking->keepers[owner].firsts =
		NEW_ARRAY(locking->arena, uint32_t, pack->rules.count);
	struct map rules = { 0 };
	for (uint32_t i = 0; i < pack->rules.count; i++) {
		const struct rule *rule = &pack->rules.at[i];
		const bool is_need = rule->kind == RULE_REQUIRES ||
		                     (rule->kind <= RULE_EXTRAS &&
		                      !spec_allows(locking->index.catalog, &rule->spec, pack));
		firsts[i] = is_need && !map_has(&rules, rule->spec.text) ? MAP_NONE : NO_NEED;
		if (firsts[i] == MAP_NONE)
			*map_at(locking->arena, &rules, rule->spec.text) = i;
	}
	LIST_EACH (need, &members[owner].needs) {
		const uint32_t rule = map_find(&rules, need->spec);
		const uint32_t kept = index_find(&locking->index,
		                                 &locking->old.state->members.at[need->member].id);
		if (rule != MAP_NONE && kept != MAP_NONE &&
		    (pack->rules.at[rule].kind != RULE_REQUIRES || kept < owner) &&
		    spec_allows(locking->index.catalog, &pack->rules.at[rule].spec,
		                members[kept].pack))
			keep(locking, owner, rule, kept);
	}
	const bool is_new = index_find_pack(&locking->old, pack) == MAP_NONE;
	for (size_t i = 0; i < pack->rules.count; i++) {
		const struct rule *rule = &pack->rules.at[i];
		if (firsts[i] != MAP_NONE)
			continue;
		const index_list matches = index_matches(&locking->index, &rule->spec);
		if (rule->kind == RULE_REQUIRES)
			firsts[i] = index_nearest(&locking->index, &rule->spec, owner);
		else if (matches.count && rule->kind == RULE_RECOMMENDS && is_new)
			firsts[i] = matches.at[0];
	}
}

/* Marks a member, and all that it keeps. */
static void reach(struct locking *locking, uint32_t member)
{
	index_list pending = { 0 };
	LIST_ADD(locking->arena, &pending, member);
	while (pending.count) {
		member = pending.at[--pending.count];
		if (member >= NO_NEED || locking->keepers[member].reached)
			continue;
		struct keeper *keeper = &locking->keepers[member];
		keeper->reached = true;
		LIST_ADD(locking->arena, &locking->reached, member);
		for (size_t i = 0; i < locking->index.state->members.at[member].pack->rules.count;
		     i++)
			LIST_ADD(locking->arena, &pending, keeper->firsts[i]);
		LIST_EACH (need, &keeper->further)
			LIST_ADD(locking->arena, &pending, need->member);
	}
}

/* A dependency that no wanted pack leads to is kept by the first rule that it satisfies, of a pack
 * that one does lead to. */
static void adopt_the_rest(struct locking *locking)
{
	const struct state *state = locking->index.state;
	struct map offered = { 0 }; /* by spec: how many of its matches have been looked at */
	for (size_t i = 0;
	     i < locking->reached.count && locking->reached.count < state->members.count; i++) {
		const uint32_t owner = locking->reached.at[i];
		const struct pack *pack = state->members.at[owner].pack;
		for (size_t j = 0; j < pack->rules.count; j++) {
			const struct rule *rule = &pack->rules.at[j];
			if (locking->keepers[owner].firsts[j] == NO_NEED)
				continue;
			const index_list matches = index_matches(&locking->index, &rule->spec);
			const size_t end = rule->kind == RULE_REQUIRES
			                           ? indexes_below(&matches, owner)
			                           : matches.count;
			map_add(locking->arena, &offered, rule->spec.text);
			for (uint32_t *next = map_at(locking->arena, &offered, rule->spec.text);
			     *next < end; ++*next) {
				if (!locking->keepers[matches.at[*next]].reached)
					keep(locking, owner, j, matches.at[*next]);
				reach(locking, matches.at[*next]);
			}
		}
	}
}

static void give_needs(const struct locking *locking, const struct keeper *keeper,
                       struct member *member)
{
	member->needs = (need_list){ 0 };
	for (size_t i = 0; i < member->pack->rules.count; i++) {
		const struct rule *rule = &member->pack->rules.at[i];
		if (keeper->firsts[i] < NO_NEED)
			LIST_ADD(locking->arena, &member->needs,
			         (struct need){ rule->kind, rule->spec.text, keeper->firsts[i] });
	}
	LIST_EACH (need, &keeper->further)
		LIST_ADD(locking->arena, &member->needs, *need);
	if (!keeper->reached)
		member->wants = wants_of_id(locking->arena, &member->id);
}

/* It has the needs that it had, as yet. Its wants stay too, if the line is what they come to. */
static struct member locked_member(const struct locking *locking, const struct list_line *line,
                                   const struct pack *pack)
{
	const uint32_t old = index_find(&locking->old, &pack->id);
	struct member member =
		old == MAP_NONE ? (struct member){ 0 } : locking->old.state->members.at[old];
	member_set_pack(&member, pack);
	struct want want = line->want;
	want.spec = pack->id.text;
	member.wants = wants_met(locking->arena, locking->old.catalog, &member.wants, pack);
	const struct want old_line = wants_line(locking->arena, &member.wants, &pack->id);
	if (line->dependency || !want_same(&old_line, &want))
		member.wants = (want_list){ 0 };
	if (!line->dependency && !member.wants.count)
		wants_add(locking->arena, &member.wants, want);
	return member;
}

bool resolve_lock(const struct situation *now, const struct list_file *lock,
                  const pack_array *pinned, struct state *result, struct report *report)
{
	struct arena *arena = report->arena;
	const struct catalog *catalog = now->catalog;
	const uint32_t count = (uint32_t)lock->lines.count;
	struct locking locking = { .arena = arena,
		                   .old = index_state(arena, catalog, now->saved),
		                   .keepers = NEW_ARRAY(arena, struct keeper, count) };
	const struct state locked = { { NEW_ARRAY(arena, struct member, count), count, count } };
	for (uint32_t i = 0; i < count; i++)
		locked.members.at[i] = locked_member(&locking, &lock->lines.at[i], pinned->at[i]);
	locking.index = index_state(arena, catalog, &locked);
	for (uint32_t i = 0; i < count; i++) {
		LIST_EACH (rule, &pinned->at[i]->rules)
			if (!check_rule(&locking, lock, i, rule, report))
				return false;
		link_rules(&locking, i);
	}
	for (uint32_t i = 0; i < count; i++)
		if (locked.members.at[i].wants.count)
			reach(&locking, i);
	adopt_the_rest(&locking);
	struct tally warnings = { report, MORE_WARNINGS, 0 };
	for (uint32_t i = 0; i < count; i++) {
		give_needs(&locking, &locking.keepers[i], &locked.members.at[i]);
		if (index_find_pack(&locking.old, pinned->at[i]) == MAP_NONE)
			explain_warnings(catalog, pinned->at[i], &warnings);
	}
	tally_finish(&warnings);
	*result = locked;
	return true;
}
