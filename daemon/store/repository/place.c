#include "daemon/store/repository/place.h"

#include "daemon/store/disk/paths.h"
#include "daemon/store/repository/agent.h"
#include "daemon/store/repository/files.h"
#include "daemon/store/repository/transfer.h"
#include "daemon/store/repository/url.h"
#include "daemon/support/map.h"
#include "libpack/common/io.h"

#include <errno.h>
#include <string.h>

const char *place_staging(struct repo_job *job, const char *place)
{
	struct arena *arena = job->report->arena;
	if (url_is_local(place))
		return path_nearest_folder(arena, place);
	if (strncmp(place, "s3://", strlen("s3://")) == 0) {
		const char *path = agent_temporary(job);
		return path ? path_parent(arena, path) : NULL;
	}
	report_format(job->report, PACK_ERROR_USAGE,
	              "cannot write to %s\n  try: a folder, which you then copy to the server, or "
	              "s3://BUCKET/PATH",
	              url_shown(arena, place));
	return NULL;
}

static bool prepare_put(struct repo_job *job, const char *place, const struct upload *upload,
                        transfer_list *transfers)
{
	const char *path = agent_temporary(job);
	if (!path || !(staged_link(upload->file, path) || staged_fail(upload->file, job->report)))
		return false;
	LIST_ADD(job->report->arena, transfers,
	         (struct transfer){ TRANSFER_PUT, url_join(job->report->arena, place, upload->name),
	                            path, .size = stamp_at(path).size });
	return true;
}

static bool run_puts(struct repo_job *job, const transfer_list *transfers, bool *conflicts)
{
	if (!transfers_run(job, transfers, STOP_AT_FAILURE, "uploading"))
		return false;
	LIST_EACH (each, transfers) {
		if (conflicts && each->outcome == TRANSFER_CONFLICT)
			*conflicts = true;
		else if (each->outcome && each->outcome != TRANSFER_DONE)
			return report_fail(job->report, PACK_ERROR_IO, "cannot write %s",
			                   transfer_failure(job->report->arena, each));
	}
	return true;
}

static bool add_to_folder(const char *place, const upload_list *uploads, struct report *report)
{
	struct arena *arena = report->arena;
	text_list staged = { 0 }, one_in_each = { 0 };
	struct map folders = { 0 };
	LIST_EACH (upload, uploads)
		LIST_ADD(arena, &staged, upload->file->path);
	if (!sync_files(&staged))
		return staged_fail(uploads->at[0].file, report);
	LIST_EACH (upload, uploads) {
		const char *path = url_join(arena, place, upload->name),
			   *folder = path_parent(arena, path);
		if (map_add(arena, &folders, folder)) {
			LIST_ADD(arena, &one_in_each, path);
			if (!folder_make(folder, report))
				return false;
		}
		/* One that is there already may be left from a copy that was cut short. */
		if (!staged_link(upload->file, path) &&
		    !(errno == EEXIST ? staged_replace(upload->file, path, report)
		                      : staged_fail(upload->file, report)))
			return false;
	}
	LIST_EACH (path, &one_in_each)
		if (!sync_parent(*path) || !sync_parent(path_parent(arena, *path)))
			return report_errno(report, "cannot write %s", *path);
	return true;
}

bool place_add(struct repo_job *job, const char *place, const upload_list *uploads)
{
	transfer_list transfers = { 0 };
	if (url_is_local(place))
		return !uploads->count || add_to_folder(place, uploads, job->report);
	LIST_EACH (upload, uploads)
		if (!prepare_put(job, place, upload, &transfers))
			return false;
	return run_puts(job, &transfers, NULL);
}

bool place_put(struct repo_job *job, const char *place, const char *name,
               const struct buffer *bytes, const char *condition, bool *conflicts)
{
	if (url_is_local(place)) {
		const char *path = url_join(job->report->arena, place, name);
		*conflicts = *condition == '*' && path_exists(path);
		return *conflicts || file_put(path, bytes, NULL, job->report);
	}
	if (!*condition)
		return report_fail(job->report, PACK_ERROR_IO,
		                   "%s gives no ETag, so another publisher's work could be lost",
		                   url_shown(job->report->arena, place));
	const char *folder = place_staging(job, place);
	const struct upload upload = { name,
		                       folder ? stage_bytes(folder, bytes, job->report) : NULL };
	transfer_list transfers = { 0 };
	if (!upload.file || !prepare_put(job, place, &upload, &transfers))
		return false;
	transfers.at[0].condition = condition;
	return run_puts(job, &transfers, conflicts);
}
