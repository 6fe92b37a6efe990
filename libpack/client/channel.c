#include "libpack/client/channel.h"

#include "libpack/common/io.h"
#include "libpack/common/protocol.h"

#include <errno.h>
#include <poll.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

enum { READ_SIZE = 4000, KEPT_ROOM = 1 << 20 };

void channel_open(struct channel *channel, int fd)
{
	channel->fd = fd;
	channel->stop_announced = channel->was_reset = false;
}

static void drop_fds(struct channel *channel)
{
	while (channel->fd_count)
		close_quietly(channel->fds[--channel->fd_count]);
}

bool channel_watch(struct channel *channel, struct os_wakeup *wakeup, bool data, pack_error *error)
{
	if (!os_wakeup_add(wakeup, channel->fd, data))
		return error_errno(error, "cannot make a descriptor for events");
	channel->wakeup = wakeup;
	return true;
}

void channel_close(struct channel *channel)
{
	os_wakeup_remove(channel->wakeup, channel->fd);
	channel->wakeup = NULL;
	close_quietly(channel->fd);
	channel->fd = -1;
	drop_fds(channel);
	buffer_free(&channel->in);
	channel->taken = channel->searched = 0;
}

static void keep_fds(struct channel *channel, struct msghdr *message)
{
	const struct cmsghdr *header = CMSG_FIRSTHDR(message);
	if (!header || header->cmsg_level != SOL_SOCKET || header->cmsg_type != SCM_RIGHTS)
		return;
	drop_fds(channel);
	channel->fd_count = (header->cmsg_len - CMSG_LEN(0)) / sizeof(int);
	memcpy(channel->fds, CMSG_DATA(header), channel->fd_count * sizeof(int));
}

static enum receive_status read_more(struct channel *channel, bool wait)
{
	struct buffer *in = &channel->in;
	buffer_drop_front(in, channel->taken);
	channel->searched -= channel->taken;
	channel->taken = 0;
	if (!in->length && in->room > KEPT_ROOM)
		buffer_free(in);
	if (!buffer_reserve(in, READ_SIZE))
		return RECEIVED_FAILURE;
	alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof channel->fds)];
	struct iovec space = { in->data + in->length, in->room - in->length - 1 };
	struct msghdr message = { .msg_iov = &space,
		                  .msg_iovlen = 1,
		                  .msg_control = control,
		                  .msg_controllen = sizeof control };
	/* A blocking recvmsg() is also woken, needlessly, when packd reads the request, so wait in
	 * poll(). If that fails, recvmsg() still waits. */
	if (wait)
		poll(&(struct pollfd){ channel->fd, POLLIN, 0 }, 1, -1);
	ssize_t size;
	do
		size = recvmsg(channel->fd, &message, MSG_CMSG_CLOEXEC | (wait ? 0 : MSG_DONTWAIT));
	while (size < 0 && errno == EINTR);
	channel->was_reset |= size < 0 && errno == ECONNRESET;
	if (size <= 0)
		return size < 0 && errno == EAGAIN ? RECEIVED_NOTHING : RECEIVED_END;
	keep_fds(channel, &message);
	buffer_truncate(in, in->length + (size_t)size);
	return RECEIVED_LINE;
}

