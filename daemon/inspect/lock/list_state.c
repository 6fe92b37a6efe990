#include "daemon/inspect/lock/list_state.h"

#include "daemon/inspect/lock/lock.h"
#include "daemon/order/explain/wording.h"
#include "daemon/order/state/match.h"

static bool find_pinned(const struct catalog *catalog, const struct state *current,
                        const struct list_file *lock, pack_array *pinned, struct report *report)
{
	struct arena *arena = report->arena;
	const struct pin *pins = lock_pin(catalog, current, lock, report);
	if (!pins)
		return false;
	text_list differences = { 0 };
	for (size_t i = 0; i < lock->lines.count; i++) {
		const struct list_line *line = &lock->lines.at[i];
		LIST_ADD(arena, pinned, pins[i].pack);
		if (pins[i].outcome != PIN_FOUND)
			LIST_ADD(arena, &differences,
			         arena_printf(arena, "%s:%u: %s: %s", lock->name, line->line,
			                      line->want.spec, pins[i].message));
	}
	return differences.count == 0 ||
	       report_fail(report, PACK_ERROR_REFUSED,
	                   "the packs on disk are not those of %s\n  %s\n"
	                   "  try: %s, or packctl lock, to pin what is there now",
	                   lock->name, texts_join(arena, &differences, "\n  ", MOST_NAMED),
	                   catalog->config.repositories.count
	                           ? arena_printf(arena, "packctl sync %s",
	                                          shell_word(arena, lock->name))
	                           : "get the locked packs");
}

bool list_state(const struct situation *now, const struct list_file *list, struct state *result,
                struct report *report)
{
	pack_array pinned = { 0 };
	if (!list->is_lock)
		return resolve_list(now, list, result, report);
	return find_pinned(now->catalog, now->order, list, &pinned, report) &&
	       resolve_lock(now, list, &pinned, result, report);
}
