/* restore and prune. */
#include "daemon/publish/links/extract.h"
#include "daemon/server/methods/describe.h"
#include "daemon/server/methods/methods.h"
#include "daemon/server/methods/repo_job.h"
#include "daemon/server/profiles.h"
#include "daemon/store/repository/download.h"
#include "libpack/zip/nested.h"

#include <fcntl.h>
#include <unistd.h>

static void describe_items(struct request *request, const trash_list *items)
{
	struct buffer *out = request->result;
	json_array(out, "packs");
	LIST_EACH (item, items) {
		json_object(out, NULL);
		json_text(out, "id", item->id.text);
		json_text(out, "version", item->version_text);
		if (item->removed_ns)
			describe_time(request, (uint64_t)(item->removed_ns / 1000000000));
		json_text(out, "path", item->origin);
		json_text(out, "trash", item->path);
		json_end_object(out);
	}
	json_end_array(out);
}

static bool run_restore(struct request *request)
{
	const struct store store = store_of(request);
	const struct remove_request restore = { param_texts(request, "specs"),
		                                param_flag(request, "dry_run") };
	trash_list items;
	if (!(restore.specs.count ? store_restore(&store, &restore, &items, &request->report)
	                          : store_list_trash(&store, &items, &request->report)))
		return false;
	request->committed = restore.specs.count && !restore.dry_run;
	describe_items(request, &items);
	return true;
}

static const struct param restore_params[] = { { "specs", PARAM_TEXTS, false },
	                                       { "dry_run", PARAM_FLAG, false },
	                                       { 0 } };

const struct method method_restore = { "restore", LANE_JOB, restore_params, run_restore };

static bool empty_trash_and_caches(struct request *request, const struct store *store, bool dry_run)
{
	text_list deleted = { 0 };
	if (!store_empty_trash(store, dry_run, &deleted, &request->report))
		return false;
	download_cache_clear(param_job(request), &deleted);
	extract_clear(arena_path(request->arena, request->workspace->cache_folder, EXTRACTED_NAME),
	              dry_run, &deleted, request->arena);
	const char *copies =
		arena_path(request->arena, request->workspace->cache_folder, INFLATED_FOLDER);
	if (access(copies, F_OK) == 0 && (dry_run || remove_tree(AT_FDCWD, copies)))
		LIST_ADD(request->arena, &deleted, copies);
	json_texts(request->result, "paths", deleted.at, deleted.count);
	return true;
}

static bool run_prune(struct request *request)
{
	const struct store store = store_of(request);
	struct prune_request prune = { .folder = param_text(request, "folder"),
		                       .dry_run = param_flag(request, "dry_run") };
	trash_list pruned;
	if (param_flag(request, "trash"))
		return empty_trash_and_caches(request, &store, prune.dry_run);
	if (request->workspace->temporary)
		return report_fail(&request->report, PACK_ERROR_REFUSED,
		                   "with --fresh, prune cannot know which packs are in use\n  try: "
		                   "packctl prune");
	if (!profiles_add_used(request->workspace, request->snapshot, &prune.used,
	                       &request->report) ||
	    !store_prune(&store, &prune, &pruned, &request->report))
		return false;
	mark_committed(request);
	describe_items(request, &pruned);
	return true;
}

static const struct param prune_params[] = {
	{ "trash", PARAM_FLAG, false },
	{ "folder", PARAM_TEXT, false },
	{ "cache", PARAM_TEXT, false },
	{ "dry_run", PARAM_FLAG, false },
	{ 0 },
};

const struct method method_prune = { "prune", LANE_CHANGE, prune_params, run_prune };
