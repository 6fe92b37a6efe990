#include "libpack/os/memory_file.h"

#include "libpack/os/file.h"
#include "libpack/os/system.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

void os_memory_file_close(struct os_memory_file *file)
{
	close_quietly(file->fd);
	close_quietly(file->read_only);
	*file = (struct os_memory_file){ -1, -1 };
}

#if OS_LINUX

bool os_memory_file_create(struct os_memory_file *file, const char *label)
{
	*file = (struct os_memory_file){ memfd_create(label, MFD_CLOEXEC | MFD_ALLOW_SEALING), -1 };
	return file->fd >= 0;
}

bool os_memory_file_seal(struct os_memory_file *file)
{
	return fcntl(file->fd, F_ADD_SEALS,
	             F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK | F_SEAL_SEAL) == 0;
}

bool os_memory_file_is_sealed(int fd)
{
	const int needed = F_SEAL_WRITE | F_SEAL_SHRINK, seals = fcntl(fd, F_GET_SEALS);
	return seals >= 0 && (seals & needed) == needed;
}

#else

bool os_memory_file_create(struct os_memory_file *file, const char *label)
{
	(void)label;
	char path[PATH_MAX];
	*file = (struct os_memory_file){ os_open_temporary("memory", path), -1 };
	if (file->fd < 0)
		return false;
	file->read_only = open(path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
	if (unlink(path) == 0 && file->read_only >= 0)
		return true;
	os_memory_file_close(file);
	return false;
}

bool os_memory_file_seal(struct os_memory_file *file)
{
	if (dup3(file->read_only, file->fd, O_CLOEXEC) < 0)
		return false;
	close_quietly(file->read_only);
	file->read_only = -1;
	return true;
}

bool os_memory_file_is_sealed(int fd)
{
	const int flags = fcntl(fd, F_GETFL);
	return flags >= 0 && (flags & O_ACCMODE) == O_RDONLY;
}

#endif
