#include "libpack/os/library.h"

#include "libpack/os/file.h"
#include "libpack/os/memory_file.h"
#include "libpack/os/system.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static bool fill(int fd, const void *bytes, size_t size)
{
	/* A write to a file is short only for lack of room, and then sets no errno. */
	errno = ENOSPC;
	return write(fd, bytes, size) == (ssize_t)size;
}

static bool load(struct os_library *library, const char *path, const char **refusal)
{
	library->handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
	if (library->handle)
		return true;
	/* The loader's message starts with our path, which means nothing to an author. */
	const char *cause = dlerror();
	const size_t length = strlen(path);
	if (cause && !strncmp(cause, path, length) && !strncmp(cause + length, ": ", 2))
		cause += length + 2;
	*refusal = cause ? cause : "the loader refused it";
	return false;
}

#if OS_LINUX

enum { PATH_SIZE = 64 };

/* By process id, because a debugger would read "self" as itself. */
static void name_descriptor(int fd, char *path)
{
	char process[24] = "";
	if (readlink("/proc/self", process, sizeof process - 1) <= 0)
		snprintf(process, sizeof process, "self");
	snprintf(path, PATH_SIZE, "/proc/%s/fd/%d", process, fd);
}

static bool is_loaded(const char *path)
{
	void *handle = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
	if (handle)
		dlclose(handle);
	return handle != NULL;
}

/* The loader identifies libraries by path, and would return an earlier one with this number. */
static bool find_unused_path(int *fd, char *path)
{
	for (name_descriptor(*fd, path); is_loaded(path); name_descriptor(*fd, path)) {
		const int higher = fcntl(*fd, F_DUPFD_CLOEXEC, *fd + 1);
		if (higher < 0)
			return false;
		close(*fd);
		*fd = higher;
	}
	return true;
}

bool os_library_open(struct os_library *library, const char *label, const void *bytes, size_t size,
                     const char **refusal)
{
	char path[PATH_SIZE];
	struct os_memory_file copy;
	*refusal = NULL;
	const bool ok = os_memory_file_create(&copy, label) && fill(copy.fd, bytes, size) &&
	                os_memory_file_seal(&copy) && find_unused_path(&copy.fd, path) &&
	                load(library, path, refusal);
	if (!ok)
		os_memory_file_close(&copy);
	library->fd = copy.fd;
	return ok;
}

/* One linked with -z nodelete stays loaded, so its path must never name another file. */
static bool keeps_descriptor(const struct os_library *library)
{
	char path[PATH_SIZE];
	name_descriptor(library->fd, path);
	return is_loaded(path);
}

#else

bool os_library_open(struct os_library *library, const char *label, const void *bytes, size_t size,
                     const char **refusal)
{
	(void)label;
	char path[PATH_MAX];
	*refusal = NULL;
	library->fd = os_open_temporary("plugin", path);
	if (library->fd < 0)
		return false;
	const bool ok = fill(library->fd, bytes, size) && load(library, path, refusal);
	const int cause = errno;
	unlink(path);
	if (!ok)
		close(library->fd);
	errno = cause;
	return ok;
}

static bool keeps_descriptor(const struct os_library *library)
{
	(void)library;
	return false;
}

#endif

void os_library_close(struct os_library *library)
{
	if (!library->handle)
		return;
	dlclose(library->handle);
	library->handle = NULL;
	if (!keeps_descriptor(library))
		close(library->fd);
}
