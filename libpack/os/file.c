#include "libpack/os/file.h"

#include "libpack/os/system.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#if OS_LINUX && !defined(RENAME_NOREPLACE) /* older C libraries */
#include <sys/syscall.h>
#define RENAME_NOREPLACE 1
#define RENAME_EXCHANGE 2
#define renameat2(...) syscall(SYS_renameat2, __VA_ARGS__)
#endif

void close_quietly(int fd)
{
	const int cause = errno;
	if (fd >= 0)
		close(fd);
	errno = cause;
}

const char *os_temporary_folder(void)
{
	const char *folder = getenv("TMPDIR");
	return folder && *folder ? folder : "/tmp";
}

int os_open_temporary(const char *kind, char path[PATH_MAX])
{
	if (snprintf(path, PATH_MAX, "%s/libpack-%s-XXXXXX", os_temporary_folder(), kind) <
	    PATH_MAX)
		return mkostemp(path, O_CLOEXEC);
	errno = ENAMETOOLONG;
	return -1;
}

static bool rename_if_absent(const char *from, const char *to)
{
	struct stat status;
	if (lstat(to, &status) == 0)
		errno = EEXIST;
	return errno == ENOENT && rename(from, to) == 0;
}

bool os_is_nofollow_error(int cause)
{
#ifdef EFTYPE
	if (cause == EFTYPE) /* NetBSD */
		return true;
#endif
	return cause == ELOOP || cause == EMLINK; /* the latter on FreeBSD */
}

static int64_t clock_ns(clockid_t clock)
{
	struct timespec now;
	return clock_gettime(clock, &now) == 0 ? (int64_t)now.tv_sec * 1000000000 + now.tv_nsec : 0;
}

#if OS_LINUX

int os_open_unnamed(const char *folder, char path[OS_UNNAMED_PATH_SIZE])
{
	const int fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
	if (fd >= 0)
		snprintf(path, OS_UNNAMED_PATH_SIZE, "/proc/self/fd/%d", fd);
	else if (errno == EISDIR) /* a kernel without O_TMPFILE */
		errno = EOPNOTSUPP;
	return fd;
}

bool os_rename_new(const char *from, const char *to)
{
	return renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0 ||
	       (errno == EINVAL && rename_if_absent(from, to));
}

bool os_rename_exchange(const char *a, const char *b)
{
	return renameat2(AT_FDCWD, a, AT_FDCWD, b, RENAME_EXCHANGE) == 0;
}

/* One sync of the file system is far quicker than one for each file. */
bool os_sync_trees(const char *const *paths, size_t count)
{
	if (!count)
		return true;
	const int fd = open(paths[0], O_RDONLY | O_CLOEXEC);
	const bool ok = fd >= 0 && syncfs(fd) == 0;
	close_quietly(fd);
	return ok;
}

int64_t os_file_clock_ns(void)
{
	return clock_ns(CLOCK_REALTIME_COARSE);
}

#else

int os_open_unnamed(const char *folder, char path[OS_UNNAMED_PATH_SIZE])
{
	(void)folder;
	*path = '\0';
	errno = EOPNOTSUPP;
	return -1;
}

bool os_rename_new(const char *from, const char *to)
{
	return rename_if_absent(from, to);
}

bool os_rename_exchange(const char *a, const char *b)
{
	(void)a;
	(void)b;
	errno = EINVAL;
	return false;
}

static int sync_entry(const char *path, const struct stat *status, int type, struct FTW *position)
{
	(void)status;
	(void)position;
	if (type == FTW_SL)
		return 0;
	const int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	/* EINVAL: this file system cannot sync folders. */
	const bool ok = fd >= 0 && (fsync(fd) == 0 || errno == EINVAL);
	close_quietly(fd);
	return ok ? 0 : -1;
}

bool os_sync_trees(const char *const *paths, size_t count)
{
	enum { OPEN_FOLDERS = 8 };
	for (size_t i = 0; i < count; i++)
		if (nftw(paths[i], sync_entry, OPEN_FOLDERS, FTW_PHYS | FTW_DEPTH) != 0)
			return false;
	return true;
}

/* A kernel may date files by the last tick of its timer, which is 10 ms old at 100 Hz. */
int64_t os_file_clock_ns(void)
{
	enum { TICK_NS = 10000000 };
	return clock_ns(CLOCK_REALTIME) - TICK_NS;
}

#endif
