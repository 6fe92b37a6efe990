#include "daemon/engine/status.h"
#include "daemon/order/advice.h"
#include "daemon/order/explain/wording.h"

enum { MOST_OF_A_KIND = 20 };

void engine_add_notices(const struct engine *engine, struct arena *arena, text_list *notices)
{
	const struct snapshot *snapshot = engine->snapshot;
	if (snapshot) {
		if (snapshot->catalog->config_problem)
			LIST_ADD(arena, notices, snapshot->catalog->config_problem);
		LIST_EACH (warning, &snapshot->catalog->config.warnings)
			LIST_ADD(arena, notices, *warning);
		LIST_EACH (problem, &snapshot->holdings.problems)
			LIST_ADD(arena, notices, *problem);
	}
	if (engine->state_problem.code)
		LIST_ADD(arena, notices, engine->state_problem.message);
}

const char *engine_bisect_text(const struct engine *engine, struct arena *arena)
{
	const struct bisect_status *bisect = &engine->bisect;
	return bisect->is_running
	               ? arena_printf(arena,
	                              "in progress: %zu of %zu packs are loaded, after %zu run%s",
	                              bisect->loaded, bisect->suspects, bisect->runs,
	                              bisect->runs == 1 ? "" : "s")
	               : NULL;
}

static void add_some(struct arena *arena, text_list *problems, const text_list *more,
                     const char *kind)
{
	for (size_t i = 0; i < more->count && i < MOST_OF_A_KIND; i++)
		LIST_ADD(arena, problems, more->at[i]);
	if (more->count > MOST_OF_A_KIND)
		LIST_ADD(arena, problems,
		         arena_printf(arena, "%zu more %s\n  try: packctl check",
		                      more->count - MOST_OF_A_KIND, kind));
}

static void add_own_problems(const struct engine *engine, struct arena *arena, text_list *problems)
{
	const struct indexer_status *index = &engine->index_status;
	engine_add_notices(engine, arena, problems);
	const text_list damaged = history_damaged_files(arena, engine->workspace->state_folder);
	LIST_EACH (path, &damaged)
		LIST_ADD(arena, problems,
		         arena_printf(arena,
		                      "a damaged saved state is kept as %s\n  try: removing it, "
		                      "once the load order is as you want it",
		                      *path));
	if (engine->links_problem.code)
		LIST_ADD(arena, problems, engine->links_problem.message);
	if (engine->links_gaps.code)
		LIST_ADD(arena, problems, engine->links_gaps.message);
	if (index->limit)
		LIST_ADD(arena, problems,
		         arena_printf(arena,
		                      "polling %zu folders and files, since the limit %s is "
		                      "reached: changes may be seen late\n  try: raising it with "
		                      "sysctl, or packctl rescan, after each change",
		                      index->polled, index->limit));
}

text_list engine_problems(const struct engine *engine, struct arena *arena)
{
	const struct catalog *catalog = engine->snapshot->catalog;
	text_list problems = { 0 }, invalid = { 0 };
	add_own_problems(engine, arena, &problems);
	const struct situation now = situation_of(engine->snapshot);
	const text_list broken = order_audit(arena, &now);
	add_some(arena, &problems, &broken, "problems with loaded packs");
	for (size_t i = 0; i < catalog->packs.count; i++)
		if (catalog->packs.at[i]->invalid)
			LIST_ADD(arena, &invalid, invalid_text(arena, catalog->packs.at[i]));
	add_some(arena, &problems, &invalid, "invalid packs");
	add_some(arena, &problems, &catalog->warnings, "skipped paths");
	return problems;
}
