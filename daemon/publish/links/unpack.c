#include "daemon/publish/links/unpack.h"

#include "libpack/common/segments.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
	UNPACK_LIMIT_GIB = 32,
	MIB = 1 << 20,
	FILE_MODE = 0444,
	PROGRAM_MODE = 0555,
	FOLDER_MODE = 0555
};

struct unpacking {
	const struct listing *listing;
	struct report *report;
	const char *path, *task;
	int folder, *file;
	text_list subfolders; /* parents first */
	const char *last_key; /* of the file before this one */
	uint64_t done, total;
};

static const char *path_to_depth(struct arena *arena, const char *path, size_t depth)
{
	size_t length;
	const char *last = path_segment(path, depth, &length);
	return arena_slice(arena, path, (size_t)(last - path) + length);
}

/* Gfx/x and gfx/y are one folder, which is spelled as its first file spells it. Adds the folders
 * of `key`, each with its '/'. */
static void add_merged_folders(struct buffer *out, const struct listing *listing, const char *key)
{
	size_t depth = 0, length;
	for (const char *end = key; (end = strchr(end, '/')); depth++) {
		const struct listed_file *first =
			listing_first_under(listing, key, (size_t)(++end - key));
		const char *segment = path_segment(first->path, depth, &length);
		buffer_add(out, segment, length + 1);
	}
}

static const char *merged_path(struct buffer *out, const struct listing *listing,
                               const struct listed_file *file)
{
	buffer_truncate(out, 0);
	add_merged_folders(out, listing, file->key);
	buffer_add_text(out, path_name(file->path));
	return buffer_text(out);
}

static bool has_other_name_on_disk(const struct listing *listing, const struct listed_file *file)
{
	return file->disk_path && site_is_folder(&listing->pack->site);
}

const char *listed_path(struct arena *arena, const struct listing *listing, const char *key)
{
	const struct listed_file *file = listing_find(listing, key);
	/* A name with a backslash is listed as a path, but is one file in a folder pack. */
	if (file && has_other_name_on_disk(listing, file))
		return file->disk_path;
	if (!file)
		file = listing_first_under(listing, arena_printf(arena, "%s/", key),
		                           strlen(key) + 1);
	if (!file)
		return NULL;
	const char *path = file->path;
	if (listing->pack->site.archived)
		path = merged_path(arena_buffer(arena), listing, file);
	else if (has_other_name_on_disk(listing, file) &&
	         count_slashes(file->disk_path) == count_slashes(path))
		path = file->disk_path;
	return path_to_depth(arena, path, count_slashes(key));
}

static bool check_room(struct unpacking *work)
{
	const uint64_t limit = (uint64_t)UNPACK_LIMIT_GIB << 30;
	LIST_EACH (file, &work->listing->files) {
		if (file->size > limit - work->total)
			return report_fail(work->report, PACK_ERROR_REFUSED,
			                   "its files come to more than the limit of %d GiB",
			                   UNPACK_LIMIT_GIB);
		work->total += file->size;
	}
	struct statvfs disk;
	if (fstatvfs(work->folder, &disk) != 0 || !disk.f_blocks)
		return true;
	const uint64_t free_bytes = (uint64_t)disk.f_bavail * disk.f_frsize;
	return work->total <= free_bytes ||
	       report_fail(work->report, PACK_ERROR_REFUSED,
	                   "it needs %llu MiB, and the free space for %s is %llu MiB",
	                   (unsigned long long)(work->total / MIB + 1), work->path,
	                   (unsigned long long)(free_bytes / MIB));
}

/* A name that the file system cannot take is the entry's fault, and spares the other entries. */
static bool fail_to_write(struct unpacking *work, const char *path)
{
	if (errno == ENAMETOOLONG || errno == EEXIST || errno == ENOTDIR || errno == EILSEQ ||
	    errno == EINVAL)
		return report_fail(work->report, PACK_ERROR_DAMAGED, "%s cannot be a file: %s",
		                   path, strerror(errno));
	return report_errno(work->report, "cannot write %s/%s", work->path, path);
}

/* Keys are sorted, so the folders shared with the file before have been made. */
static bool make_new_folders(struct unpacking *work, const char *key, const char *path)
{
	size_t depth = 0;
	for (const char *end = key; (end = strchr(end, '/')); depth++) {
		if (strncmp(key, work->last_key, (size_t)(++end - key)) == 0)
			continue;
		const char *folder = path_to_depth(work->report->arena, path, depth);
		if (mkdirat(work->folder, folder, 0700) != 0)
			return fail_to_write(work, path);
		LIST_ADD(work->report->arena, &work->subfolders, folder);
	}
	return true;
}

static bool write_block(void *context, const void *bytes, size_t size)
{
	struct unpacking *work = context;
	if (!write_all(*work->file, bytes, size))
		return report_errno(work->report, "cannot write under %s", work->path);
	work->done += size;
	return report_progress(work->report, work->task, work->done, work->total);
}

static bool unpack_file(struct unpacking *work, const struct listed_file *file, const char *path)
{
	const bool has_folder = make_new_folders(work, file->key, path);
	work->last_key = file->key;
	if (!has_folder)
		return false;
	*work->file = openat(work->folder, path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
	                     file->executable ? PROGRAM_MODE : FILE_MODE);
	if (*work->file < 0)
		return fail_to_write(work, path);
	bool ok = listing_read(work->listing, file, write_block, work, work->report);
	const int closed = close(*work->file);
	*work->file = -1;
	if (ok && closed != 0)
		ok = fail_to_write(work, path);
	if (!ok && unlinkat(work->folder, path, 0) != 0)
		return report_errno(work->report, "cannot remove %s/%s", work->path, path);
	return ok;
}

static bool seal_folders(struct unpacking *work)
{
	LIST_EACH (folder, &work->subfolders) {
		if (fchmodat(work->folder, *folder, FOLDER_MODE, 0) != 0)
			return report_errno(work->report, "cannot protect %s/%s", work->path,
			                    *folder);
	}
	return fchmod(work->folder, FOLDER_MODE) == 0 ||
	       report_errno(work->report, "cannot protect %s", work->path);
}

bool unpack_listing(const struct listing *listing, const char *path, text_list *left_out,
                    struct report *report)
{
	struct arena *arena = report->arena;
	struct unpacking work = {
		.listing = listing,
		.report = report,
		.path = path,
		.task = arena_printf(arena, "unpacking %s", listing->pack->id.text),
		.file = arena_own_fd(arena, -1),
		.last_key = "",
	};
	if (mkdir(path, 0700) != 0 ||
	    (work.folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
		return report_errno(report, "cannot make %s", path);
	arena_own_fd(arena, work.folder);
	if (!check_room(&work))
		return false;
	struct buffer *spelling = arena_buffer(arena);
	LIST_EACH (file, &listing->files) {
		if (unpack_file(&work, file, merged_path(spelling, listing, file)))
			continue;
		if (!left_out || report->code != PACK_ERROR_DAMAGED)
			return false;
		LIST_ADD(arena, left_out, report->message);
	}
	return seal_folders(&work);
}
