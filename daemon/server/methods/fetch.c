/* What a workspace asks of its repositories: search, outdated, fetch and download. */
#include "daemon/server/methods/describe.h"
#include "daemon/server/methods/methods.h"
#include "daemon/server/methods/repo_job.h"
#include "daemon/store/repository/download.h"
#include "daemon/store/repository/fetched.h"

static bool run_search(struct request *request)
{
	const char *text = param_text(request, "text");
	listed_array found = { 0 };
	if (!repo_search(param_job(request), request->snapshot->catalog, text ? text : "", &found))
		return false;
	describe_listed(request, &found);
	return true;
}

static const struct param search_params[] = { { "text", PARAM_TEXT, false }, JOB_PARAMS };

const struct method method_search = { "search", LANE_JOB, search_params, run_search };

static bool run_outdated(struct request *request)
{
	struct buffer *out = request->result;
	outdated_array packs = { 0 };
	request->gives_order = true;
	if (!repo_outdated(param_job(request), request->snapshot, &packs))
		return false;
	json_array(out, "packs");
	LIST_EACH (pack, &packs) {
		json_object(out, NULL);
		json_text(out, "id", pack->id);
		json_text(out, "loaded", pack->loaded);
		json_text(out, "allowed", pack->allowed);
		json_text(out, "newest", pack->newest);
		json_end_object(out);
	}
	json_end_array(out);
	return true;
}

static const struct param outdated_params[] = { JOB_PARAMS };

const struct method method_outdated = { "outdated", LANE_JOB, outdated_params, run_outdated };

static bool fetch(struct request *request, struct repo_job *job, struct fetch_outcome *outcome)
{
	const struct fetch_request asked = {
		.specs = param_texts(request, "specs"),
		.choices = { .with = param_texts(request, "with"),
		             .without = param_texts(request, "without"),
		             .no_recommends = param_flag(request, "no_recommends") },
		.will_load = param_flag(request, "load"),
		.allows_plugins = param_flag(request, "allow_plugins"),
		.from = param_text(request, "from"),
	};
	struct list_file lock;
	/* The change that follows would be refused. */
	if (request->is_bisecting &&
	    (asked.will_load || param_given(request, "lock") || param_flag(request, "upgrade")))
		return refuse_during_bisect(&request->report);
	if (param_given(request, "lock"))
		return param_list(request, "lock", &lock) &&
		       repo_fetch_lock(job, request->snapshot, &lock, asked.from, outcome);
	return (param_flag(request, "upgrade") ? repo_fetch_upgrades : repo_fetch_specs)(
		job, request->snapshot, &asked, outcome);
}

static bool run_fetch(struct request *request)
{
	struct repo_job *job = param_job(request);
	struct fetch_outcome outcome = { 0 };
	if (fetched_recover(&request->snapshot->catalog->config.roots, request->arena)) {
		json_bool(request->result, "again", true);
		return true;
	}
	if (!fetch(request, job, &outcome))
		return false;
	request->committed = !job->dry_run && outcome.paths.count;
	json_texts(request->result, "paths", outcome.paths.at, outcome.paths.count);
	json_texts(request->result, "yanked", outcome.yanked.at, outcome.yanked.count);
	describe_listed(request, &outcome.packs);
	describe_changes(request, &outcome.steps);
	return true;
}

static const struct param fetch_params[] = {
	{ "specs", PARAM_TEXTS, false },        { "with", PARAM_TEXTS, false },
	{ "without", PARAM_TEXTS, false },      { "no_recommends", PARAM_FLAG, false },
	{ "load", PARAM_FLAG, false },          { "upgrade", PARAM_FLAG, false },
	{ "lock", PARAM_FILE, false },          { "from", PARAM_TEXT, false },
	{ "allow_plugins", PARAM_FLAG, false }, JOB_PARAMS,
};

const struct method method_fetch = { "fetch", LANE_JOB, fetch_params, run_fetch };

static bool run_download(struct request *request)
{
	const char *path;
	if (!download_url(param_job(request), param_text(request, "url"),
	                  param_text(request, "sha256"), &path))
		return false;
	json_text(request->result, "path", path);
	return true;
}

static const struct param download_params[] = { { "url", PARAM_TEXT, true },
	                                        { "sha256", PARAM_TEXT, false },
	                                        JOB_PARAMS };

const struct method method_download = { "download", LANE_JOB, download_params, run_download };
