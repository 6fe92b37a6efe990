#include "daemon/server/other_packd.h"

#include "libpack/common/io.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

enum { ANSWER_WAIT_SECONDS = 30, STOP_WAIT_SECONDS = 5 };

/* Each later read of `fd` waits at most `seconds`. */
static bool send_line(int fd, const char *line, time_t seconds)
{
	const struct timeval timeout = { seconds, 0 };
	return setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) == 0 &&
	       write_all(fd, line, strlen(line));
}

static bool receive_line(int fd, struct buffer *line)
{
	char block[16 << 10];
	for (ssize_t got; (got = read(fd, block, sizeof block)) > 0;) {
		buffer_add(line, block, (size_t)got);
		buffer_check(line);
		if (memchr(block, '\n', (size_t)got))
			return true;
	}
	return false;
}

bool other_packd_ask(const struct workspace *other, const char *method, const char *params,
                     const cJSON **result, struct report *report)
{
	struct arena *arena = report->arena;
	const char *line = arena_printf(
		arena, "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"%s\",\"params\":%s}\n", method,
		params);
	struct buffer *answer = arena_buffer(arena);
	const int fd = workspace_connect(other);
	*result = NULL;
	if (fd < 0)
		return errno == ENOENT || errno == ECONNREFUSED ||
		       report_errno(report, "cannot connect to %s", other->socket);
	if (send_line(*arena_own_fd(arena, fd), line, ANSWER_WAIT_SECONDS) &&
	    receive_line(fd, answer)) {
		pack_error error;
		cJSON *reply = json_parse(answer->data, strcspn(answer->data, "\n"), &error);
		if (!reply && error.code == PACK_ERROR_MEMORY)
			out_of_memory();
		arena_defer(arena, json_delete, reply);
		*result = json_member(reply, "result");
	}
	shutdown(fd, SHUT_RDWR);
	return *result ||
	       report_fail(report, PACK_ERROR_IO,
	                   "the packd at %s does not answer\n  try: the same again", other->socket);
}

void other_packd_stop(const struct workspace *other)
{
	char ignored[256];
	const int fd = workspace_connect(other);
	if (fd >= 0 &&
	    send_line(fd, "{\"jsonrpc\":\"2.0\",\"method\":\"stop\"}\n", STOP_WAIT_SECONDS))
		while (read(fd, ignored, sizeof ignored) > 0)
			continue;
	close_quietly(fd);
}
