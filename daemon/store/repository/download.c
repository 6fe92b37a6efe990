#include "daemon/store/repository/download.h"

#include "daemon/index/catalog/folder.h"
#include "daemon/index/pack/name.h"
#include "daemon/store/archive/entries.h"
#include "daemon/store/disk/paths.h"
#include "daemon/store/repository/agent.h"
#include "daemon/store/repository/files.h"
#include "daemon/store/repository/transfer.h"
#include "daemon/store/repository/url.h"
#include "daemon/support/parallel.h"
#include "libpack/common/io.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { BLOCK_SIZE = 1 << 16 };

const char *cache_path(const struct repo_job *job, const char *hash, const char *suffix)
{
	return arena_printf(job->report->arena, "%s/files/%s%s", job->cache, hash, suffix);
}

/* Readers have their files open, and writers have claimed theirs. PACK_CACHE may name a folder that
 * has other things too. */
void download_cache_clear(const struct repo_job *job, text_list *cleared)
{
	struct arena *arena = job->report->arena, *scratch = arena_child(arena);
	const char *folder = arena_path(arena, job->cache, "files");
	const entry_list entries = folder_entries(arena, folder);
	bool had_any = false;
	LIST_EACH (entry, &entries) {
		const char *path = arena_path(scratch, folder, entry->name);
		const char *suffix = entry->name + strcspn(entry->name, ".");
		const bool is_partial =
			strcmp(suffix, ".part") == 0 || strcmp(suffix, ".delta") == 0;
		if (is_digest(arena_slice(scratch, entry->name, (size_t)(suffix - entry->name))) &&
		    (!is_partial || file_claim(scratch, path))) {
			had_any = true;
			if (!job->dry_run && unlink(path) != 0 && errno != ENOENT)
				report_notice(job->report, "cannot delete %s: %s", path,
				              strerror(errno));
		}
		arena_reset(scratch);
	}
	if (had_any)
		LIST_ADD(arena, cleared, folder);
}

/* Hashes and copies in one pass, so that what was checked is what is used. A file that is not the
 * right one only sets *fault. */
static bool take_bytes(struct report *report, struct download *download, int fd, const char **fault)
{
	const struct staged *copy = download->copy;
	if (download->bytes)
		buffer_truncate(download->bytes, 0);
	if (copy && lseek(copy->fd, 0, SEEK_CUR) != 0 &&
	    (ftruncate(copy->fd, 0) != 0 || lseek(copy->fd, 0, SEEK_SET) != 0))
		return staged_fail(copy, report);
	struct sha256_ctx hash;
	sha256_init(&hash);
	uint8_t block[BLOCK_SIZE];
	uint64_t done = 0;
	for (int64_t size = BLOCK_SIZE; size == BLOCK_SIZE && done <= download->blob.size;
	     done += (uint64_t)size) {
		if ((size = read_at(fd, block, sizeof block, done)) < 0) {
			*fault = strerror(errno);
			return true;
		}
		sha256_update(&hash, (size_t)size, block);
		if (download->bytes)
			buffer_add(download->bytes, block, (size_t)size);
		if (copy && !staged_write(copy, block, (size_t)size, report))
			return false;
		if (done && !report_progress(report, "checking", done,
		                             download->size_is_limit ? 0 : download->blob.size))
			return false;
	}
	if (download->bytes)
		buffer_check(download->bytes);
	const char *found = digest_finish(report->arena, &hash);
	if (strcmp(found, download->blob.hash) != 0)
		*fault = download->size_is_limit
		                 ? arena_printf(report->arena, "its SHA-256 is %s, not %s", found,
		                                download->blob.hash)
		                 : "it does not have the signed hash, so it was changed or is "
		                   "incomplete";
	return true;
}

static bool try_file(struct report *report, struct download *download, const char *path,
                     const char **fault)
{
	*fault = NULL;
	const int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (fd < 0) {
		*fault = strerror(errno);
		return true;
	}
	int *owned = arena_own_fd(report->arena, fd);
	const bool ok = take_bytes(report, download, fd, fault);
	close_quietly(fd);
	*owned = -1;
	if (ok && !*fault)
		download->path = path;
	return ok;
}

/* While another job is fetching the same file, this one keeps out of its way. */
static bool choose_part(struct repo_job *job, struct download *download)
{
	if (!download->part) {
		download->part = cache_path(job, download->blob.hash, ".part");
		download->claim = file_claim(job->report->arena, download->part);
		if (!download->claim && !(download->part = agent_temporary(job)))
			return false;
	}
	download->was_resumed = stamp_at(download->part).size > 0;
	return true;
}

static void release_part(struct repo_job *job, struct download *download)
{
	if (!download->claim || !download->part)
		return;
	const char *cached = cache_path(job, download->blob.hash, "");
	const bool is_whole = download->path == download->part;
	if (is_whole && !download->bytes && rename(download->part, cached) == 0)
		download->path = cached;
	else if (is_whole ? download->bytes != NULL
	                  : download->path || !stamp_at(download->part).size)
		unlink(download->part);
	close_quietly(*download->claim);
	*download->claim = -1;
}

static void note_cause(struct arena *arena, struct download *download, const char *url,
                       const char *cause)
{
	LIST_ADD(arena, &download->causes,
	         arena_printf(arena, "%s: %s", url_shown(arena, url), cause));
}

