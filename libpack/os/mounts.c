#include "libpack/os/mounts.h"

#include "libpack/os/system.h"

#include <fcntl.h>
#include <poll.h>

int os_mounts_open(void)
{
#if OS_LINUX
	return open("/proc/self/mounts", O_RDONLY | O_CLOEXEC);
#else
	return -1;
#endif
}

bool os_mounts_changed(int fd)
{
	struct pollfd table = { fd, POLLPRI, 0 };
	return fd >= 0 && poll(&table, 1, 0) > 0;
}
