#include "daemon/order/state/state.h"

bool want_same(const struct want *a, const struct want *b)
{
	return strcmp(a->spec, b->spec) == 0 && a->no_recommends == b->no_recommends &&
	       texts_same(&a->with, &b->with) && texts_same(&a->without, &b->without);
}

bool want_has_choices(const struct want *want)
{
	return want->with.count || want->without.count || want->no_recommends;
}

static bool need_same(const struct need *a, const struct need *b)
{
	return a->kind == b->kind && a->member == b->member && strcmp(a->spec, b->spec) == 0;
}

bool hold_same(const struct hold *a, const struct hold *b)
{
	return a->last == b->last && strcmp(a->holder, b->holder) == 0 &&
	       same_text(a->source, b->source) && want_same(&a->want, &b->want);
}

static bool member_same(const struct member *a, const struct member *b)
{
	bool same = a->wants.count == b->wants.count && a->needs.count == b->needs.count &&
	            a->holds.count == b->holds.count && a->held == b->held &&
	            a->disabled == b->disabled && strcmp(a->id.text, b->id.text) == 0 &&
	            strcmp(a->version, b->version) == 0 && strcmp(a->source, b->source) == 0;
	for (size_t i = 0; same && i < a->wants.count; i++)
		same = want_same(&a->wants.at[i], &b->wants.at[i]);
	for (size_t i = 0; same && i < a->needs.count; i++)
		same = need_same(&a->needs.at[i], &b->needs.at[i]);
	for (size_t i = 0; same && i < a->holds.count; i++)
		same = hold_same(&a->holds.at[i], &b->holds.at[i]);
	return same;
}

bool state_same(const struct state *a, const struct state *b)
{
	bool same = a->members.count == b->members.count;
	for (size_t i = 0; same && i < a->members.count; i++)
		same = member_same(&a->members.at[i], &b->members.at[i]);
	return same;
}

const char *member_version(const struct member *member)
{
	return member->pack ? member->pack->version_text : member->version;
}

bool is_at_source(const struct member *member)
{
	return member->pack && strcmp(member->pack->site.path, member->source) == 0;
}

const struct pack *member_source_copy(const struct catalog *catalog, const struct member *member)
{
	const struct pack_run copies = catalog_copies(catalog, &member->id);
	for (size_t i = 0; i < copies.count; i++)
		if (!copies.at[i]->invalid && strcmp(copies.at[i]->site.path, member->source) == 0)
			return copies.at[i];
	return NULL;
}

void member_set_pack(struct member *member, const struct pack *pack)
{
	member->id = pack->id;
	member->version = pack->version_text;
	member->source = pack->site.path;
	member->pack = pack;
	member->disabled = false;
}

const struct rule *need_rule(const struct member *member, const struct need *need)
{
	if (member->pack)
		LIST_EACH (rule, &member->pack->rules)
			if (rule->kind == need->kind && strcmp(rule->spec.text, need->spec) == 0)
				return rule;
	return NULL;
}

struct state state_copy(struct arena *arena, const struct state *state, size_t more)
{
	const size_t count = state->members.count;
	struct member *members =
		more ? NEW_ARRAY(arena, struct member, count + more)
		     : arena_copy(arena, state->members.at, count, sizeof *members);
	for (size_t i = 0; more && i < count; i++)
		members[i] = state->members.at[i];
	return (struct state){ { members, count, count + more } };
}

static need_list renumber(struct arena *arena, const need_list *needs, const uint32_t *places)
{
	size_t same = 0;
	while (same < needs->count && places[needs->at[same].member] == needs->at[same].member)
		same++;
	if (same == needs->count)
		return (need_list){ needs->at, same, same };
	need_list kept = { NEW_ARRAY(arena, struct need, needs->count), 0, needs->count };
	LIST_EACH (need, needs)
		if (places[need->member] != MAP_NONE)
			kept.at[kept.count++] =
				(struct need){ need->kind, need->spec, places[need->member] };
	return kept;
}

struct state state_pick(struct arena *arena, const struct state *state, const index_list *picks)
{
	uint32_t *places = NEW_ARRAY(arena, uint32_t, state->members.count);
	memset(places, 0xff, state->members.count * sizeof *places);
	bool unchanged = picks->count == state->members.count;
	for (uint32_t i = 0; i < picks->count; i++) {
		places[picks->at[i]] = i;
		unchanged &= picks->at[i] == i;
	}
	if (unchanged)
		return *state;
	struct member *members = NEW_ARRAY(arena, struct member, picks->count);
	for (size_t i = 0; i < picks->count; i++) {
		members[i] = state->members.at[picks->at[i]];
		members[i].needs = renumber(arena, &members[i].needs, places);
	}
	return (struct state){ { members, picks->count, picks->count } };
}

struct state state_keep(struct arena *arena, const struct state *state, const bool *kept)
{
	index_list picks = { 0 };
	for (uint32_t i = 0; i < state->members.count; i++)
		if (kept[i])
			LIST_ADD(arena, &picks, i);
	return state_pick(arena, state, &picks);
}

/* Breadth first, so that each trail is a shortest one. `trails` may be NULL. */
static bool *follow_needs(struct arena *arena, const struct state *state, const bool *gone,
                          uint32_t avoided, struct trail *trails)
{
	const size_t count = state->members.count;
	bool *reached = NEW_ARRAY(arena, bool, count);
	index_list queue = { NEW_ARRAY(arena, uint32_t, count), 0, count };
	for (uint32_t i = 0; i < count; i++) {
		const struct member *member = &state->members.at[i];
		reached[i] = (member->wants.count || member->holds.count) && !(gone && gone[i]);
		if (reached[i])
			queue.at[queue.count++] = i;
	}
	LIST_EACH (from, &queue) {
		LIST_EACH (need, &state->members.at[*from].needs) {
			if (*from == avoided || reached[need->member] ||
			    (gone && gone[need->member]))
				continue;
			reached[need->member] = true;
			queue.at[queue.count++] = need->member;
			if (trails)
				trails[need->member] = (struct trail){ *from, need };
		}
	}
	return reached;
}

bool *state_reach(struct arena *arena, const struct state *state, const bool *gone)
{
	return follow_needs(arena, state, gone, MAP_NONE, NULL);
}

struct trail *state_trails(struct arena *arena, const struct state *state, uint32_t avoided)
{
	struct trail *trails = NEW_ARRAY(arena, struct trail, state->members.count);
	for (size_t i = 0; i < state->members.count; i++)
		trails[i].from = MAP_NONE;
	follow_needs(arena, state, NULL, avoided, trails);
	return trails;
}

user_list *state_users(struct arena *arena, const struct state *state)
{
	user_list *users = NEW_ARRAY(arena, user_list, state->members.count);
	for (uint32_t i = 0; i < state->members.count; i++)
		LIST_EACH (need, &state->members.at[i].needs)
			LIST_ADD(arena, &users[need->member], (struct user){ i, need });
	return users;
}
