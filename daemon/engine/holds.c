#include "daemon/engine/holds.h"

#include "daemon/inspect/lock/list_state.h"
#include "daemon/order/explain/wording.h"
#include "daemon/order/order.h"
#include "daemon/order/state/index.h"

/* ---- Who holds what ---- */

static void add(struct arena *arena, struct holdings *holdings, struct hold hold, uint64_t owner)
{
	LIST_ADD(arena, &holdings->holds, hold);
	LIST_ADD(arena, &holdings->owners, owner);
}

/* Specs are compared as names are. */
static uint32_t *slot_of(struct arena *arena, struct map *specs, const char *spec)
{
	const struct name name = name_of(arena, spec);
	return map_slot(arena, specs, name.key, name.hash);
}

struct holdings holdings_without(struct arena *arena, const struct snapshot *snapshot,
                                 const struct holder *holder, const text_list *names)
{
	struct map dropped = { 0 };
	LIST_EACH (name, names) {
		const struct name id = name_of(arena, *name);
		const struct member *member = snapshot_member(snapshot, &id);
		*slot_of(arena, &dropped, *name) = 0;
		for (size_t i = 0; member && i < member->holds.count; i++)
			*slot_of(arena, &dropped, member->holds.at[i].want.spec) = 0;
	}
	const struct holdings *old = &snapshot->holdings;
	struct holdings kept = { .problems = old->problems };
	for (size_t i = 0; i < old->holds.count; i++)
		if (old->owners.at[i] != holder->number ||
		    *slot_of(arena, &dropped, old->holds.at[i].want.spec) == MAP_NONE)
			add(arena, &kept, old->holds.at[i], old->owners.at[i]);
	return kept;
}

struct holdings holdings_with(struct arena *arena, const struct snapshot *snapshot,
                              const struct holder *holder, const hold_list *holds, bool last)
{
	struct holdings holdings = holdings_without(arena, snapshot, holder, &(text_list){ 0 });
	struct map places = { 0 };
	for (uint32_t i = 0; i < holdings.holds.count; i++)
		if (holdings.owners.at[i] == holder->number)
			*slot_of(arena, &places, holdings.holds.at[i].want.spec) = i;
	const char *name = arena_printf(arena, "process %ld", holder->pid);
	LIST_EACH (asked, holds) {
		const struct hold hold = { asked->want, last, name, asked->sha256, asked->source };
		uint32_t *place = slot_of(arena, &places, hold.want.spec);
		if (*place < holdings.holds.count) {
			holdings.holds.at[*place] = hold;
		} else {
			*place = (uint32_t)holdings.holds.count;
			add(arena, &holdings, hold, holder->number);
		}
	}
	return holdings;
}

static bool is_among(const struct holder *holders, uint64_t number)
{
	while (holders && holders->number != number)
		holders = holders->next;
	return holders != NULL;
}

struct holdings holdings_of_present(struct arena *arena, const struct snapshot *snapshot,
                                    const struct holder *holders)
{
	const struct config *config = &snapshot->catalog->config;
	const struct holdings *old = &snapshot->holdings;
	struct holdings holdings = { 0 };
	LIST_EACH (spec, &config->init)
		add(arena, &holdings, (struct hold){ .want.spec = *spec, .holder = config->path },
		    0);
	for (size_t i = 0; i < old->holds.count; i++)
		if (is_among(holders, old->owners.at[i]))
			add(arena, &holdings, old->holds.at[i], old->owners.at[i]);
	return holdings;
}

/* What the saved order has against a lock's state, or NULL. */
static const char *contradiction(struct arena *arena, const struct state *saved,
                                 const struct state *locked)
{
	const struct state_index index = index_state(arena, NULL, saved);
	const struct member *latest = NULL;
	LIST_EACH (member, &locked->members) {
		const uint32_t place = index_find(&index, &member->id);
		const struct member *loaded = place == MAP_NONE ? NULL : &saved->members.at[place];
		if (loaded && loaded->pack != member->pack)
			return arena_printf(
				arena, "it has %s from %s, but the locked contents are those of %s",
				member_label(arena, loaded),
				loaded->pack ? loaded->pack->site.path : loaded->source,
				member->source);
		if (loaded && latest && loaded < latest)
			return arena_printf(arena, "it has %s before %s, but the lock has it after",
			                    loaded->id.text, latest->id.text);
		latest = loaded ? loaded : latest;
	}
	return NULL;
}

