/* Unix sockets at paths of any length. Both return a descriptor, or -1 with errno set. */
#ifndef COMMON_SOCKET_PATH_H
#define COMMON_SOCKET_PATH_H

int socket_connect(const char *path);
/* Replaces whatever is at `path`, so the caller must hold the workspace's lock. Does not block. */
int socket_listen(const char *path);

#endif
