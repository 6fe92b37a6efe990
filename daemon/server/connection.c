#include "daemon/server/connection.h"

#include "daemon/server/observers.h"
#include "daemon/server/rpc.h"
#include "libpack/common/protocol.h"
#include "libpack/os/clock.h"
#include "libpack/os/process.h"
#include "libpack/os/socket.h"

#include <errno.h>
#include <signal.h>
#include <stdalign.h>
#include <stdlib.h>
#include <sys/socket.h>

enum {
	READ_SIZE = 4000,
	KEPT_ROOM = 1 << 16,
	/* A client that leaves this much unread gets no more answers until it reads. */
	UNSENT_LIMIT = 1 << 18,
	/* For all connections together; short lines always get through. */
	INPUT_BUDGET = 256 << 20,
	TURN_MS = 2
};

static void drop_fds(struct connection *connection)
{
	while (connection->fd_count)
		close_quietly(connection->fds[--connection->fd_count]);
}

static void count_input(struct connection *connection)
{
	connection->server->input_bytes += connection->in.length - connection->counted;
	connection->counted = connection->in.length;
}

void connection_free(struct connection *connection)
{
	observers_forget(connection);
	followers_forget(connection);
	loop_remove(&connection->server->loop, &connection->source);
	close_quietly(connection->source.fd);
	if (connection->process.fd >= 0)
		loop_remove(&connection->server->loop, &connection->process);
	close_quietly(connection->process.fd);
	drop_fds(connection);
	buffer_free(&connection->in);
	count_input(connection);
	buffer_free(&connection->out);
	cJSON_Delete(connection->batch.requests);
	buffer_free(&connection->batch.replies);
	free(connection);
}

void connection_schedule(struct connection *connection)
{
	connection->has_more = connection->server->connections_need_care = true;
}

void connection_hang_up(struct connection *connection)
{
	connection->hung_up = true;
	if (connection->call)
		connection->call->is_cancelled = true;
	observers_forget(connection);
}

/* ---- Output ---- */

size_t connection_unsent(const struct connection *connection)
{
	return connection->out.length - connection->sent;
}

static ssize_t send_some(struct connection *connection)
{
	alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof connection->fds)] = { 0 };
	struct iovec bytes = { connection->out.data + connection->sent,
		               connection_unsent(connection) };
	struct msghdr message = { .msg_iov = &bytes, .msg_iovlen = 1 };
	if (connection->fd_count) {
		const size_t size = connection->fd_count * sizeof(int);
		message.msg_control = control;
		message.msg_controllen = (socklen_t)CMSG_SPACE(size);
		struct cmsghdr *header = (struct cmsghdr *)control;
		header->cmsg_len = (socklen_t)CMSG_LEN(size);
		header->cmsg_level = SOL_SOCKET;
		header->cmsg_type = SCM_RIGHTS;
		memcpy(CMSG_DATA(header), connection->fds, size);
	}
	return sendmsg(connection->source.fd, &message, MSG_NOSIGNAL | MSG_DONTWAIT);
}

void connection_flush(struct connection *connection)
{
	struct buffer *out = &connection->out;
	while (connection_unsent(connection) && !connection->hung_up) {
		const ssize_t size = send_some(connection);
		if (size < 0 && (errno == EAGAIN || errno == EINTR))
			break;
		if (size < 0 && !connection->fd_count)
			connection_hang_up(connection);
		/* If it was the descriptors that could not be sent, the client will say so. */
		drop_fds(connection);
		connection->sent += size > 0 ? (size_t)size : 0;
	}
	if (connection->hung_up || !connection_unsent(connection)) {
		drop_fds(connection);
		connection->sent = 0;
		if (out->room > KEPT_ROOM)
			buffer_free(out);
		buffer_truncate(out, 0);
	} else if (connection->sent > out->length / 2) {
		buffer_drop_front(out, connection->sent);
		connection->sent = 0;
	}
	if (connection->replay_bytes > connection_unsent(connection))
		connection->replay_bytes = connection_unsent(connection);
}

/* ---- Input ---- */

static bool wants_input(const struct connection *connection)
{
	return !connection->input_ended && connection->searched == connection->in.length;
}

static void give_up_line(struct connection *connection, int code, const char *why)
{
	if (!connection->skipping)
		rpc_refuse(connection, code, why);
	connection->skipping = true;
	connection->taken = connection->searched = 0;
	buffer_free(&connection->in);
	count_input(connection);
}

static void receive(struct connection *connection)
{
	struct buffer *in = &connection->in;
	if (!wants_input(connection))
		return;
	if (in->length > KEPT_ROOM && connection->server->input_bytes > INPUT_BUDGET)
		give_up_line(connection, PACK_ERROR_REFUSED,
		             "unfinished requests of all clients are past the limit of 256 MiB");
	if (!buffer_reserve(in, READ_SIZE)) {
		give_up_line(connection, PACK_ERROR_MEMORY, "packd ran out of memory");
		connection->input_ended = true;
		return;
	}
	const ssize_t size = recv(connection->source.fd, in->data + in->length,
	                          in->room - in->length - 1, MSG_DONTWAIT);
	if (size > 0)
		buffer_truncate(in, in->length + (size_t)size);
	else if (size == 0 || connection->hung_up || (errno != EAGAIN && errno != EINTR))
		connection->input_ended = true;
	if (connection->input_ended && !connection->hung_up &&
	    os_socket_is_closed(connection->source.fd))
		connection_hang_up(connection);
	count_input(connection);
}

