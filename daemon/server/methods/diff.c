#include "daemon/server/methods/methods.h"

#include "daemon/inspect/diff.h"

static bool run_diff(struct request *request)
{
	struct list_file before, after;
	difference_list differences = { 0 };
	const bool has_new = param_given(request, "new");
	request->gives_order = !has_new;
	if (!param_list(request, "old", &before) ||
	    (has_new && !param_list(request, "new", &after)) ||
	    !lists_diff(request->snapshot, &before, has_new ? &after : NULL, &differences,
	                &request->report))
		return false;
	json_array(request->result, "differences");
	LIST_EACH (difference, &differences) {
		json_object(request->result, NULL);
		json_text(request->result, "change", difference->change);
		json_text(request->result, "name", difference->name);
		json_text(request->result, "old", difference->before);
		json_text(request->result, "new", difference->after);
		json_end_object(request->result);
	}
	json_end_array(request->result);
	return true;
}

const struct method method_diff = {
	.name = "diff",
	.lane = LANE_JOB,
	.params = (const struct param[]){ { "old", PARAM_FILE, true },
	                                  { "new", PARAM_FILE, false },
	                                  { 0 } },
	.run = run_diff,
};
