#include "daemon/engine/holds.h"

#include "daemon/order/resolve/resolve.h"

void holdings_add(struct arena *arena, struct holdings *holdings, struct hold hold, uint64_t owner)
{
	LIST_ADD(arena, &holdings->holds, hold);
	LIST_ADD(arena, &holdings->owners, owner);
}

static bool lay_over(const struct snapshot *snapshot, const struct holdings *holdings,
                     struct state *order, struct report *report)
{
	struct state result = snapshot->saved;
	if (holdings->holds.count &&
	    !resolve_holds(snapshot->catalog, &snapshot->saved, &holdings->holds, &snapshot->order,
	                   &result, report))
		return false;
	*order = result;
	return true;
}

/* Programs that are running come before the settings, which have only just been edited. */
static struct holdings keep_what_fits(struct arena *arena, const struct snapshot *snapshot,
                                      const struct holdings *asked, struct state *order)
{
	const size_t count = asked->holds.count, init_count = snapshot->catalog->config.init.count;
	bool *kept = NEW_ARRAY(arena, bool, count);
	struct holdings fitting = { 0 };
	text_list problems = { 0 };
	*order = snapshot->saved;
	for (size_t turn = 0; turn < count; turn++) {
		const size_t next = (turn + init_count) % count;
		struct holdings trial = { 0 };
		struct report report = { .arena = arena };
		for (size_t i = 0; i < count; i++)
			if (kept[i] || i == next)
				holdings_add(arena, &trial, asked->holds.at[i],
				             asked->owners.at[i]);
		kept[next] = lay_over(snapshot, &trial, order, &report);
		if (kept[next])
			fitting = trial;
		else
			LIST_ADD(arena, &problems,
			         arena_printf(arena, "%s is not held for %s: %s",
			                      asked->holds.at[next].want.spec,
			                      asked->holds.at[next].holder, report.message));
	}
	fitting.problems = problems;
	return fitting;
}

const struct snapshot *holds_settle(struct arena *arena, const struct snapshot *snapshot,
                                    bool (*is_there)(void *context, uint64_t owner), void *context)
{
	const struct config *config = &snapshot->catalog->config;
	const struct holdings *old = &snapshot->holdings;
	struct holdings holdings = { 0 };
	LIST_EACH (spec, &config->init)
		holdings_add(arena, &holdings,
		             (struct hold){ .want.spec = *spec, .holder = config->path }, 0);
	for (size_t i = 0; i < old->holds.count; i++)
		if (old->owners.at[i] && is_there(context, old->owners.at[i]))
			holdings_add(arena, &holdings, old->holds.at[i], old->owners.at[i]);
	struct state order;
	if (!lay_over(snapshot, &holdings, &order, &(struct report){ .arena = arena }))
		holdings = keep_what_fits(arena, snapshot, &holdings, &order);
	return snapshot_create_held(snapshot->catalog, &snapshot->saved, &order, &holdings);
}
