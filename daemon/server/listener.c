#include "daemon/server/listener.h"

#include "daemon/server/rpc.h"
#include "daemon/support/log.h"
#include "libpack/os/socket.h"

#include <errno.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

enum { SPARE_FDS = 64 };

static void turn_away(int fd, const char *why)
{
	struct buffer line = { 0 };
	log_message(LOG_LEVEL_WARNING, "turned a client away: %s", why);
	rpc_write_refusal(&line, PACK_ERROR_IO, why);
	if (!line.failed)
		send(fd, line.data, line.length, MSG_NOSIGNAL | MSG_DONTWAIT);
	buffer_free(&line);
	close_quietly(fd);
}

void listener_admit(struct server *server, int fd)
{
	struct os_peer peer;
	if (!os_socket_peer(fd, &peer) || (peer.uid != 0 && peer.uid != geteuid()))
		turn_away(fd, "this packd serves only its own user and root");
	else if (server->connection_count >= server->connection_limit)
		turn_away(fd, "packd has as many clients as its limit on open files allows");
	else
		connection_open(server, fd, peer.pid);
}

static void accept_client(void *context, unsigned events)
{
	struct server *server = context;
	const int fd = accept4(server->listener.fd, NULL, NULL, SOCK_CLOEXEC);
	(void)events;
	if (fd >= 0)
		listener_admit(server, fd);
	else if (errno != EAGAIN && errno != EINTR && errno != ECONNABORTED)
		server->listener.wanted = 0; /* out of descriptors or memory */
}

static size_t connection_limit(void)
{
	struct rlimit files;
	if (getrlimit(RLIMIT_NOFILE, &files) != 0)
		return SIZE_MAX;
	const struct rlimit raised = { files.rlim_max, files.rlim_max };
	const size_t limit =
		(size_t)(setrlimit(RLIMIT_NOFILE, &raised) == 0 ? files.rlim_max : files.rlim_cur);
	return limit > 2 * SPARE_FDS ? limit - SPARE_FDS : limit / 2;
}

bool listener_open(struct server *server)
{
	server->connection_limit = connection_limit();
	server->listener =
		(struct loop_source){ server->claim.listener, LOOP_READ, accept_client, server, 0 };
	return loop_add(&server->loop, &server->listener);
}

bool listener_repair(struct server *server)
{
	pack_error error;
	if (claim_lacks_socket(&server->claim, &server->workspace) &&
	    !claim_listen(&server->claim, &server->workspace, &error)) {
		log_message(LOG_LEVEL_ERROR, "%s", error.message);
		return false;
	}
	server->listener.fd = server->claim.listener;
	server->listener.wanted = LOOP_READ;
	return true;
}
