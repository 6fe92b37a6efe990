#include "daemon/server/methods/describe.h"
#include "daemon/server/methods/methods.h"
#include "daemon/store/store.h"

static bool run_build(struct request *request)
{
	const struct store store = store_of(request);
	const struct build_request build = { param_text(request, "folder"),
		                             param_text(request, "output"),
		                             param_text(request, "into"),
		                             param_flag(request, "dry_run") };
	const char *path;
	if (!store_build(&store, &build, &path, &request->report))
		return false;
	mark_committed(request);
	json_text(request->result, "path", path);
	return true;
}

static const struct param params[] = { { "folder", PARAM_TEXT, true },
	                               { "output", PARAM_TEXT, false },
	                               { "into", PARAM_TEXT, false },
	                               { "dry_run", PARAM_FLAG, false },
	                               { 0 } };

const struct method method_build = { "build", LANE_JOB, params, run_build };
