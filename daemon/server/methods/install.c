#include "daemon/server/methods/describe.h"
#include "daemon/server/methods/methods.h"
#include "daemon/store/store.h"

static bool run_install(struct request *request)
{
	const struct store store = store_of(request);
	const struct install_request install = { param_texts(request, "files"),
		                                 param_text(request, "id"),
		                                 param_flag(request, "dry_run") };
	text_list paths;
	if (!store_install(&store, &install, &paths, &request->report))
		return false;
	mark_committed(request);
	json_texts(request->result, "paths", paths.at, paths.count);
	return true;
}

static const struct param params[] = { { "files", PARAM_TEXTS, true },
	                               { "id", PARAM_TEXT, false },
	                               { "dry_run", PARAM_FLAG, false },
	                               { 0 } };

const struct method method_install = { "install", LANE_JOB, params, run_install };
