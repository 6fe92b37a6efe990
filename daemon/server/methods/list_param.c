#include "daemon/server/methods/list_param.h"

#include "daemon/inspect/lock/lock.h"
#include "daemon/order/state/match.h"

bool param_list(struct request *request, const char *name, struct list_file *list)
{
	struct client_file file;
	return param_file(request, name, &file) &&
	       list_file_parse(file.name, file.bytes, file.size, list, &request->report);
}

static bool find_pinned(struct request *request, const struct list_file *lock,
                        const struct state *current, pack_array *pinned)
{
	const struct pin *pins =
		lock_pin(request->snapshot->catalog, current, lock, &request->report);
	if (!pins)
		return false;
	text_list differences = { 0 };
	for (size_t i = 0; i < lock->lines.count; i++) {
		const struct list_line *line = &lock->lines.at[i];
		LIST_ADD(request->arena, pinned, pins[i].pack);
		if (pins[i].outcome != PIN_FOUND)
			LIST_ADD(request->arena, &differences,
			         arena_printf(request->arena, "%s:%u: %s: %s", lock->name,
			                      line->line, line->want.spec, pins[i].message));
	}
	return differences.count == 0 ||
	       report_fail(&request->report, PACK_ERROR_REFUSED,
	                   "the packs on disk are not those of %s\n  %s\n"
	                   "  try: get the locked packs, or packctl lock to pin what is there now",
	                   lock->name,
	                   texts_join(request->arena, &differences, "\n  ", MOST_NAMED));
}

bool list_state(struct request *request, const struct list_file *list, const struct state *current,
                struct state *result)
{
	pack_array pinned = { 0 };
	return (!list->is_lock || find_pinned(request, list, current, &pinned)) &&
	       resolve_list(request->snapshot->catalog, current, list,
	                    list->is_lock ? &pinned : NULL, result, &request->report);
}

bool param_list_state(struct request *request, const char *name, const struct state *current,
                      struct state *result)
{
	struct list_file list;
	return param_list(request, name, &list) && list_state(request, &list, current, result);
}
