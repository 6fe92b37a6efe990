#include "daemon/store/frozen/freeze.h"

#include "daemon/server/methods/describe.h"
#include "daemon/server/methods/methods.h"

static bool run_freeze(struct request *request)
{
	struct state order = request->snapshot->order;
	const struct freeze_request wanted = { &order, param_text(request, "output"),
		                               param_flag(request, "compress"),
		                               param_flag(request, "dry_run") };
	struct freeze_result result;
	if ((param_given(request, "list") && !param_list_state(request, &order)) ||
	    !freeze(request->snapshot, &wanted, &result, &request->report))
		return false;
	request->gives_order = !param_given(request, "list");
	mark_committed(request);
	json_text(request->result, "path", result.path);
	json_integer(request->result, "packs", (int64_t)result.packs);
	json_integer(request->result, "files", (int64_t)result.files);
	json_integer(request->result, "bytes", (int64_t)result.bytes);
	return true;
}

static const struct param params[] = { { "output", PARAM_TEXT, true },
	                               { "list", PARAM_FILE, false },
	                               { "compress", PARAM_FLAG, false },
	                               { "dry_run", PARAM_FLAG, false },
	                               { 0 } };

const struct method method_freeze = { "freeze", LANE_JOB, params, run_freeze };
