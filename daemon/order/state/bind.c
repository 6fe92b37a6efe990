/* Finding the copy that serves each member of a state. */
#include "daemon/index/catalog/former_id.h"
#include "daemon/order/state/roster.h"

static struct want copy_want(struct arena *arena, const struct want *want, const char *id)
{
	return (struct want){ strcmp(want->spec, id) == 0 ? id : arena_text(arena, want->spec),
		              texts_copy(arena, &want->with), texts_copy(arena, &want->without),
		              want->no_recommends };
}

#define COPY_ITEMS(arena, list)                                                                  \
	((list)->room = (list)->count,                                                           \
	 (list)->at = (list)->count                                                              \
	                      ? arena_copy(arena, (list)->at, (list)->count, sizeof *(list)->at) \
	                      : NULL)

static void own_texts(struct arena *arena, struct member *member)
{
	const bool is_folded = member->id.key == member->id.text;
	member->id.text = arena_text(arena, member->id.text);
	member->id.key = is_folded ? member->id.text : arena_text(arena, member->id.key);
	member->version = arena_text(arena, member->version);
	member->source = arena_text(arena, member->source);
	COPY_ITEMS(arena, &member->wants);
	LIST_EACH (want, &member->wants)
		*want = copy_want(arena, want, member->id.text);
	COPY_ITEMS(arena, &member->needs);
	LIST_EACH (need, &member->needs)
		need->spec = arena_text(arena, need->spec);
	COPY_ITEMS(arena, &member->holds);
	LIST_EACH (hold, &member->holds) {
		hold->want = copy_want(arena, &hold->want, member->id.text);
		hold->holder = arena_text(arena, hold->holder);
	}
}

/* What it takes to judge stand-ins. */
struct casting {
	struct arena *arena;
	struct roster roster;
	const user_list *users;
	struct map serving,
		barred;       /* paths of the packs that serve, and of those they conflict with */
	struct map conflicts; /* the specs that `barred` has been filled from */
};

static bool add_text(struct arena *arena, struct map *set, const char *text)
{
	uint32_t *slot = map_slot(arena, set, text, hash_text(text));
	const bool is_new = *slot == MAP_NONE;
	*slot = 0;
	return is_new;
}

static bool has_text(const struct map *set, const char *text)
{
	return map_get(set, text, hash_text(text)) != MAP_NONE;
}

static void note_serving(struct casting *casting, const struct pack *pack)
{
	add_text(casting->arena, &casting->serving, pack->site.path);
	LIST_EACH (rule, &pack->rules) {
		if (rule->kind != RULE_CONFLICTS ||
		    !add_text(casting->arena, &casting->conflicts, rule->spec.text))
			continue;
		for (size_t i = 0; i < rule->spec.count; i++) {
			const struct reading reading =
				term_read(casting->roster.catalog, &rule->spec.terms[i]);
			for (size_t j = 0; j < reading.packs.count; j++)
				if (reading_allows(&reading, reading.packs.at[j]))
					add_text(casting->arena, &casting->barred,
					         reading.packs.at[j]->site.path);
		}
	}
}

static bool is_what_was_asked(const struct casting *casting, uint32_t index,
                              const struct pack *pack)
{
	const struct catalog *catalog = casting->roster.catalog;
	const struct member *member = &casting->roster.state->members.at[index];
	LIST_EACH (want, &member->wants)
		if (!text_allows(casting->arena, catalog, want->spec, pack))
			return false;
	LIST_EACH (hold, &member->holds)
		if (!text_allows(casting->arena, catalog, hold->want.spec, pack))
			return false;
	LIST_EACH (user, &casting->users[index])
		if (!text_allows(casting->arena, catalog, user->need->spec, pack))
			return false;
	return true;
}

static bool keeps_its_rules(const struct casting *casting, uint32_t index, const struct pack *pack)
{
	/* What the member needed before counts as met, as it may be waiting for a stand-in too. */
	struct map needed = { 0 };
	LIST_EACH (need, &casting->roster.state->members.at[index].needs)
		add_text(casting->arena, &needed, need->spec);
	LIST_EACH (rule, &pack->rules) {
		if (rule->kind == RULE_REQUIRES && !has_text(&needed, rule->spec.text) &&
		    !roster_scan(&casting->roster, &rule->spec).count)
			return false;
		if (rule->kind == RULE_CONFLICTS &&
		    roster_scan(&casting->roster, &rule->spec).count)
			return false;
	}
	return !has_text(&casting->barred, pack->site.path);
}

static const struct pack *best_stand_in(const struct casting *casting, uint32_t index,
                                        struct pack_run copies)
{
	const struct member *member = &casting->roster.state->members.at[index];
	const struct pack *best = NULL;
	int best_merit = -1;
	for (size_t i = 0; i < copies.count && !copies.at[i]->invalid; i++) {
		const struct pack *pack = copies.at[i];
		const char *parent =
			arena_slice(casting->arena, pack->site.path, pack->site.parent_length);
		const int merit = 2 * has_text(&casting->serving, parent) +
		                  (strcmp(pack->version_text, member->version) == 0);
		if (merit > best_merit && is_what_was_asked(casting, index, pack) &&
		    keeps_its_rules(casting, index, pack)) {
			best = pack;
			best_merit = merit;
		}
	}
	return best;
}

static void free_scratch(void *arena)
{
	arena_free(arena);
}

static void find_stand_ins(struct arena *arena, struct state *state, const struct catalog *catalog,
                           const index_list *absent)
{
	struct arena *scratch = NEW(arena, struct arena);
	arena_defer(arena, free_scratch, scratch);
	struct casting casting = { .arena = scratch,
		                   .roster = roster_of(scratch, catalog, state),
		                   .users = state_users(scratch, state) };
	LIST_EACH (member, &state->members)
		if (member->pack)
			note_serving(&casting, member->pack);
	/* Outer packs first, so that nested ones can follow their parent to its new copy. */
	for (size_t depth = 0, left = absent->count; left; depth++) {
		LIST_EACH (index, absent) {
			struct member *member = &state->members.at[*index];
			const struct pack_run copies = catalog_copies(catalog, &member->id);
			if (copies.at[0]->site.depth != depth)
				continue;
			left--;
			member->pack = best_stand_in(&casting, *index, copies);
			if (member->pack)
				note_serving(&casting, member->pack);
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
	struct state bound = *state;
	index_list absent = { 0 };
	COPY_ITEMS(arena, &bound.members);
	for (uint32_t i = 0; i < bound.members.count; i++) {
		struct member *member = &bound.members.at[i];
		member->id = *current_id(catalog, &bound, &member->id);
		own_texts(arena, member);
		member->pack = NULL;
		const struct pack_run copies = catalog_copies(catalog, &member->id);
		for (size_t j = 0; j < copies.count && !member->pack; j++)
			if (!copies.at[j]->invalid &&
			    strcmp(copies.at[j]->site.path, member->source) == 0)
				member->pack = copies.at[j];
		if (!member->pack && copies.count && !copies.at[0]->invalid)
			LIST_ADD(arena, &absent, i);
	}
	if (absent.count)
		find_stand_ins(arena, &bound, catalog, &absent);
	return bound;
}
