/* Making packd look again, and its index cache. */
#include "daemon/engine/engine.h"
#include "daemon/server/methods/methods.h"

static bool count_packs(struct request *request)
{
	const struct catalog *catalog = request->snapshot->catalog;
	json_integer(request->result, "packs",
	             (int64_t)(catalog->packs.count - catalog->invalid_count));
	return true;
}

static bool run_rescan(struct request *request)
{
	static const struct method sequel = { "rescan", LANE_LOOP, NULL, count_packs };
	engine_request_audit(request->engine);
	request->sequel = &sequel;
	return true;
}

const struct method method_rescan = { "rescan", LANE_AT_ONCE, NULL, run_rescan };

static bool run_cache(struct request *request)
{
	struct indexer *indexer = request->engine->indexer;
	const char *action = param_text(request, "action");
	const bool is_build = strcmp(action, "build") == 0;
	if (!is_build && strcmp(action, "clear") != 0)
		return report_fail(&request->report, PACK_ERROR_USAGE,
		                   "the cache has no action \"%s\"\n  try: build or clear", action);
	json_text(request->result, "path", indexer_cache_path(indexer));
	if (param_flag(request, "dry_run"))
		return true;
	return is_build ? indexer_save_cache(indexer, false, &request->report)
	                : indexer_clear_cache(indexer, &request->report);
}

static const struct param cache_params[] = {
	{ "action", PARAM_TEXT, true },
	{ "dry_run", PARAM_FLAG, false },
	{ 0 },
};
const struct method method_cache = { "cache", LANE_JOB, cache_params, run_cache };
