#include "libpack/common/io.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { REMOVE_DEPTH_LIMIT = 512 };

static int64_t nanoseconds(struct timespec time)
{
	/* Unsigned, since a file may be dated centuries away. */
	return (int64_t)((uint64_t)time.tv_sec * 1000000000U + (uint64_t)time.tv_nsec);
}

struct stamp stamp_of(const struct stat *status)
{
	return (struct stamp){ status->st_dev, status->st_ino, (uint64_t)status->st_size,
		               nanoseconds(status->st_mtim), nanoseconds(status->st_ctim) };
}

struct stamp stamp_at(const char *path)
{
	struct stat status;
	return path && stat(path, &status) == 0 ? stamp_of(&status) : (struct stamp){ 0 };
}

bool stamp_same(const struct stamp *a, const struct stamp *b)
{
	return a->device == b->device && a->inode == b->inode && a->size == b->size &&
	       a->modified_ns == b->modified_ns && a->changed_ns == b->changed_ns;
}

bool occupy_standard_descriptors(void)
{
	struct pollfd standard[] = { { .fd = 0 }, { .fd = 1 }, { .fd = 2 } };
	if (poll(standard, 3, 0) <= 0)
		return true;
	for (int fd = 0; fd < 3; fd++)
		if ((standard[fd].revents & POLLNVAL) &&
		    open("/dev/null", fd ? O_RDONLY : O_WRONLY) < 0)
			return false;
	return true;
}

int64_t read_at(int fd, void *bytes, size_t size, uint64_t offset)
{
	size_t done = 0;
	while (done < size) {
		const ssize_t got =
			pread(fd, (char *)bytes + done, size - done, (off_t)(offset + done));
		if (got == 0)
			break;
		if (got > 0)
			done += (size_t)got;
		else if (errno != EINTR)
			return -1;
	}
	return (int64_t)done;
}

bool write_all(int fd, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		const ssize_t put = write(fd, (const char *)bytes + done, size - done);
		if (put >= 0)
			done += (size_t)put;
		else if (errno != EINTR)
			return false;
	}
	return true;
}

static bool fail_with(int cause)
{
	errno = cause;
	return false;
}

static bool read_open_file(int fd, size_t limit, struct buffer *out, struct stamp *stamp)
{
	struct stat status;
	if (fstat(fd, &status) != 0)
		return false;
	if (stamp)
		*stamp = stamp_of(&status);
	if (!S_ISREG(status.st_mode))
		return fail_with(S_ISDIR(status.st_mode) ? EISDIR : EINVAL);
	if ((uint64_t)status.st_size > limit)
		return fail_with(EFBIG);
	if (!buffer_reserve(out, (size_t)status.st_size))
		return fail_with(ENOMEM);
	const int64_t got = read_at(fd, out->data + out->length, (size_t)status.st_size, 0);
	buffer_truncate(out, out->length + (got > 0 ? (size_t)got : 0));
	return got >= 0;
}

bool read_file(int folder, const char *path, int flags, size_t limit, struct buffer *out,
               struct stamp *stamp)
{
	const int fd = openat(folder, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | flags);
	const bool ok = fd >= 0 && read_open_file(fd, limit, out, stamp);
	close_quietly(fd);
	return ok;
}

bool is_root_in_user_folder(const char *path)
{
	char nearest[PATH_MAX];
	struct stat status;
	if (geteuid() != 0)
		return false;
	snprintf(nearest, sizeof nearest, "%s", path);
	for (char *slash; stat(nearest, &status) != 0; *slash = '\0')
		if (!(slash = strrchr(nearest, '/')))
			return false;
	return status.st_uid != 0;
}

bool make_folders(const char *path, mode_t mode)
{
	if (mkdir(path, mode) == 0 || errno == EEXIST)
		return true;
	if (errno != ENOENT || !*path)
		return false;
	char partial[PATH_MAX];
	const size_t length = strlen(path);
	if (length >= sizeof partial)
		return fail_with(ENAMETOOLONG);
	for (size_t end = 1; end <= length; end++) {
		if (path[end] != '/' && path[end] != '\0')
			continue;
		memcpy(partial, path, end);
		partial[end] = '\0';
		if (mkdir(partial, mode) != 0 && errno != EEXIST)
			return false;
	}
	return true;
}

static bool remove_within(int folder, const char *path, int depth_left)
{
	struct stat status;
	if (fstatat(folder, path, &status, AT_SYMLINK_NOFOLLOW) != 0)
		return errno == ENOENT;
	if (!S_ISDIR(status.st_mode))
		return unlinkat(folder, path, 0) == 0 || errno == ENOENT;
	if (!depth_left)
		return fail_with(ELOOP);
	if ((status.st_mode & S_IRWXU) != S_IRWXU && fchmodat(folder, path, S_IRWXU, 0) != 0)
		return false;
	const int fd = openat(folder, path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	DIR *listing = fd < 0 ? NULL : fdopendir(fd);
	if (!listing) {
		close_quietly(fd);
		return false;
	}
	int cause = 0;
	for (const struct dirent *entry; (entry = readdir(listing));) {
		if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0 &&
		    !remove_within(fd, entry->d_name, depth_left - 1))
			cause = errno;
	}
	closedir(listing);
	return cause ? fail_with(cause) : unlinkat(folder, path, AT_REMOVEDIR) == 0;
}

bool remove_tree(int folder, const char *path)
{
	return remove_within(folder, path, REMOVE_DEPTH_LIMIT);
}
