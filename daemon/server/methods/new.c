#include "daemon/server/methods/methods.h"
#include "daemon/store/moves.h"
#include "daemon/store/paths.h"

#include <string.h>

static const char *starter_info(struct arena *arena, const char *id)
{
	const char *dot = strrchr(id, '.');
	return arena_printf(arena,
	                    "# See pack-info(5). Put the pack's files beside this one.\n"
	                    "title: %s\n"
	                    "version: 0.1\n"
	                    "license: Unspecified\n"
	                    "tags: mod\n"
	                    "\n"
	                    "# requires <org.example.base>\n"
	                    "# recommends <org.example.music>\n"
	                    "# alias: feature.example\n",
	                    dot ? dot + 1 : id);
}

static bool is_free(const struct request *request, const char *id, const char *path,
                    struct report *report)
{
	const struct name name = name_of(request->arena, id);
	const struct pack_run copies = catalog_copies(request->snapshot->catalog, &name);
	struct stat status;
	return (!copies.count && lstat(path, &status) != 0) ||
	       report_fail(report, PACK_ERROR_REFUSED,
	                   "%s exists already, at %s\n  try: edit that pack, or choose another id",
	                   id, copies.count ? copies.at[0]->site.path : path);
}

static bool create(struct request *request, const char *id, const char *root, const char *path)
{
	struct report *report = &request->report;
	struct moves moves = { .report = report };
	if (!make_folders(root, 0777))
		return report_errno(report, "cannot make %s", root);
	const struct staged *info = staged_create(request->arena, root, report);
	if (!info || !moves_lock(&moves, root) || !is_free(request, id, path, report))
		return false;
	const char *text = starter_info(request->arena, id), *trashed;
	if (!write_all(info->fd, text, strlen(text)))
		return staged_fail(info, report);
	moves_folder(&moves, path);
	return moves_place(&moves, root, info, arena_path(request->arena, path, "Info"),
	                   &trashed) &&
	       moves_commit(&moves, request->workspace->state_folder);
}

static bool run_new(struct request *request)
{
	struct report *report = &request->report;
	const char *id = id_given(param_text(request, "id"), report);
	const char *root =
		id ? first_writable_root(&request->snapshot->catalog->config, report) : NULL;
	if (!root)
		return false;
	const char *path =
		arena_path(request->arena, root, pack_file_name(request->arena, id, NULL));
	json_text(request->result, "path", path);
	buffer_text(request->result);
	if (param_flag(request, "dry_run"))
		return is_free(request, id, path, report);
	request->committed = create(request, id, root, path);
	return request->committed;
}

static const struct param params[] = { { "id", PARAM_TEXT, true },
	                               { "dry_run", PARAM_FLAG, false },
	                               { 0 } };

const struct method method_new = { "new", LANE_JOB, params, run_new };
