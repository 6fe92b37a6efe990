#include "libpack/os/socket.h"

#include "libpack/os/file.h"
#include "libpack/os/system.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#ifdef __FreeBSD__
#include <sys/ucred.h>
#endif

enum { BACKLOG = 4096 };

/* A short, temporary name for a folder whose path is too long for a socket's address. */
struct short_name {
	char path[40];
	int fd;
};

#if OS_LINUX

static bool short_name_make(struct short_name *name, const char *folder)
{
	name->fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
	snprintf(name->path, sizeof name->path, "/proc/self/fd/%d", name->fd);
	return name->fd >= 0;
}

static void short_name_drop(struct short_name *name)
{
	close_quietly(name->fd);
}

#else

#define LINK_NAME "/to"

/* A symbolic link in a private folder. That is under /tmp, since $TMPDIR may be long itself. */
static bool short_name_make(struct short_name *name, const char *folder)
{
	char private_folder[] = "/tmp/libpack-XXXXXX";
	if (!mkdtemp(private_folder))
		return false;
	snprintf(name->path, sizeof name->path, "%s" LINK_NAME, private_folder);
	return symlink(folder, name->path) == 0;
}

static void short_name_drop(struct short_name *name)
{
	if (!*name->path)
		return;
	const int cause = errno;
	unlink(name->path);
	name->path[strlen(name->path) - strlen(LINK_NAME)] = '\0';
	rmdir(name->path);
	errno = cause;
}

#endif

/* `path` is absolute. */
static bool make_address(const char *path, struct sockaddr_un *address, struct short_name *folder)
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
	return short_name_make(folder, above) &&
	       (size_t)snprintf(address->sun_path, room, "%s%s", folder->path, name) < room;
}

static bool connect_to(int fd, const struct sockaddr_un *address)
{
	while (connect(fd, (const struct sockaddr *)address, sizeof *address) != 0)
		if (errno != EINTR)
			return false;
	return fcntl(fd, F_SETFL, 0) == 0;
}

static bool listen_at(int fd, const struct sockaddr_un *address)
{
	return (unlink(address->sun_path) == 0 || errno == ENOENT) &&
	       bind(fd, (const struct sockaddr *)address, sizeof *address) == 0 &&
	       chmod(address->sun_path, 0600) == 0 && listen(fd, BACKLOG) == 0;
}

static int open_socket(const char *path, bool (*attach)(int fd, const struct sockaddr_un *address))
{
	struct sockaddr_un address;
	struct short_name folder = { .fd = -1 };
	int fd = -1;
	if (make_address(path, &address, &folder))
		fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (fd >= 0 && !attach(fd, &address)) {
		close_quietly(fd);
		fd = -1;
	}
	short_name_drop(&folder);
	return fd;
}

int os_socket_connect(const char *path)
{
	return open_socket(path, connect_to);
}

int os_socket_listen(const char *path)
{
	return open_socket(path, listen_at);
}

/* POSIX has no way to ask, so even a portable build uses each system's own option. */
bool os_socket_peer(int fd, struct os_peer *peer)
{
#if defined(__FreeBSD__)
	struct xucred found = { 0 };
	socklen_t size = sizeof found;
	const bool ok = getsockopt(fd, SOL_LOCAL, LOCAL_PEERCRED, &found, &size) == 0 &&
	                found.cr_version == XUCRED_VERSION;
	*peer = (struct os_peer){ found.cr_uid, found.cr_pid };
#elif defined(__NetBSD__)
	struct unpcbid found = { 0 };
	socklen_t size = sizeof found;
	const bool ok = getsockopt(fd, SOL_LOCAL, LOCAL_PEEREID, &found, &size) == 0;
	*peer = (struct os_peer){ found.unp_euid, found.unp_pid };
#elif defined(__linux__)
	struct ucred found = { 0 };
	socklen_t size = sizeof found;
	const bool ok = getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &found, &size) == 0;
	*peer = (struct os_peer){ found.uid, found.pid };
#else
	gid_t group;
	peer->pid = 0;
	const bool ok = getpeereid(fd, &peer->uid, &group) == 0;
#endif
	return ok;
}

bool os_socket_is_closed(int fd)
{
	return send(fd, "", 0, MSG_NOSIGNAL | MSG_DONTWAIT) < 0 &&
	       (errno == EPIPE || errno == ENOTCONN);
}