bool holds_of_list(const struct snapshot *snapshot, const struct list_file *list, hold_list *holds,
                   struct report *report)
{
	struct arena *arena = report->arena;
	if (!list->is_lock) {
		LIST_EACH (line, &list->lines)
			LIST_ADD(arena, holds, (struct hold){ .want = line->want });
		return true;
	}
	const size_t notices = report->notices.count;
	struct state locked;
	const struct situation now = situation_of(snapshot);
	if (!list_state(&now, list, &locked, report))
		return false;
	const struct state enabled = state_enabled(arena, &snapshot->saved);
	const char *cause = contradiction(arena, &enabled, &locked),
		   *file = shell_word(arena, list->name);
	if (cause) {
		report->notices.count = notices;
		return report_fail(report, PACK_ERROR_REFUSED,
		                   "the saved order contradicts %s: %s\n"
		                   "  try: packctl --fresh run -f %s -- COMMAND, which leaves the "
		                   "saved order out\n"
		                   "  try: packctl apply %s, which replaces it",
		                   list->name, cause, file, file);
	}
	for (size_t i = 0; i < locked.members.count; i++) {
		const struct member *member = &locked.members.at[i];
		struct version version;
		const char *spec =
			version_parse(member->version, &version)
				? arena_printf(arena, "%s=%s", member->id.text, member->version)
				: member->id.text;
		LIST_ADD(arena, holds,
		         (struct hold){ .want = { .spec = spec, .no_recommends = true },
		                        .sha256 = list->lines.at[i].sha256,
		                        .source = member->source });
	}
	return true;
}

/* ---- Laying them over the saved state ---- */

static bool solve(const struct snapshot *before, const struct state *saved,
                  const struct holdings *holdings, struct state *order, struct report *report)
{
	struct state result = *saved;
	if (holdings->holds.count && !resolve_holds(before->catalog, saved, &holdings->holds,
	                                            &before->order, &result, report))
		return false;
	*order = result;
	return true;
}

static const struct snapshot *snapshot_after(const struct snapshot *before,
                                             const struct state *saved, const struct state *order,
                                             const struct holdings *holdings, struct arena *arena)
{
	return arena_own_snapshot(arena,
	                          snapshot_create_held(before->catalog, saved, order, holdings));
}

const struct snapshot *holds_overlay(const struct snapshot *before, const struct state *saved,
                                     const struct holdings *holdings, struct report *report)
{
	struct state order;
	return solve(before, saved, holdings, &order, report)
	               ? snapshot_after(before, saved, &order, holdings, report->arena)
	               : NULL;
}

/* Tries the holds one at a time. Those of running programs go before the init packs, which are
 * first in `asked`: the settings have only just been edited. */
static struct holdings keep_what_fits(const struct snapshot *before, const struct holdings *asked,
                                      struct state *order, const struct report *report)
{
	struct arena *arena = report->arena;
	const size_t count = asked->holds.count, init_count = before->catalog->config.init.count;
	bool *kept = NEW_ARRAY(arena, bool, count);
	struct holdings fitting = { 0 };
	text_list problems = { 0 };
	*order = before->saved;
	for (size_t turn = 0; turn < count; turn++) {
		const size_t next = (turn + init_count) % count;
		struct holdings trial = { 0 };
		struct report trial_report = *report;
		for (size_t i = 0; i < count; i++)
			if (kept[i] || i == next)
				add(arena, &trial, asked->holds.at[i], asked->owners.at[i]);
		kept[next] = solve(before, &before->saved, &trial, order, &trial_report);
		if (kept[next])
			fitting = trial;
		else
			LIST_ADD(arena, &problems,
			         arena_printf(arena, "%s is not held for %s: %s",
			                      asked->holds.at[next].want.spec,
			                      asked->holds.at[next].holder, trial_report.message));
	}
	fitting.problems = problems;
	return fitting;
}

const struct snapshot *holds_solve(const struct snapshot *before, const struct holdings *holdings,
                                   struct report *report)
{
	struct report first_try = *report;
	const struct snapshot *after = holds_overlay(before, &before->saved, holdings, &first_try);
	if (after)
		return after;
	struct state order;
	const struct holdings fitting = keep_what_fits(before, holdings, &order, report);
	return report_progress(report, "solving", 0, 0)
	               ? snapshot_after(before, &before->saved, &order, &fitting, report->arena)
	               : NULL;
}
