#include "daemon/store/disk/staged.h"

#include "daemon/index/catalog/folder.h"
#include "daemon/store/disk/paths.h"
#include "libpack/common/io.h"
#include "libpack/os/thread.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#define HIDDEN_PREFIX ".packd-"

enum { COMPARE_BLOCK = 1 << 16 };

static const char *hidden_path(struct arena *arena, const char *folder)
{
	struct timespec now = { 0 };
	clock_gettime(CLOCK_REALTIME, &now);
	return arena_printf(arena, "%s/" HIDDEN_PREFIX "%llx-%llx%lx", folder,
	                    (unsigned long long)os_thread_id(), (unsigned long long)now.tv_sec,
	                    (unsigned long)now.tv_nsec);
}

static void discard(void *resource)
{
	const struct staged *staged = resource;
	if (staged->fd >= 0 && staged->hidden)
		unlink(staged->path);
	close_quietly(staged->fd);
}

static bool is_hidden_name(const char *name)
{
	const size_t length = strlen(HIDDEN_PREFIX);
	return strncmp(name, HIDDEN_PREFIX, length) == 0 && strchr(name + length, '-') &&
	       !name[length + strspn(name + length, "0123456789abcdef-")];
}

/* A hidden file is locked while it is in use, so one that is not was left by a crash. */
static void remove_abandoned(const char *path)
{
	DIR *folder = opendir(path);
	if (!folder)
		return;
	for (const struct dirent *entry; (entry = readdir(folder));) {
		if (!is_hidden_name(entry->d_name))
			continue;
		const int fd = openat(dirfd(folder), entry->d_name,
		                      O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
		if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0)
			unlinkat(dirfd(folder), entry->d_name, 0);
		close_quietly(fd);
	}
	closedir(folder);
}

static void create_hidden(struct staged *staged, struct arena *owner)
{
	remove_abandoned(staged->folder);
	staged->hidden = true;
	/* Until it is locked, another writer may take it for abandoned. Where locking fails, none
	 * will. */
	for (struct stat status;;) {
		staged->path = hidden_path(owner, staged->folder);
		staged->fd = open(staged->path, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666);
		if (staged->fd < 0 || flock(staged->fd, LOCK_EX) != 0 ||
		    fstat(staged->fd, &status) != 0 || status.st_nlink)
			return;
		close_quietly(staged->fd);
		staged->fd = -1;
	}
}

struct staged *staged_create(struct arena *owner, const char *folder, struct report *report)
{
	struct staged *staged = NEW(owner, struct staged);
	*staged = (struct staged){ .fd = -1, .folder = arena_text(owner, folder) };
	arena_defer(owner, discard, staged);
	char path[OS_UNNAMED_PATH_SIZE];
	staged->fd = os_open_unnamed(folder, path);
	if (staged->fd >= 0)
		staged->path = arena_text(owner, path);
	else if (errno == EOPNOTSUPP)
		create_hidden(staged, owner);
	return staged->fd >= 0 || staged_fail(staged, report) ? staged : NULL;
}

bool staged_write(const struct staged *staged, const void *bytes, size_t size,
                  struct report *report)
{
	return write_all(staged->fd, bytes, size) || staged_fail(staged, report);
}

bool staged_write_at(const struct staged *staged, const void *bytes, size_t size, uint64_t offset,
                     struct report *report)
{
	return lseek(staged->fd, (off_t)offset, SEEK_SET) < 0
	               ? staged_fail(staged, report)
	               : staged_write(staged, bytes, size, report);
}

bool staged_fail(const struct staged *staged, struct report *report)
{
	const bool full = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
	report_format_errno(report, "cannot write in %s", staged->folder);
	return report_fail(report, report->code, "%s\n  try: %s", report->message,
	                   full ? "make room there, and run the command again"
	                        : "see that the folder is there and can be written");
}

