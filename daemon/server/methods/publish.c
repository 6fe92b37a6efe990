/* What a publisher does: repo_init, repo_keys, publish and yank. */
#include "daemon/server/methods/describe.h"
#include "daemon/server/methods/methods.h"
#include "daemon/server/methods/repo_job.h"
#include "daemon/store/repository/publisher.h"

/* clang-format off */
#define PUBLISHER_PARAMS(is_signed) \
	{ "place", PARAM_TEXT, true }, { "signer", PARAM_TEXT, is_signed }, { "expires", PARAM_COUNT, false }, \
	JOB_PARAMS
/* clang-format on */

static struct publisher param_publisher(const struct request *request)
{
	return (struct publisher){ param_text(request, "place"), param_text(request, "signer"),
		                   param_given(request, "expires"),
		                   param_count(request, "expires", 0) };
}

static bool run_init(struct request *request)
{
	const struct publisher publisher = param_publisher(request);
	const char *fingerprint;
	if (!repo_init(param_job(request), &publisher, &fingerprint))
		return false;
	mark_committed(request);
	json_text(request->result, "fingerprint", fingerprint);
	return true;
}

static const struct param init_params[] = { PUBLISHER_PARAMS(true) };

const struct method method_repo_init = { "repo_init", LANE_JOB, init_params, run_init };

static bool run_keys(struct request *request)
{
	const struct publisher publisher = param_publisher(request);
	const text_list added = param_texts(request, "add"),
			retired = param_texts(request, "retire");
	text_list fingerprints = { 0 };
	if (!repo_keys(param_job(request), &publisher, &added, &retired, &fingerprints))
		return false;
	if (publisher.signer)
		mark_committed(request);
	json_texts(request->result, "keys", fingerprints.at, fingerprints.count);
	return true;
}

static const struct param keys_params[] = { { "add", PARAM_TEXTS, false },
	                                    { "retire", PARAM_TEXTS, false },
	                                    PUBLISHER_PARAMS(false) };

const struct method method_repo_keys = { "repo_keys", LANE_JOB, keys_params, run_keys };

static bool run_publish(struct request *request)
{
	const struct publisher publisher = param_publisher(request);
	const text_list paths = param_texts(request, "files");
	listed_array published = { 0 };
	if (!repo_publish(param_job(request), &publisher, request->snapshot->catalog, &paths,
	                  param_text(request, "version"), &published))
		return false;
	mark_committed(request);
	describe_listed(request, &published);
	return true;
}

static const struct param publish_params[] = { { "files", PARAM_TEXTS, false },
	                                       { "version", PARAM_TEXT, false },
	                                       PUBLISHER_PARAMS(true) };

const struct method method_publish = { "publish", LANE_JOB, publish_params, run_publish };

static bool run_yank(struct request *request)
{
	const struct publisher publisher = param_publisher(request);
	const char *reason = param_given(request, "reason") ? param_text(request, "reason") : "";
	listed_array changed = { 0 };
	if (!repo_yank(param_job(request), &publisher, param_text(request, "spec"),
	               param_flag(request, "undo") ? NULL : reason, &changed))
		return false;
	mark_committed(request);
	describe_listed(request, &changed);
	return true;
}

static const struct param yank_params[] = { { "spec", PARAM_TEXT, true },
	                                    { "reason", PARAM_TEXT, false },
	                                    { "undo", PARAM_FLAG, false },
	                                    PUBLISHER_PARAMS(true) };

const struct method method_yank = { "yank", LANE_JOB, yank_params, run_yank };
