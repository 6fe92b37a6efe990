#include "daemon/engine/bisect.h"
#include "daemon/server/methods/describe.h"
#include "daemon/server/methods/methods.h"

static void describe_step(struct request *request, const struct bisect_step *step)
{
	static const char *const outcomes[] = {
		[BISECT_TESTING] = "testing",
		[BISECT_FOUND] = "found",
		[BISECT_ALWAYS_FAILS] = "always-fails",
		[BISECT_NEVER_FAILS] = "never-fails",
		[BISECT_FLAKY] = "flaky",
		[BISECT_UNDECIDED] = "undecided",
	};
	const struct bisect_result *result = &step->result;
	const struct bisect_status *status = &request->change->bisect;
	const bool is_testing = result->outcome == BISECT_TESTING;
	struct buffer *out = request->result;
	json_text(out, "outcome", outcomes[result->outcome]);
	json_bool(out, "ok", is_testing || result->outcome == BISECT_FOUND);
	json_integer(out, "runs", (int64_t)status->runs);
	json_integer(out, "runs_left", is_testing ? (int64_t)result->runs_left : 0);
	json_integer(out, "loaded", (int64_t)status->loaded);
	json_integer(out, "packs", (int64_t)status->suspects);
	json_texts(out, "culprits", step->culprits.at, step->culprits.count);
	json_texts(out, "dependencies", step->dependencies.at, step->dependencies.count);
	json_bool(out, "other_cause", result->has_other_cause);
	json_bool(out, "may_be_fewer", result->may_be_fewer);
	json_bool(out, "erratic", result->was_erratic);
}

static bool take_action(struct request *request, const char *action, struct bisect_step *step)
{
	if (same_text(action, "start") || same_text(action, "run"))
		return change_bisect_start(request->change, same_text(action, "run"), step);
	for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
		if (same_text(action, verdict_word(verdict)))
			return change_bisect_mark(request->change, verdict,
			                          param_count(request, "number", 0), step);
	return report_fail(&request->report, PACK_ERROR_USAGE,
	                   "bisect cannot \"%s\"\n  try: start, run, good, bad, skip or reset",
	                   action);
}

static bool run_bisect(struct request *request)
{
	const char *action = param_text(request, "action");
	struct bisect_step step;
	request->change->dry_run = param_flag(request, "dry_run");
	if (same_text(action, "reset"))
		return change_bisect_reset(request->change) && describe_steps(request);
	if (!take_action(request, action, &step))
		return false;
	describe_step(request, &step);
	return describe_steps(request);
}

static const struct param params[] = { { "action", PARAM_TEXT, true },
	                               { "number", PARAM_COUNT, false },
	                               { "dry_run", PARAM_FLAG, false },
	                               { 0 } };

const struct method method_bisect = { "bisect", LANE_CHANGE, params, run_bisect };
