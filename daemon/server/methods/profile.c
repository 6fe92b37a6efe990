#include "daemon/server/methods/describe.h"
#include "daemon/server/methods/methods.h"
#include "daemon/server/profiles.h"

static bool run_profile(struct request *request)
{
	const struct workspace *workspace = request->workspace;
	json_text(request->result, "name", workspace->profile);
	if (profile_is_unsaved(workspace))
		json_text(request->result, "unknown",
		          profile_unknown(workspace, workspace->profile, request->arena));
	return true;
}

const struct method method_profile = { "profile", LANE_AT_ONCE, NULL, run_profile };

/* One whose state cannot be read is listed too, so that it can be removed. */
static void describe_profile(struct request *request, const char *name)
{
	struct report report = { .arena = request->arena };
	const struct workspace *profile = profile_find(request->workspace, name, &report);
	struct state saved = { 0 };
	if (!profile || !history_read_saved(profile->state_folder, &saved, &report))
		report_notice(&request->report, "%s", report.message);
	json_object(request->result, NULL);
	json_text(request->result, "name", name);
	json_integer(request->result, "packs", (int64_t)saved.members.count);
	json_text(request->result, "state",
	          same_text(name, request->workspace->profile) ? "current" : "");
	json_end_object(request->result);
}

static bool run_list(struct request *request)
{
	text_list names;
	if (!profiles_list(request->workspace, &names, &request->report))
		return false;
	json_array(request->result, "profiles");
	LIST_EACH (name, &names)
		describe_profile(request, *name);
	json_end_array(request->result);
	return true;
}

const struct method method_profile_list = { "profile_list", LANE_JOB, NULL, run_list };

static bool reply_name(struct request *request)
{
	mark_committed(request);
	json_text(request->result, "name", param_text(request, "name"));
	return true;
}

static bool run_copy(struct request *request)
{
	return profile_copy(request->workspace, param_text(request, "from"),
	                    param_text(request, "name"), param_flag(request, "dry_run"),
	                    &request->report) &&
	       reply_name(request);
}

static const struct param copy_params[] = { { "name", PARAM_TEXT, true },
	                                    { "from", PARAM_TEXT, false },
	                                    { "dry_run", PARAM_FLAG, false },
	                                    { 0 } };

const struct method method_profile_copy = { "profile_copy", LANE_CHANGE, copy_params, run_copy };

static bool run_remove(struct request *request)
{
	return profile_remove(request->workspace, param_text(request, "name"),
	                      param_flag(request, "dry_run"), &request->report) &&
	       reply_name(request);
}

static const struct param remove_params[] = { { "name", PARAM_TEXT, true },
	                                      { "dry_run", PARAM_FLAG, false },
	                                      { 0 } };

const struct method method_profile_remove = { "profile_remove", LANE_CHANGE, remove_params,
	                                      run_remove };
