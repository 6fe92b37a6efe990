#include "daemon/server/methods/repo_job.h"

#include "daemon/server/methods/describe.h"
#include "daemon/store/disk/paths.h"

#include <unistd.h>

/* The client's folder, if it is there or can be made; else `fallback` in one of the workspace's. */
static const char *param_folder(struct request *request, const char *name, const char *parent,
                                const char *fallback)
{
	const char *folder = param_text(request, name);
	const char *nearest =
		folder && *folder == '/' ? path_nearest_folder(request->arena, folder) : NULL;
	return nearest && (nearest == folder || access(nearest, W_OK) == 0)
	               ? folder
	               : arena_path(request->arena, parent, fallback);
}

struct repo_job *param_job(struct request *request)
{
	const struct workspace *workspace = request->workspace;
	struct repo_job *job = NEW(request->arena, struct repo_job);
	*job = (struct repo_job){
		&request->report,
		param_text(request, "agent"),
		param_folder(request, "cache", workspace->cache_folder, "downloads"),
		param_folder(request, "seen", workspace->state_folder, "repositories"),
		workspace->state_folder,
		store_of(request).receipts,
		request->snapshot->catalog->config.formats,
		param_flag(request, "offline"),
		.dry_run = param_flag(request, "dry_run")
	};
	return job;
}

void describe_listed(struct request *request, const listed_array *packs)
{
	struct buffer *out = request->result;
	json_array(out, "packs");
	LIST_EACH (pack, packs) {
		json_object(out, NULL);
		json_text(out, "id", pack->id);
		json_text(out, "version", pack->version);
		json_text(out, "repository", pack->repository);
		json_text(out, "title", pack->title);
		json_end_object(out);
	}
	json_end_array(out);
}
