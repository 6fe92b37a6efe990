#include "libpack/client/channel.h"

#include "libpack/client/start.h"
#include "libpack/common/protocol.h"
#include "libpack/os/file.h"

#include <errno.h>
#include <poll.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { READ_SIZE = 4000, KEPT_ROOM = 1 << 20 };

void channel_open(struct channel *channel, int fd)
{
	channel->fd = fd;
	channel->owner = getpid();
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
	if (channel->fd >= 0 && channel->owner == getpid())
		shutdown(channel->fd, SHUT_RDWR);
	close_quietly(channel->fd);
	channel->fd = -1;
	channel->stage = CHANNEL_NEW;
	channel->awaited[0] = '\0';
	buffer_free(&channel->out);
	reap(channel->starting, 0);
	channel->starting = 0;
	drop_fds(channel);
	buffer_free(&channel->in);
	channel->taken = channel->searched = 0;
}

bool channel_is_ready(const struct channel *channel)
{
	return channel->stage == CHANNEL_READY;
}

bool channel_is_quiet(const struct channel *channel)
{
	return channel->taken == channel->in.length &&
	       poll(&(struct pollfd){ channel->fd, POLLIN, 0 }, 1, 0) == 0;
}

/* False once the deadline has passed. True does not promise that the socket is ready. */
static bool await_socket(const struct channel *channel, short events)
{
	const int left = deadline_left_ms(channel->deadline);
	return poll(&(struct pollfd){ channel->fd, events, 0 }, 1, left) > 0 || left != 0;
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
	ssize_t size;
	do {
		if (wait && !await_socket(channel, POLLIN))
			return RECEIVED_NOTHING;
		size = recvmsg(channel->fd, &message, MSG_CMSG_CLOEXEC | MSG_DONTWAIT);
	} while (size < 0 && (errno == EINTR || (wait && errno == EAGAIN)));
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

static enum receive_status next_line(struct channel *channel, bool wait, const char **line,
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

/* What follows the "id" of a reply; NULL for a notification. packd always writes a reply's members
 * in one order, which spares parsing a large result only to print it again. */
static const char *reply_head(const char *line)
{
	return skip_prefix(line, "{\"jsonrpc\":\"2.0\",\"id\":");
}

/* A null id answers a request that packd could not read. */
static enum call_outcome take_reply(struct channel *channel, const char *line, size_t length,
                                    struct rpc_reply *reply, pack_error *error)
{
	const char *head = reply_head(line);
	char *id_end;
	const bool is_ours = strtoull(head, &id_end, 10) == channel->last_id;
	const char *body = is_ours ? skip_prefix(id_end, ",") : skip_prefix(head, "null,");
	const char *result = skip_prefix(body, "\"result\":"),
		   *refusal = skip_prefix(body, "\"error\":");
	channel->awaited[0] = '\0';
	if ((!result && !refusal) || line[length - 1] != '}') {
		error_format(error, PACK_ERROR_IO, "cannot read packd's answer: %.200s", line);
		return CALL_FAILED;
	}
	reply->json = result ? result : refusal;
	reply->length = length - 1 - (size_t)(reply->json - line);
	if (refusal)
		read_refusal(reply, error);
	return result ? CALL_DONE : CALL_REFUSED;
}

static void take_late_reply(struct channel *channel, const char *line, size_t length)
{
	char method[sizeof channel->awaited];
	struct rpc_reply reply;
	memcpy(method, channel->awaited, sizeof method);
	if (take_reply(channel, line, length, &reply, NULL) == CALL_DONE && channel->late)
		channel->late(channel->context, method, &reply);
	drop_fds(channel);
}

enum receive_status channel_receive(struct channel *channel, bool wait, const char **line,
                                    size_t *length)
{
	enum receive_status status;
	while ((status = next_line(channel, wait, line, length)) == RECEIVED_LINE &&
	       *channel->awaited && reply_head(*line))
		take_late_reply(channel, *line, *length);
	return status;
}

bool channel_drain(struct channel *channel, bool wait)
{
	const char *line;
	size_t length;
	enum receive_status status = RECEIVED_LINE;
	while (channel->fd >= 0 && status == RECEIVED_LINE)
		status = channel_receive(channel, wait, &line, &length);
	if (status != RECEIVED_NOTHING)
		channel_close(channel);
	return status == RECEIVED_NOTHING;
}

/* CALL_DONE once all of channel->out is sent. */
static enum call_outcome send_request(struct channel *channel)
{
	struct buffer *out = &channel->out;
	size_t sent = 0;
	enum call_outcome outcome = CALL_DONE;
	while (sent < out->length && outcome == CALL_DONE) {
		const ssize_t size = send(channel->fd, out->data + sent, out->length - sent,
		                          MSG_NOSIGNAL | MSG_DONTWAIT);
		if (size >= 0)
			sent += (size_t)size;
		else if (errno != EINTR && errno != EAGAIN)
			outcome = CALL_UNSENT;
		else if (!await_socket(channel, POLLOUT))
			outcome = CALL_LATE;
	}
	if (outcome == CALL_LATE)
		buffer_drop_front(out, sent);
	else
		buffer_free(out);
	return outcome;
}

/* Sends what is left of the request. CALL_DONE means that *line is a reply of either kind. */
static enum call_outcome await_reply(struct channel *channel, const char **line, size_t *length)
{
	const enum call_outcome sending = send_request(channel);
	if (sending == CALL_LATE)
		return CALL_LATE;
	/* Read even if sending failed: packd may have sent a reason before it closed. */
	if (sending == CALL_UNSENT)
		shutdown(channel->fd, SHUT_WR);
	enum receive_status status;
	while ((status = next_line(channel, true, line, length)) == RECEIVED_LINE) {
		if (reply_head(*line))
			return CALL_DONE;
		if (channel->notify)
			channel->notify(channel->context, *line, *length);
		if (!deadline_left_ms(channel->deadline))
			return CALL_LATE;
	}
	if (status != RECEIVED_END)
		return status == RECEIVED_NOTHING ? CALL_LATE : CALL_FAILED;
	/* On a clean exit packd answers every request that it began. */
	return sending == CALL_UNSENT || channel->stop_announced || channel->was_reset ? CALL_UNSENT
	                                                                               : CALL_LOST;
}

static bool write_request(struct channel *channel, const char *method, const char *params)
{
	struct buffer *out = &channel->out;
	json_object(out, NULL);
	json_raw(out, "jsonrpc", "\"2.0\"");
	json_integer(out, "id", (int64_t)++channel->last_id);
	json_text(out, "method", method);
	if (params)
		json_raw(out, "params", params);
	buffer_add_text(out, "}\n");
	drop_fds(channel);
	if (out->failed) {
		buffer_free(out);
		return false;
	}
	snprintf(channel->awaited, sizeof channel->awaited, "%s", *method ? method : "?");
	return true;
}

static enum call_outcome fail_call(struct channel *channel, enum call_outcome outcome,
                                   bool was_sent, pack_error *error)
{
	if (outcome == CALL_LATE && was_sent)
		error_format(
			error, PACK_ERROR_TIMEOUT,
			"packd has not answered \"%s\" within the timeout, and may still carry it "
			"out\n  try: the same later, or checking whether packd is suspended",
			channel->awaited);
	else if (outcome == CALL_LATE)
		fail_timeout(error);
	else if (outcome == CALL_FAILED)
		error_memory(error);
	else
		error_format(error, PACK_ERROR_IO, "packd went away before it answered");
	if (outcome != CALL_LATE)
		channel_close(channel);
	return outcome == CALL_LOST && !was_sent ? CALL_UNSENT : outcome;
}

/* No request follows one that is unanswered. So requests do not pile up at a suspended packd, and a
 * reply is always to the last. */
enum call_outcome channel_call(struct channel *channel, const char *method, const char *params,
                               struct rpc_reply *reply, pack_error *error)
{
	const char *line;
	size_t length;
	enum call_outcome outcome;
	*reply = (struct rpc_reply){ 0 };
	if (*channel->awaited && channel_is_ready(channel)) {
		if ((outcome = await_reply(channel, &line, &length)) != CALL_DONE)
			return fail_call(channel, outcome, false, error);
		take_late_reply(channel, line, length);
	}
	if (!*channel->awaited && !write_request(channel, method, params)) {
		error_memory(error);
		return CALL_REFUSED;
	}
	if ((outcome = await_reply(channel, &line, &length)) != CALL_DONE)
		return fail_call(channel, outcome, channel_is_ready(channel), error);
	if ((outcome = take_reply(channel, line, length, reply, error)) == CALL_FAILED)
		channel_close(channel);
	return outcome;
}

enum call_outcome channel_call_json(struct channel *channel, const char *method,
                                    struct buffer *params, cJSON **result, pack_error *error)
{
	struct rpc_reply reply;
	enum call_outcome outcome = CALL_FAILED;
	if (params->failed)
		error_memory(error);
	else
		outcome = channel_call(channel, method, params->data, &reply, error);
	buffer_free(params);
	*result = outcome == CALL_DONE ? json_parse(reply.json, reply.length, error) : NULL;
	return outcome == CALL_DONE && !*result ? CALL_FAILED : outcome;
}
