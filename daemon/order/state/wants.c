#include "daemon/order/state/wants.h"

static void add_unseen(struct arena *arena, struct map *seen, const text_list *texts, text_list *to)
{
	LIST_EACH (text, texts)
		if (map_add(arena, seen, name_of(arena, *text).key) && to)
			LIST_ADD(arena, to, *text);
}

/* `old` less `taken`, and then those of `added` that are not there yet. */
static text_list merge_names(struct arena *arena, const text_list *old, const text_list *added,
                             const text_list *taken)
{
	struct map seen = { 0 };
	text_list names = { 0 };
	add_unseen(arena, &seen, taken, NULL);
	add_unseen(arena, &seen, old, &names);
	add_unseen(arena, &seen, added, &names);
	return names;
}

struct want want_merge(struct arena *arena, const struct want *old, const struct want *new)
{
	if (!want_has_choices(new))
		return *old;
	return (struct want){ old->spec, merge_names(arena, &old->with, &new->with, &new->without),
		              merge_names(arena, &old->without, &new->without, &new->with),
		              old->no_recommends || new->no_recommends };
}

void wants_add(struct arena *arena, want_list *wants, struct want want)
{
	LIST_EACH (old, wants)
		if (want_same(old, &want))
			return;
	if (wants->count)
		LIST_ADD(arena, wants, want);
	else
		*wants = (want_list){ arena_copy(arena, &want, 1, sizeof want), 1, 1 };
}

want_list wants_merge(struct arena *arena, const want_list *wants, const struct want *new)
{
	want_list merged = { 0 };
	LIST_EACH (want, wants)
		wants_add(arena, &merged, want_merge(arena, want, new));
	return merged;
}

want_list wants_met(struct arena *arena, const struct catalog *catalog, const want_list *wants,
                    const struct pack *pack)
{
	want_list met = { 0 };
	LIST_EACH (want, wants)
		if (text_allows(arena, catalog, want->spec, pack))
			LIST_ADD(arena, &met, *want);
	return met;
}

struct want wants_line(struct arena *arena, const want_list *wants, const struct name *id)
{
	struct want line = { .spec = id->text };
	struct map with = { 0 }, without = { 0 };
	LIST_EACH (want, wants) {
		add_unseen(arena, &with, &want->with, &line.with);
		add_unseen(arena, &without, &want->without, &line.without);
		line.no_recommends |= want->no_recommends;
	}
	return line;
}

want_list wants_of_id(struct arena *arena, const struct name *id)
{
	struct want *want = NEW(arena, struct want);
	want->spec = id->text;
	return (want_list){ want, 1, 1 };
}

void state_want_unreached(struct arena *arena, struct state *state)
{
	const bool *reached = state_reach(arena, state, NULL);
	LIST_EACH (member, &state->members)
		if (!reached[member - state->members.at])
			member->wants = wants_of_id(arena, &member->id);
}
