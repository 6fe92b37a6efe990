#include "libpack/common/socket_path.h"

#include "libpack/common/io.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { BACKLOG = 4096 };

/* A path too long for an address is reached through a descriptor of its folder, left in *folder. */
static bool make_address(const char *path, struct sockaddr_un *address, int *folder)
{
	*address = (struct sockaddr_un){ .sun_family = AF_UNIX };
	const size_t room = sizeof address->sun_path;
	if ((size_t)snprintf(address->sun_path, room, "%s", path) < room)
		return true;
	char above[PATH_MAX];
	const char *name = strrchr(path, '/');
	errno = ENAMETOOLONG;
	if (!name || (size_t)(name - path) >= sizeof above)
		return false;
	snprintf(above, sizeof above, "%.*s", (int)(name - path), path);
	*folder = open(above, O_PATH | O_DIRECTORY | O_CLOEXEC);
	return *folder >= 0 && (size_t)snprintf(address->sun_path, room, "/proc/self/fd/%d%s",
	                                        *folder, name) < room;
}

static bool connect_to(int fd, const struct sockaddr_un *address)
{
	while (connect(fd, (const struct sockaddr *)address, sizeof *address) != 0)
		if (errno != EINTR)
			return false;
	return true;
}

static bool listen_at(int fd, const struct sockaddr_un *address)
{
	return (unlink(address->sun_path) == 0 || errno == ENOENT) &&
	       bind(fd, (const struct sockaddr *)address, sizeof *address) == 0 &&
	       chmod(address->sun_path, 0600) == 0 && listen(fd, BACKLOG) == 0;
}

static int open_socket(const char *path, int flags,
                       bool (*attach)(int fd, const struct sockaddr_un *address))
{
	struct sockaddr_un address;
	int folder = -1, fd = -1;
	if (make_address(path, &address, &folder))
		fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | flags, 0);
	if (fd >= 0 && !attach(fd, &address)) {
		close_quietly(fd);
		fd = -1;
	}
	close_quietly(folder);
	return fd;
}

int socket_connect(const char *path)
{
	return open_socket(path, 0, connect_to);
}

int socket_listen(const char *path)
{
	return open_socket(path, SOCK_NONBLOCK, listen_at);
}
