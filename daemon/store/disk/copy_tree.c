#include "daemon/store/disk/copy_tree.h"

#include "daemon/store/disk/paths.h"
#include "libpack/common/io.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* A file has this name until it is whole. */
#define UNFINISHED ".packd-copy"

enum { DEPTH_LIMIT = 200, PERMISSIONS = 0777 };

struct tree_copy {
	dev_t device; /* of the original */
	char block[1 << 16];
};

/* A name in an open folder. */
struct folder_entry {
	int folder;
	const char *name;
};

static bool fail_with(int cause)
{
	errno = cause;
	return false;
}

/* Not every file system keeps these, and the contents matter more. */
static void copy_attributes(int fd, const struct stat *status)
{
	const struct timespec times[] = { status->st_atim, status->st_mtim };
	(void)fchmod(fd, status->st_mode & PERMISSIONS);
	(void)futimens(fd, times);
}

static bool copy_file(struct tree_copy *copy, struct folder_entry from, struct folder_entry to,
                      const struct stat *status)
{
	const int in = openat(from.folder, from.name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
	const bool is_clear = in >= 0 && remove_tree(to.folder, UNFINISHED);
	const int out = is_clear ? openat(to.folder, UNFINISHED,
	                                  O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)
	                         : -1;
	bool ok = out >= 0;
	int64_t got = 1;
	for (uint64_t at = 0; ok && got; at += (uint64_t)got) {
		got = read_at(in, copy->block, sizeof copy->block, at);
		ok = got >= 0 && write_all(out, copy->block, (size_t)got);
	}
	if (ok)
		copy_attributes(out, status);
	ok = ok && fsync(out) == 0 && renameat(to.folder, UNFINISHED, to.folder, to.name) == 0;
	const int cause = errno;
	if (!ok && out >= 0)
		unlinkat(to.folder, UNFINISHED, 0);
	close_quietly(in);
	close_quietly(out);
	return ok || fail_with(cause);
}

static bool copy_link(struct tree_copy *copy, struct folder_entry from, struct folder_entry to)
{
	const ssize_t length =
		readlinkat(from.folder, from.name, copy->block, sizeof copy->block - 1);
	if (length < 0)
		return false;
	copy->block[length] = '\0';
	return symlinkat(copy->block, to.folder, to.name) == 0;
}

static bool copy_entry(struct tree_copy *copy, struct folder_entry from, struct folder_entry to,
                       int depth);

static bool copy_children(struct tree_copy *copy, DIR *from, int to, int depth)
{
	for (;;) {
		errno = 0;
		const struct dirent *entry = readdir(from);
		if (!entry)
			return !errno;
		const char *name = entry->d_name;
		if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0 &&
		    !copy_entry(copy, (struct folder_entry){ dirfd(from), name },
		                (struct folder_entry){ to, name }, depth))
			return false;
	}
}

static int open_folder(struct folder_entry entry)
{
	return openat(entry.folder, entry.name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

/* EINVAL: this file system cannot sync folders. */
static bool sync_folder(int fd)
{
	return fsync(fd) == 0 || errno == EINVAL;
}

static bool copy_folder(struct tree_copy *copy, struct folder_entry from, struct folder_entry to,
                        const struct stat *status, int depth)
{
	if (!depth)
		copy->device = status->st_dev;
	/* Removing the original would empty whatever is mounted in it. */
	if (status->st_dev != copy->device || depth == DEPTH_LIMIT)
		return fail_with(depth == DEPTH_LIMIT ? ELOOP : EBUSY);
	if (mkdirat(to.folder, to.name, 0700) != 0 && errno != EEXIST)
		return false;
	const int out = open_folder(to), in = out < 0 ? -1 : open_folder(from);
	DIR *listing = in < 0 ? NULL : fdopendir(in);
	bool ok = listing && copy_children(copy, listing, out, depth + 1);
	if (ok)
		copy_attributes(out, status);
	ok = ok && sync_folder(out);
	const int cause = errno;
	if (listing)
		closedir(listing);
	else
		close_quietly(in);
	close_quietly(out);
	return ok || fail_with(cause);
}

static bool copy_entry(struct tree_copy *copy, struct folder_entry from, struct folder_entry to,
                       int depth)
{
	struct stat status, there;
	if (fstatat(from.folder, from.name, &status, AT_SYMLINK_NOFOLLOW) != 0)
		return false;
	if (S_ISDIR(status.st_mode))
		return copy_folder(copy, from, to, &status, depth);
	if (fstatat(to.folder, to.name, &there, AT_SYMLINK_NOFOLLOW) == 0)
		return (there.st_size == status.st_size &&
		        (there.st_mode & S_IFMT) == (status.st_mode & S_IFMT)) ||
		       fail_with(EEXIST);
	if (S_ISREG(status.st_mode))
		return copy_file(copy, from, to, &status);
	if (S_ISLNK(status.st_mode))
		return copy_link(copy, from, to);
	return S_ISFIFO(status.st_mode)
	               ? mkfifoat(to.folder, to.name, status.st_mode & PERMISSIONS) == 0
	               : fail_with(ENOTSUP);
}

static int open_parent(const char *path)
{
	char parent[PATH_MAX];
	snprintf(parent, sizeof parent, "%.*s", (int)(path_name(path) - path), path);
	return open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

bool copy_tree(const char *from, const char *to)
{
	struct tree_copy copy;
	const int fd = open_parent(to);
	const bool ok = fd >= 0 &&
	                copy_entry(&copy, (struct folder_entry){ AT_FDCWD, from },
	                           (struct folder_entry){ fd, path_name(to) }, 0) &&
	                sync_folder(fd);
	close_quietly(fd);
	return ok;
}

bool remove_copy(const char *to)
{
	const int fd = open_parent(to);
	const bool ok = fd < 0 ? errno == ENOENT
	                       : remove_tree(fd, path_name(to)) && remove_tree(fd, UNFINISHED);
	close_quietly(fd);
	return ok;
}
