#include "libpack/os/unmount.h"

#include "libpack/os/process.h"

#include <errno.h>
#include <sys/mount.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

/* The kernel may answer stat() from its cache, but never this. */
bool os_mount_is_dead(const char *path)
{
	struct statvfs status;
	return statvfs(path, &status) != 0 &&
	       (errno == ENOTCONN || errno == ECONNABORTED || errno == ENXIO);
}

/* The two calls have nothing in common, so PORTABLE=1 cannot try the other one. */
#if defined(__linux__)

bool os_unmount(const char *path)
{
	if (umount2(path, MNT_DETACH | UMOUNT_NOFOLLOW) == 0)
		return true;
	if (errno != EPERM)
		return false;
	/* An ordinary user has to ask the program that mounted it. */
	const char *const arguments[] = { "fusermount3", "-u", "-z", "-q", "--", path, NULL };
	pid_t child;
	int status = 0;
	errno = posix_spawnp(&child, arguments[0], NULL, NULL, (char *const *)arguments, environ);
	if (errno)
		return false;
	while (waitpid(child, &status, 0) < 0 && errno == EINTR)
		continue;
	errno = EPERM;
	return status == 0;
}

#else

bool os_unmount(const char *path)
{
	return unmount(path, MNT_FORCE) == 0;
}

#endif
