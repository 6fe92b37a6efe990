#include "libpack/os/folder.h"

#include "libpack/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#if OS_LINUX

#include <sys/syscall.h>

_Static_assert(offsetof(struct dirent, d_name) == 19, "struct dirent is what getdents64 gives");

void os_folder_open(struct os_folder *folder, int fd)
{
	folder->fd = fd;
	folder->failure = 0;
	folder->at = folder->size = 0;
}

/* getdents64 spares the 32 KiB allocation and two system calls that opendir() costs per folder. */
static const struct dirent *read_entry(struct os_folder *folder)
{
	if (folder->at == folder->size) {
		const long size =
			syscall(SYS_getdents64, folder->fd, folder->block, sizeof folder->block);
		if (size < 0)
			folder->failure = errno;
		if (size <= 0)
			return NULL;
		folder->at = 0;
		folder->size = (size_t)size;
	}
	const struct dirent *entry = (const void *)(folder->block + folder->at);
	folder->at += entry->d_reclen;
	return entry;
}

#else

void os_folder_open(struct os_folder *folder, int fd)
{
	const int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	*folder = (struct os_folder){ .fd = fd, .stream = copy < 0 ? NULL : fdopendir(copy) };
	if (!folder->stream) {
		folder->failure = errno;
		close_quietly(copy);
	}
}

static const struct dirent *read_entry(struct os_folder *folder)
{
	if (!folder->stream)
		return NULL;
	errno = 0;
	const struct dirent *entry = readdir(folder->stream);
	if (!entry)
		folder->failure = errno;
	return entry;
}

#endif

const char *os_folder_next(struct os_folder *folder, unsigned *type)
{
	const struct dirent *entry = read_entry(folder);
	if (!entry)
		return NULL;
	struct stat status;
	*type = entry->d_type;
	if (*type == DT_UNKNOWN &&
	    fstatat(folder->fd, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0)
		*type = IFTODT(status.st_mode);
	return entry->d_name;
}

bool os_folder_close(struct os_folder *folder)
{
#if !OS_LINUX
	if (folder->stream)
		closedir(folder->stream);
#endif
	errno = folder->failure;
	return !folder->failure;
}