static bool has_same_bytes(int own, const char *path, struct arena *scratch)
{
	char *ours = arena_alloc(scratch, 2, COMPARE_BLOCK), *theirs = ours + COMPARE_BLOCK;
	const int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	bool same = fd >= 0;
	int64_t got = COMPARE_BLOCK;
	for (uint64_t offset = 0; same && got == COMPARE_BLOCK; offset += COMPARE_BLOCK) {
		got = read_at(own, ours, COMPARE_BLOCK, offset);
		same = got >= 0 && read_at(fd, theirs, COMPARE_BLOCK, offset) == got &&
		       memcmp(ours, theirs, (size_t)got) == 0;
	}
	close_quietly(fd);
	return same;
}

static bool has_same_files(const char *ours, const char *theirs, struct arena *outer)
{
	struct arena *arena = arena_child(outer), *scratch = arena_child(arena);
	entry_list own = { 0 }, other = { 0 };
	bool same = folder_list_at(arena, ours, &own) && folder_list_at(arena, theirs, &other) &&
	            own.count == other.count;
	for (size_t i = 0; same && i < own.count; i++) {
		const char *a = arena_path(scratch, ours, own.at[i].name);
		const char *b = arena_path(scratch, theirs, own.at[i].name);
		same = own.at[i].type == ENTRY_FOLDER
		               ? has_same_files(a, b, scratch)
		               : has_same_bytes(
					 *arena_own_fd(scratch, open(a, O_RDONLY | O_CLOEXEC)), b,
					 scratch);
		arena_reset(scratch);
	}
	arena_free(arena);
	return same;
}

bool staged_equals(const struct staged *staged, const char *path, struct arena *scratch)
{
	return path_is_folder(staged->path) ? has_same_files(staged->path, path, scratch)
	                                    : has_same_bytes(staged->fd, path, scratch);
}

const char *staged_reword(const struct staged *staged, const char *text, const char *shown,
                          struct arena *arena)
{
	struct buffer *out = arena_buffer(arena);
	for (const char *found; (found = strstr(text, staged->path));) {
		buffer_add(out, text, (size_t)(found - text));
		buffer_add_text(out, shown);
		text = found + strlen(staged->path);
	}
	buffer_add_text(out, text);
	return buffer_text(out);
}

bool staged_link(const struct staged *staged, const char *to)
{
	if (staged->hidden)
		return os_rename_new(staged->path, to);
	return linkat(AT_FDCWD, staged->path, AT_FDCWD, to, AT_SYMLINK_FOLLOW) == 0;
}

bool sync_files(const text_list *paths)
{
	/* One sync of the file system also waits for what others have written. */
	enum { MOST_SYNCED_SINGLY = 8 };
	if (paths->count > MOST_SYNCED_SINGLY)
		return os_sync_trees(paths->at, paths->count);
	LIST_EACH (path, paths) {
		const int fd = open(*path, O_RDONLY | O_CLOEXEC);
		const bool ok = fd >= 0 && fsync(fd) == 0;
		close_quietly(fd);
		if (!ok)
			return false;
	}
	return true;
}

bool sync_parent(const char *path)
{
	char folder[PATH_MAX];
	const char *slash = strrchr(path, '/');
	snprintf(folder, sizeof folder, "%.*s", slash ? (int)(slash - path) + 1 : 0, path);
	const int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	/* EINVAL: this file system cannot sync folders, and so nothing more can be done. */
	const bool ok = fd >= 0 && (fsync(fd) == 0 || errno == EINVAL);
	close_quietly(fd);
	return ok;
}

static bool link_over(const struct staged *staged, const char *path, const char *temporary)
{
	if (staged_link(staged, path))
		return true;
	if (errno != EEXIST || !staged_link(staged, temporary))
		return false;
	if (rename(temporary, path) == 0)
		return true;
	const int cause = errno;
	unlink(temporary);
	errno = cause;
	return false;
}

bool staged_replace(const struct staged *staged, const char *path, struct report *report)
{
	const char *temporary = hidden_path(report->arena, staged->folder);
	return (fsync(staged->fd) == 0 && link_over(staged, path, temporary) &&
	        sync_parent(path)) ||
	       staged_fail(staged, report);
}
