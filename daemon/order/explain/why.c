#include "daemon/order/explain/why.h"

#include "daemon/order/explain/wording.h"

enum { MOST_CHAINS = 100, STEPS_AT_EACH_END = 20 };

struct why_search {
	struct arena *arena;
	const struct state *order;
	struct why why;
	LIST(struct user) path; /* the needs of the chain in hand, from its start */
};

static void add_chain(struct why_search *search, uint32_t root, const char *reason)
{
	const struct member *members = search->order->members.at;
	const size_t count = search->path.count;
	why_chain chain = { 0 };
	LIST_ADD(search->arena, &chain, (struct why_step){ &members[root], reason, 0 });
	for (size_t i = 0; i < count; i++) {
		const bool skips = i == STEPS_AT_EACH_END && count > 3 * STEPS_AT_EACH_END;
		const size_t omitted = skips ? count - 2 * STEPS_AT_EACH_END : 0;
		i += omitted;
		const struct user *step = &search->path.at[i];
		LIST_ADD(search->arena, &chain,
		         (struct why_step){
				 &members[step->need->member],
				 need_text(search->arena, &members[step->member], step->need),
				 omitted });
	}
	LIST_ADD(search->arena, &search->why.chains, chain);
}

static bool has_room(struct why_search *search)
{
	search->why.more += search->why.chains.count >= MOST_CHAINS;
	return search->why.chains.count < MOST_CHAINS;
}

static const char *want_text(struct arena *arena, const struct want *want)
{
	struct buffer *out = arena_buffer(arena);
	buffer_printf(out, "you asked for %s", want->spec);
	if (want->with.count)
		buffer_printf(out, " --with %s",
		              texts_join(arena, &want->with, " --with ", MOST_NAMED));
	if (want->without.count)
		buffer_printf(out, " --without %s",
		              texts_join(arena, &want->without, " --without ", MOST_NAMED));
	if (want->no_recommends)
		buffer_add_text(out, " --no-recommends");
	return buffer_text(out);
}

/* `onward` has each member's need that leads towards the pack, and none for the pack itself. */
static void add_chains_from(struct why_search *search, uint32_t root, struct need *const *onward,
                            bool *told)
{
	const struct member *member = &search->order->members.at[root];
	for (size_t i = 0; i < member->wants.count + member->holds.count; i++) {
		if (!has_room(search))
			continue;
		search->path.count = 0;
		for (uint32_t at = root; onward[at]; at = onward[at]->member) {
			LIST_ADD(search->arena, &search->path, (struct user){ at, onward[at] });
			told[at] = true;
		}
		if (i < member->wants.count) {
			add_chain(search, root, want_text(search->arena, &member->wants.at[i]));
			continue;
		}
		const struct hold *hold = &member->holds.at[i - member->wants.count];
		add_chain(
			search, root,
			arena_printf(search->arena, "%s holds %s", hold->holder, hold->want.spec));
	}
	told[root] |= member->wants.count || member->holds.count;
}

static void add_chain_through(struct why_search *search, const struct user *user,
                              const struct trail *trails)
{
	search->path.count = 0;
	LIST_ADD(search->arena, &search->path, *user);
	uint32_t root = user->member;
	for (; trails[root].from != MAP_NONE; root = trails[root].from)
		LIST_ADD(search->arena, &search->path,
		         (struct user){ trails[root].from, (struct need *)trails[root].need });
	for (size_t i = 0, j = search->path.count - 1; i < j; i++, j--) {
		const struct user swapped = search->path.at[i];
		search->path.at[i] = search->path.at[j];
		search->path.at[j] = swapped;
	}
	add_chain(search, root, root_text(search->arena, &search->order->members.at[root]));
}

struct why state_why(struct arena *arena, const struct state *order, uint32_t member)
{
	struct why_search search = { .arena = arena, .order = order };
	const user_list *users = state_users(arena, order);
	struct need **onward = NEW_ARRAY(arena, struct need *, order->members.count);
	bool *told = NEW_ARRAY(arena, bool, order->members.count);
	index_list nearest = { 0 };
	LIST_ADD(arena, &nearest, member);
	for (size_t i = 0; i < nearest.count; i++) {
		const uint32_t at = nearest.at[i];
		add_chains_from(&search, at, onward, told);
		LIST_EACH (user, &users[at]) {
			if (user->member == member || onward[user->member])
				continue;
			onward[user->member] = user->need;
			LIST_ADD(arena, &nearest, user->member);
		}
	}
	/* A pack that is there only because of this one is no reason for it. */
	const struct trail *trails = state_trails(arena, order, member);
	LIST_EACH (user, &users[member]) {
		if (!told[user->member] && trails[user->member].from != MAP_NONE &&
		    has_room(&search))
			add_chain_through(&search, user, trails);
		told[user->member] = true;
	}
	return search.why;
}