/* The rest of `text` after `prefix`, or NULL. */
static const char *skip_prefix(const char *text, const char *prefix)
{
	const size_t length = strlen(prefix);
	return text && strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

enum receive_status channel_receive(struct channel *channel, bool wait, const char **line,
                                    size_t *length)
{
	struct buffer *in = &channel->in;
	char *end = NULL;
	while (channel->searched == in->length || !(end = memchr(in->data + channel->searched, '\n',
	                                                         in->length - channel->searched))) {
		channel->searched = in->length;
		const enum receive_status status = read_more(channel, wait);
		if (status != RECEIVED_LINE)
			return status;
	}
	*end = '\0';
	*line = in->data + channel->taken;
	*length = (size_t)(end - *line);
	channel->searched = channel->taken += *length + 1;
	channel->stop_announced |=
		skip_prefix(*line, "{\"jsonrpc\":\"2.0\",\"method\":\"stopping\"") != NULL;
	return RECEIVED_LINE;
}

static bool send_all(int fd, const struct buffer *request)
{
	for (size_t sent = 0; sent < request->length;) {
		const ssize_t size =
			send(fd, request->data + sent, request->length - sent, MSG_NOSIGNAL);
		if (size >= 0)
			sent += (size_t)size;
		else if (errno != EINTR)
			return false;
	}
	return true;
}

static void read_refusal(const struct rpc_reply *reply, pack_error *error)
{
	cJSON *refusal = json_parse(reply->json, reply->length, error);
	if (!refusal)
		return;
	const cJSON *code = json_member(refusal, "code");
	const char *message = json_get_text(refusal, "message");
	int kind = cJSON_IsNumber(code) ? code->valueint : PACK_ERROR_IO;
	if (kind <= RPC_INVALID_REQUEST)
		kind = PACK_ERROR_USAGE;
	error_format(error, kind, "%s", message ? message : "packd refused");
	cJSON_Delete(refusal);
}

/* packd always writes a reply's members in this order, which spares parsing a large result only to
 * print it again. A null id answers a request that it could not read. */
static enum call_outcome await_reply(struct channel *channel, struct rpc_reply *reply,
                                     pack_error *error)
{
	const char *line;
	size_t length;
	enum receive_status status;
	while ((status = channel_receive(channel, true, &line, &length)) == RECEIVED_LINE) {
		const char *head = skip_prefix(line, "{\"jsonrpc\":\"2.0\",\"id\":");
		if (!head) {
			if (channel->notify)
				channel->notify(channel->context, line, length);
			continue;
		}
		char *id_end;
		const bool is_ours = strtoull(head, &id_end, 10) == channel->last_id;
		const char *body = is_ours ? skip_prefix(id_end, ",") : skip_prefix(head, "null,");
		const char *result = skip_prefix(body, "\"result\":"),
			   *refusal = skip_prefix(body, "\"error\":");
		if ((!result && !refusal) || line[length - 1] != '}') {
			error_format(error, PACK_ERROR_IO, "cannot read packd's answer: %.200s",
			             line);
			return CALL_FAILED;
		}
		reply->json = result ? result : refusal;
		reply->length = length - 1 - (size_t)(reply->json - line);
		if (refusal)
			read_refusal(reply, error);
		return result ? CALL_DONE : CALL_REFUSED;
	}
	if (status == RECEIVED_FAILURE) {
		error_memory(error);
		return CALL_FAILED;
	}
	error_format(error, PACK_ERROR_IO, "packd went away before it answered");
	return CALL_LOST;
}

enum call_outcome channel_call(struct channel *channel, const char *method, const char *params,
                               struct rpc_reply *reply, pack_error *error)
{
	struct buffer request = { 0 };
	json_object(&request, NULL);
	json_raw(&request, "jsonrpc", "\"2.0\"");
	json_integer(&request, "id", (int64_t)++channel->last_id);
	json_text(&request, "method", method);
	if (params)
		json_raw(&request, "params", params);
	buffer_add_text(&request, "}\n");
	*reply = (struct rpc_reply){ 0 };
	drop_fds(channel);
	if (request.failed) {
		buffer_free(&request);
		error_memory(error);
		return CALL_REFUSED;
	}
	const bool sent = send_all(channel->fd, &request);
	buffer_free(&request);
	if (!sent)
		shutdown(channel->fd, SHUT_WR);
	/* Read even if sending failed: packd may have sent a reason before it closed. */
	enum call_outcome outcome = await_reply(channel, reply, error);
	/* On a clean exit packd answers every request that it began. */
	if (outcome == CALL_LOST && (!sent || channel->stop_announced || channel->was_reset))
		outcome = CALL_UNSENT;
	if (outcome != CALL_DONE && outcome != CALL_REFUSED)
		channel_close(channel);
	return outcome;
}
