#include "daemon/support/durable.h"

#include "libpack/common/io.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

static bool write_new(int folder, const char *name, const void *bytes, size_t size, bool durable)
{
	const int fd =
		openat(folder, name, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
	if (fd >= 0 && write_all(fd, bytes, size) && (!durable || fsync(fd) == 0))
		return close(fd) == 0;
	close_quietly(fd);
	return false;
}

enum replace_outcome replace_file(const char *folder, const char *name, const void *bytes,
                                  size_t size, bool durable, pack_error *error)
{
	char staged[NAME_MAX + 1];
	snprintf(staged, sizeof staged, "%s.new", name);
	enum replace_outcome outcome = REPLACE_FAILED;
	const int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd >= 0 && write_new(fd, staged, bytes, size, durable) &&
	    renameat(fd, staged, fd, name) == 0) {
		/* EINVAL: this file system cannot sync folders, and so nothing more can be done. */
		outcome = !durable || fsync(fd) == 0 || errno == EINVAL ? REPLACE_DONE
		                                                        : REPLACE_UNSYNCED;
	}
	if (outcome != REPLACE_DONE)
		error_format_errno(error, "cannot write %s/%s", folder, name);
	if (outcome == REPLACE_FAILED && fd >= 0)
		unlinkat(fd, staged, 0);
	close_quietly(fd);
	return outcome;
}
