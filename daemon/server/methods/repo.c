/* The repositories of packd.conf: repo_list, repo_add and repo_remove. */
#include "daemon/server/methods/describe.h"
#include "daemon/server/methods/methods.h"
#include "daemon/server/methods/repo_job.h"
#include "daemon/store/repository/url.h"

static void describe_repositories(struct request *request, const struct repository_config *all,
                                  size_t count)
{
	struct buffer *out = request->result;
	json_array(out, "repositories");
	for (size_t i = 0; i < count; i++) {
		json_object(out, NULL);
		json_text(out, "name", all[i].name);
		json_array(out, "urls");
		LIST_EACH (url, &all[i].urls)
			json_text(out, NULL, url_shown(request->arena, *url));
		json_end_array(out);
		json_text(out, "trust", all[i].trust ? all[i].trust : "");
		json_texts(out, "packs", all[i].packs.at, all[i].packs.count);
		json_end_object(out);
	}
	json_end_array(out);
}

static bool run_list(struct request *request)
{
	const repository_configs *all = &request->snapshot->catalog->config.repositories;
	describe_repositories(request, all->at, all->count);
	return true;
}

const struct method method_repo_list = { "repo_list", LANE_LOOP, NULL, run_list };

static bool run_add(struct request *request)
{
	struct repository_config added = { param_text(request, "name"),
		                           param_texts(request, "urls"),
		                           param_text(request, "trust"),
		                           .packs = param_texts(request, "packs") };
	if (!repo_add(param_job(request), &request->snapshot->catalog->config,
	              param_text(request, "folder"), &added))
		return false;
	mark_committed(request);
	describe_repositories(request, &added, 1);
	return true;
}

static const struct param add_params[] = {
	{ "name", PARAM_TEXT, true },    { "urls", PARAM_TEXTS, true },
	{ "trust", PARAM_TEXT, false },  { "packs", PARAM_TEXTS, false },
	{ "folder", PARAM_TEXT, false }, JOB_PARAMS
};

const struct method method_repo_add = { "repo_add", LANE_JOB, add_params, run_add };

static bool run_remove(struct request *request)
{
	const struct config *config = &request->snapshot->catalog->config;
	const struct repository_config *removed =
		config_repository(config, param_text(request, "name"), &request->report);
	if (!removed || !repo_remove(param_job(request), config->path, removed->name))
		return false;
	mark_committed(request);
	describe_repositories(request, removed, 1);
	return true;
}

static const struct param remove_params[] = { { "name", PARAM_TEXT, true }, JOB_PARAMS };

const struct method method_repo_remove = { "repo_remove", LANE_JOB, remove_params, run_remove };
