#include "daemon/server/methods/describe.h"
#include "daemon/server/methods/methods.h"
#include "daemon/store/store.h"

static bool run_new(struct request *request)
{
	const struct store store = store_of(request);
	const struct new_request creation = { param_text(request, "id"),
		                              param_flag(request, "dry_run") };
	const char *path;
	if (!store_new(&store, &creation, &path, &request->report))
		return false;
	mark_committed(request);
	json_text(request->result, "path", path);
	return true;
}

static const struct param params[] = { { "id", PARAM_TEXT, true },
	                               { "dry_run", PARAM_FLAG, false },
	                               { 0 } };

const struct method method_new = { "new", LANE_JOB, params, run_new };
