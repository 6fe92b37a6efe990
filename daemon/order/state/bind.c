/* Finding the copy that serves each member of a state. */
#include "daemon/index/catalog/former_id.h"
#include "daemon/order/state/index.h"

struct stand_in_search {
	struct arena *arena;
	struct state_index index;
	const user_list *users;
	struct map serving;   /* the paths of the packs that serve */
	struct map barred;    /* and of those that they conflict with */
	struct map conflicts; /* the specs that `barred` has been filled from */
};

static void note_serving(struct stand_in_search *search, const struct pack *pack)
{
	map_add(search->arena, &search->serving, pack->site.path);
	LIST_EACH (rule, &pack->rules) {
		if (rule->kind != RULE_CONFLICTS ||
		    !map_add(search->arena, &search->conflicts, rule->spec.text))
			continue;
		const pack_array rivals =
			spec_candidates(search->arena, search->index.catalog, &rule->spec);
		LIST_EACH (rival, &rivals)
			map_add(search->arena, &search->barred, (*rival)->site.path);
	}
}

static bool is_what_was_asked(const struct stand_in_search *search, uint32_t place,
                              const struct pack *pack)
{
	const struct catalog *catalog = search->index.catalog;
	const struct member *member = &search->index.state->members.at[place];
	LIST_EACH (want, &member->wants)
		if (!text_allows(search->arena, catalog, want->spec, pack))
			return false;
	LIST_EACH (hold, &member->holds)
		if (hold->sha256 || !text_allows(search->arena, catalog, hold->want.spec, pack))
			return false;
	LIST_EACH (user, &search->users[place])
		if (!text_allows(search->arena, catalog, user->need->spec, pack))
			return false;
	return true;
}

static bool keeps_its_rules(const struct stand_in_search *search, uint32_t place,
                            const struct pack *pack)
{
	/* What the member needed before counts as met, as it may be waiting for a stand-in too. */
	struct map needed = { 0 };
	LIST_EACH (need, &search->index.state->members.at[place].needs)
		map_add(search->arena, &needed, need->spec);
	LIST_EACH (rule, &pack->rules) {
		if (rule->kind == RULE_REQUIRES && !map_has(&needed, rule->spec.text) &&
		    !index_scan(&search->index, &rule->spec).count)
			return false;
		if (rule->kind == RULE_CONFLICTS && index_scan(&search->index, &rule->spec).count)
			return false;
	}
	return !map_has(&search->barred, pack->site.path);
}

static const struct pack *best_stand_in(const struct stand_in_search *search, uint32_t place,
                                        struct pack_run copies)
{
	const struct member *member = &search->index.state->members.at[place];
	const struct pack *best = NULL;
	int best_merit = -1;
	for (size_t i = 0; i < copies.count && !copies.at[i]->invalid; i++) {
		const struct pack *pack = copies.at[i];
		const char *parent =
			arena_slice(search->arena, pack->site.path, pack->site.parent_length);
		const int merit = 2 * map_has(&search->serving, parent) +
		                  (strcmp(pack->version_text, member->version) == 0);
		if (merit > best_merit && is_what_was_asked(search, place, pack) &&
		    keeps_its_rules(search, place, pack)) {
			best = pack;
			best_merit = merit;
		}
	}
	return best;
}

static void find_stand_ins(struct arena *arena, struct state *state, const struct catalog *catalog,
                           const index_list *absent)
{
	struct arena *scratch = arena_child(arena);
	struct stand_in_search search = { .arena = scratch,
		                          .index = index_state(scratch, catalog, state),
		                          .users = state_users(scratch, state) };
	LIST_EACH (member, &state->members)
		if (member->pack)
			note_serving(&search, member->pack);
	/* Outer packs first, so that nested ones can follow their parent to its new copy. */
	for (size_t depth = 0, left = absent->count; left; depth++) {
		LIST_EACH (place, absent) {
			struct member *member = &state->members.at[*place];
			const struct pack_run copies = catalog_copies(catalog, &member->id);
			if (copies.at[0]->site.depth != depth)
				continue;
			left--;
			member->pack = best_stand_in(&search, *place, copies);
			if (member->pack)
				note_serving(&search, member->pack);
		}
	}
	arena_free(scratch);
}

/* Of two members that are now copies of one id, the first is renamed, and the other is missing. */
static const struct name *current_id(const struct catalog *catalog, const struct state *state,
                                     const struct name *id)
{
	const struct name *renamed = catalog_current_id(catalog, id);
	for (size_t i = 0; renamed != id && i < state->members.count; i++)
		if (name_same(&state->members.at[i].id, renamed))
			return id;
	return renamed;
}

struct state state_bind(struct arena *arena, const struct state *state,
                        const struct catalog *catalog)
{
	struct state bound = state_own(arena, state);
	index_list absent = { 0 };
	for (uint32_t i = 0; i < bound.members.count; i++) {
		struct member *member = &bound.members.at[i];
		const struct name *id = current_id(catalog, &bound, &member->id);
		if (id != &member->id)
			member->id = name_of(arena, arena_text(arena, id->text));
		member->pack = member->disabled ? NULL : member_source_copy(catalog, member);
		if (member->pack || member->disabled)
			continue;
		const struct pack_run copies = catalog_copies(catalog, &member->id);
		if (copies.count && !copies.at[0]->invalid)
			LIST_ADD(arena, &absent, i);
	}
	if (absent.count)
		find_stand_ins(arena, &bound, catalog, &absent);
	return bound;
}
