#include "daemon/store/repository/files.h"

#include "daemon/store/disk/paths.h"
#include "libpack/common/io.h"
#include "libpack/os/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>

enum { LOCK_POLL_MS = 10 };

const struct staged *stage_bytes(const char *folder, const struct buffer *bytes,
                                 struct report *report)
{
	buffer_check(bytes);
	const struct staged *staged = staged_create(report->arena, folder, report);
	return staged && staged_write(staged, bytes->data, bytes->length, report) ? staged : NULL;
}

bool file_put(const char *path, const struct buffer *first, const struct buffer *second,
              struct report *report)
{
	const char *folder = path_parent(report->arena, path);
	const struct staged *staged =
		folder_make(folder, report) ? stage_bytes(folder, first, report) : NULL;
	return staged && (!second || staged_write(staged, second->data, second->length, report)) &&
	       staged_replace(staged, path, report);
}

/* False with errno set, which is ECANCELED if the report has failed. */
static bool await_lock(struct arena *owner, int fd, struct report *report)
{
	if (fd < 0)
		return false;
	arena_own_fd(owner, fd);
	while (flock(fd, LOCK_EX | LOCK_NB) != 0) {
		if (errno != EWOULDBLOCK && errno != EINTR)
			return false;
		if (!report_progress(report, "waiting for another writer", 0, 0)) {
			errno = ECANCELED;
			return false;
		}
		sleep_ms(LOCK_POLL_MS);
	}
	return true;
}

bool folder_lock(struct arena *owner, const char *folder, struct report *report)
{
	if (await_lock(owner, open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC), report))
		return true;
	/* NFS locks only files that are open for writing. */
	if (errno == EBADF &&
	    await_lock(owner,
	               open(arena_path(owner, folder, ".lock"), O_RDWR | O_CREAT | O_CLOEXEC, 0666),
	               report))
		return true;
	return errno != ECANCELED && report_errno(report, "cannot lock %s", folder);
}

int *file_claim(struct arena *owner, const char *path)
{
	int *fd = arena_own_fd(owner, open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666));
	struct stat opened, named;
	/* Its last holder may have renamed it between the opening and the locking. */
	if (*fd >= 0 && flock(*fd, LOCK_EX | LOCK_NB) == 0 && fstat(*fd, &opened) == 0 &&
	    lstat(path, &named) == 0 && opened.st_ino == named.st_ino)
		return fd;
	close_quietly(*fd);
	*fd = -1;
	return NULL;
}