/* Tries local mirrors at once. Gives the transfer for the next other one, or one with no URL. */
static bool next_attempt(struct repo_job *job, struct download *download, struct transfer *transfer)
{
	struct arena *arena = job->report->arena;
	*transfer = (struct transfer){ TRANSFER_RESUME, .size = download->blob.size };
	while (!download->path && download->attempts < download->mirrors.count) {
		const char *url = download->mirrors.at[download->attempts++], *fault;
		if (download->name)
			url = url_join(arena, url, download->name);
		if (!url_is_local(url)) {
			transfer->url = url;
			return job->offline ||
			       (choose_part(job, download) && (transfer->path = download->part));
		}
		if (!try_file(job->report, download, url, &fault))
			return false;
		if (fault)
			note_cause(arena, download, url, fault);
	}
	return true;
}

static bool take_transfer(struct repo_job *job, struct download *download,
                          const struct transfer *transfer)
{
	const char *fault = transfer->detail;
	if (transfer->outcome == TRANSFER_DONE &&
	    !try_file(job->report, download, download->part, &fault))
		return false;
	if (download->path)
		return true;
	if (transfer->outcome == TRANSFER_DONE || transfer->outcome == TRANSFER_TOO_LARGE) {
		if (truncate(download->part, 0) != 0)
			return report_errno(job->report, "cannot empty %s", download->part);
		/* The wrong bytes may have been those from before. */
		if (download->was_resumed) {
			download->attempts--;
			return true;
		}
	}
	note_cause(job->report->arena, download, transfer->url, fault);
	return true;
}

struct round {
	const struct report *report;
	transfer_list transfers;
	LIST(struct download *) downloads; /* of each transfer */
};

/* A file that fails here is tried again by take_transfer(), for its message. */
static void try_arrived(void *context, size_t place, struct arena *scratch)
{
	const struct round *round = context;
	struct download *download = round->downloads.at[place];
	struct report report = report_for_thread(round->report, scratch);
	const char *fault;
	if (round->transfers.at[place].outcome == TRANSFER_DONE)
		try_file(&report, download, download->part, &fault);
}

/* One attempt for each file that is still lacking. */
static bool run_round(struct repo_job *job, const download_list *downloads, const char *task,
                      bool *is_last)
{
	struct arena *arena = job->report->arena;
	struct round round = { .report = job->report };
	LIST_EACH (download, downloads) {
		struct transfer transfer;
		if (!next_attempt(job, download, &transfer))
			return false;
		if (transfer.url) {
			LIST_ADD(arena, &round.transfers, transfer);
			LIST_ADD(arena, &round.downloads, download);
		}
	}
	*is_last = !round.transfers.count;
	if (!transfers_run(job, &round.transfers, AWAIT_ALL, task))
		return false;
	parallel_for(round.downloads.count, try_arrived, &round);
	for (size_t i = 0; i < round.downloads.count; i++)
		if (!round.downloads.at[i]->path &&
		    !take_transfer(job, round.downloads.at[i], &round.transfers.at[i]))
			return false;
	return true;
}

bool downloads_run(struct repo_job *job, const download_list *downloads, const char *task)
{
	/* Without a cache, the parts go to the agent's folder. */
	make_folders(cache_path(job, "", ""), 0700);
	LIST_EACH (download, downloads) {
		const char *fault;
		if (!try_file(job->report, download, cache_path(job, download->blob.hash, ""),
		              &fault))
			return false;
	}
	bool ok = true;
	for (bool is_last = false; ok && !is_last;)
		ok = run_round(job, downloads, task, &is_last);
	LIST_EACH (download, downloads)
		release_part(job, download);
	return ok;
}

static bool fail_to_download(struct report *report, const char *cause)
{
	return report_fail(report, PACK_ERROR_IO, "cannot download %s\n  nothing was installed",
	                   cause);
}

bool download_url(struct repo_job *job, const char *url, const char *hash, const char **path)
{
	struct report *report = job->report;
	struct arena *arena = report->arena;
	const char *name = url_file_name(arena, url), *folder = agent_temporary(job);
	if (hash && !is_digest(hash = name_of(arena, hash).key))
		return report_fail(
			report, PACK_ERROR_USAGE,
			"--sha256 takes 64 hexadecimal digits, as sha256sum prints them");
	if (!folder || !folder_make(folder, report))
		return false;
	*path = arena_path(arena, folder, *name ? name : "download.zip");
	const struct unpack_limit limit =
		unpack_limit_for(path_nearest_folder(arena, hash ? job->cache : folder), arena);
	if (!hash) {
		struct transfer transfer = { TRANSFER_GET, url, *path, .size = limit.left };
		if (!transfers_run(job, &(transfer_list){ &transfer, 1, 1 }, AWAIT_ALL,
		                   "downloading"))
			return false;
		if (transfer.outcome == TRANSFER_TOO_LARGE)
			transfer.detail =
				arena_printf(arena, "it is larger than %s", limit.description);
		return transfer.outcome == TRANSFER_DONE ||
		       fail_to_download(report, transfer_failure(arena, &transfer));
	}
	struct download download = { { &url, 1, 1 },
		                     .blob = { hash, limit.left },
		                     .size_is_limit = true };
	if (!downloads_run(job, &(download_list){ &download, 1, 1 }, "downloading"))
		return false;
	if (!download.path)
		return fail_to_download(report,
		                        texts_join(arena, &download.causes, "\n  ", SIZE_MAX));
	return symlink(download.path, *path) == 0 || report_errno(report, "cannot make %s", *path);
}
