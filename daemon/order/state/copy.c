/* Copies that own their texts, to outlive the arena of the original. */
#include "daemon/order/state/state.h"

static struct want copy_want(struct arena *arena, const struct want *want, const char *id)
{
	return (struct want){ strcmp(want->spec, id) == 0 ? id : arena_text(arena, want->spec),
		              texts_copy(arena, &want->with), texts_copy(arena, &want->without),
		              want->no_recommends };
}

struct hold hold_copy(struct arena *arena, const struct hold *hold)
{
	return (struct hold){ copy_want(arena, &hold->want, ""), hold->last,
		              arena_text(arena, hold->holder), arena_text(arena, hold->sha256),
		              arena_text(arena, hold->source) };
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
	LIST_EACH (hold, &member->holds)
		*hold = hold_copy(arena, hold);
}

struct state state_own(struct arena *arena, const struct state *state)
{
	const struct state owned = state_copy(arena, state, 0);
	LIST_EACH (member, &owned.members)
		own_texts(arena, member);
	return owned;
}