static void keep_only_unfinished_line(struct connection *connection)
{
	struct buffer *in = &connection->in;
	buffer_drop_front(in, connection->skipping ? in->length : connection->taken);
	if (!in->length && in->room > KEPT_ROOM)
		buffer_free(in);
	connection->taken = 0;
	connection->searched = in->length;
	count_input(connection);
}

/* Hands the next line to the protocol. Returns false if no whole one has come. */
static bool take_line(struct connection *connection)
{
	struct buffer *in = &connection->in;
	const size_t start = connection->taken, unsearched = in->length - connection->searched;
	const char *line_end =
		unsearched ? memchr(in->data + connection->searched, '\n', unsearched) : NULL;
	const size_t end = line_end ? (size_t)(line_end - in->data) : in->length;
	const bool is_too_long = end - start > REQUEST_LINE_LIMIT;
	if (is_too_long && !connection->skipping) {
		rpc_refuse(connection, RPC_INVALID_REQUEST,
		           "the request is past the limit of 16 MiB");
		connection->skipping = true;
	}
	if (!line_end && !(connection->input_ended && end > start)) {
		keep_only_unfinished_line(connection);
		return false;
	}
	connection->searched = connection->taken = end + (line_end != NULL);
	if (!connection->skipping)
		rpc_take_line(connection, in->data + start, end - start);
	connection->skipping = false;
	if (connection->taken == in->length)
		keep_only_unfinished_line(connection);
	return true;
}

static bool is_blocked(const struct connection *connection)
{
	return connection->call || connection->fd_count || connection->server->is_stopping ||
	       connection_unsent(connection) > UNSENT_LIMIT;
}

/* Returns false if it has to wait for the client. */
static bool take_step(struct connection *connection)
{
	if (connection->batch.requests) {
		rpc_continue_batch(connection);
		return true;
	}
	if (take_line(connection))
		return true;
	if (!connection->hung_up || connection->input_ended)
		return false;
	receive(connection);
	return true;
}

/* Sends what it can, carries out waiting requests for a while, and closes if all is done. */
static void advance(struct connection *connection)
{
	const int64_t turn_ends = clock_ms() + TURN_MS;
	bool has_work = true;
	connection->has_more = false;
	while (!connection->closed && !connection->has_more) {
		connection_flush(connection);
		if (observers_catch_up(connection))
			connection_flush(connection);
		if (!has_work || is_blocked(connection))
			break;
		has_work = take_step(connection);
		if (has_work && clock_ms() >= turn_ends) {
			connection_flush(connection);
			connection_schedule(connection);
		}
	}
	/* An observer may have ended its side, and still listen. */
	if (!has_work && connection->input_ended && !connection_unsent(connection) &&
	    (!connection->subscriptions || connection->hung_up) && !connection->closed) {
		connection->closed = connection->server->connections_need_care = true;
		engine_remove_holder(&connection->server->engine, &connection->holder);
	}
	connection->source.wanted =
		connection->hung_up || connection->closed
			? 0
			: LOOP_HANG_UP | (wants_input(connection) ? LOOP_READ : 0U) |
				  (connection_unsent(connection) ? LOOP_WRITE : 0U);
}

/* ---- In the loop ---- */

/* The loop reports hang-ups first, so no request sees the holds of a client that went before it. */
static void handle(void *context, unsigned events)
{
	struct connection *connection = context;
	if (events & LOOP_HANG_UP)
		connection_hang_up(connection);
	if (events & LOOP_READ)
		receive(connection);
	advance(connection);
}

static void end_with_process(void *context, unsigned events)
{
	struct connection *connection = context;
	(void)events;
	connection->ends_with_process = false;
	connection->process.wanted = 0;
	shutdown(connection->source.fd, SHUT_RDWR);
	handle(connection, LOOP_HANG_UP);
}

void connection_tie_to_process(struct connection *connection)
{
	if (connection->ends_with_process || connection->hung_up || connection->holder.pid <= 0)
		return;
	connection->ends_with_process = true;
	struct loop_source *process = &connection->process;
	*process = (struct loop_source){ os_process_open((pid_t)connection->holder.pid), LOOP_EXIT,
		                         end_with_process, connection, 0 };
	if (process->fd >= 0 && !loop_add(&connection->server->loop, process)) {
		close_quietly(process->fd);
		process->fd = -1;
	}
}

void connections_check_processes(struct server *server)
{
	for (struct connection *each = server->connections; each; each = each->next)
		if (each->ends_with_process && each->process.fd < 0 &&
		    kill((pid_t)each->holder.pid, 0) != 0 && errno == ESRCH)
			end_with_process(each, LOOP_HANG_UP);
}

void connection_open(struct server *server, int fd, long pid)
{
	struct connection *connection = calloc(1, sizeof *connection);
	if (connection)
		connection->source =
			(struct loop_source){ .fd = fd, .handle = handle, .context = connection };
	if (!connection || !loop_add(&server->loop, &connection->source)) {
		free(connection);
		close_quietly(fd);
		return;
	}
	connection->server = server;
	connection->holder = (struct holder){ .number = ++server->last_connection, .pid = pid };
	connection->next = server->connections;
	server->connections = connection;
	server->connection_count++;
	connection->process.fd = -1;
	if (server->lifetime >= LIFETIME_TRANSIENT)
		connection_tie_to_process(connection);
	handle(connection, LOOP_READ);
}

void connections_tend(struct server *server)
{
	server->connections_need_care = false;
	for (struct connection *each = server->connections; each; each = each->next)
		if (each->has_more)
			advance(each);
	for (struct connection **link = &server->connections, *each; (each = *link);) {
		if (!each->closed) {
			link = &each->next;
			continue;
		}
		*link = each->next;
		server->connection_count--;
		connection_free(each);
	}
}
