#include "daemon/server/methods/describe.h"
#include "daemon/server/methods/methods.h"
#include "daemon/store/store.h"

static bool run_remove(struct request *request)
{
	const struct store store = store_of(request);
	const struct remove_request removal = { param_texts(request, "specs"),
		                                param_flag(request, "dry_run") };
	text_list paths;
	if (!change_is_allowed(request->change) ||
	    !store_remove(&store, &removal, &paths, &request->report))
		return false;
	mark_committed(request);
	json_texts(request->result, "paths", paths.at, paths.count);
	return true;
}

static const struct param params[] = { { "specs", PARAM_TEXTS, true },
	                               { "dry_run", PARAM_FLAG, false },
	                               { 0 } };

const struct method method_remove = { "remove", LANE_CHANGE, params, run_remove };
