#include "daemon/inspect/check/targets.h"
#include "daemon/server/methods/methods.h"

static bool run_check(struct request *request)
{
	const text_list targets = param_texts(request, "targets");
	struct buffer *out = request->result;
	struct check_result result;
	if (!check_targets(request->snapshot, &targets, &result, &request->report))
		return false;
	if (param_flag(request, "fold"))
		findings_fold(request->arena, &result.findings);
	json_array(out, "problems");
	LIST_EACH (finding, &result.findings) {
		json_object(out, NULL);
		json_text(out, "file", finding->file);
		json_integer(out, "line", finding->line);
		json_text(out, "severity", finding->error ? "error" : "warning");
		json_text(out, "message", finding->message);
		json_end_object(out);
	}
	json_end_array(out);
	json_integer(out, "packs", (int64_t)result.packs);
	json_integer(out, "errors", (int64_t)result.errors);
	json_integer(out, "warnings", (int64_t)result.warnings);
	json_bool(out, "ok", !result.errors && !(result.warnings && param_flag(request, "strict")));
	return true;
}

const struct method method_check = {
	.name = "check",
	.lane = LANE_JOB,
	.params = (const struct param[]){ { "targets", PARAM_TEXTS, false },
	                                  { "strict", PARAM_FLAG, false },
	                                  { "fold", PARAM_FLAG, false },
	                                  { 0 } },
	.run = run_check,
};
