/* Making packd look again, and its index cache. */
#include "daemon/index/catalog/indexer.h"
#include "daemon/server/daemon.h"
#include "daemon/server/methods/methods.h"

#include <errno.h>
#include <unistd.h>

static bool run_rescan(struct request *request)
{
	struct daemon *daemon = request->call->daemon;
	indexer_distrust(daemon->indexer);
	if (!daemon_refresh(daemon))
		out_of_memory();
	const struct catalog *catalog = daemon->snapshot->catalog;
	json_integer(request->result, "packs",
	             (int64_t)(catalog->packs.count - catalog->invalid_count));
	return true;
}

const struct method method_rescan = { "rescan", LANE_LOOP, NULL, run_rescan };

static bool run_cache(struct request *request)
{
	struct daemon *daemon = request->call->daemon;
	const char *action = param_text(request, "action");
	const bool is_build = strcmp(action, "build") == 0;
	if (!is_build && strcmp(action, "clear") != 0)
		return report_fail(&request->report, PACK_ERROR_USAGE,
		                   "the cache has no action \"%s\"\n  try: build or clear", action);
	json_text(request->result, "path", daemon->cache_path);
	if (param_flag(request, "dry_run"))
		return true;
	if (is_build)
		return daemon_write_cache(daemon, &request->report);
	daemon->cache_cleared_at = request->snapshot->catalog->serial;
	return unlink(daemon->cache_path) == 0 || errno == ENOENT ||
	       report_errno(&request->report, "cannot remove %s", daemon->cache_path);
}

static const struct param cache_params[] = {
	{ "action", PARAM_TEXT, true },
	{ "dry_run", PARAM_FLAG, false },
	{ 0 },
};
const struct method method_cache = { "cache", LANE_LOOP, cache_params, run_cache };
