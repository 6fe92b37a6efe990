/* Unix sockets, at paths of any length. */
#ifndef OS_SOCKET_H
#define OS_SOCKET_H

#include <stdbool.h>
#include <sys/types.h>

/* Each returns a descriptor, or -1. Connecting fails with EAGAIN rather than wait for room in the
 * listener's queue; the socket itself blocks. */
int os_socket_connect(const char *path);
/* Replaces whatever is at `path`, so the caller must hold the workspace's lock. Does not block. */
int os_socket_listen(const char *path);

/* Who made the other end of a connection. */
struct os_peer {
	uid_t uid;
	pid_t pid; /* 0 if the system does not tell */
};

/* Of a socket pair, NetBSD answers only for the second. */
bool os_socket_peer(int fd, struct os_peer *peer);
/* After the end of input: whether the peer has closed, rather than only stopped sending. Do not
 * rely on POLLHUP alone, which NetBSD may never report for a socket. */
bool os_socket_is_closed(int fd);

#endif
