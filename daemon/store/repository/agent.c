#include "daemon/store/repository/agent.h"

#include "daemon/store/disk/paths.h"
#include "libpack/os/file.h"
#include "libpack/os/socket.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

enum { WAIT_MS = 50, ANSWER_LIMIT = 1 << 16 };

static bool has_agent(struct repo_job *job)
{
	return job->agent ||
	       report_fail(job->report, PACK_ERROR_USAGE,
	                   "this needs the param \"agent\": packd itself never reaches "
	                   "the network or a key");
}

int *agent_connect(struct repo_job *job, const char *action)
{
	if (!has_agent(job))
		return NULL;
	int *fd = arena_own_fd(job->report->arena, os_socket_connect(job->agent));
	if (*fd >= 0 && send(*fd, action, strlen(action) + 1, MSG_NOSIGNAL) > 0)
		return fd;
	report_format_errno(job->report, "cannot reach the client's agent at %s", job->agent);
	return NULL;
}

bool agent_exchange(int fd, const struct buffer *out, size_t *sent, struct buffer *in)
{
	struct pollfd waited = { fd, *sent < out->length ? POLLIN | POLLOUT : POLLIN, 0 };
	if (poll(&waited, 1, WAIT_MS) <= 0)
		return true;
	if (waited.revents & POLLOUT) {
		const ssize_t size = send(fd, out->data + *sent, out->length - *sent,
		                          MSG_NOSIGNAL | MSG_DONTWAIT);
		*sent += size > 0 ? (size_t)size : 0;
	}
	char block[1 << 14];
	const ssize_t size = recv(fd, block, sizeof block, MSG_DONTWAIT);
	if (size > 0)
		buffer_add(in, block, (size_t)size);
	buffer_check(in);
	return size > 0 || (size < 0 && (errno == EAGAIN || errno == EINTR));
}

void agent_hang_up(int *connection)
{
	close_quietly(*connection);
	*connection = -1;
}

const char *agent_temporary(struct repo_job *job)
{
	struct arena *arena = job->report->arena;
	return has_agent(job) ? arena_printf(arena, "%s/%u", path_parent(arena, job->agent),
	                                     ++job->temporary_count)
	                      : NULL;
}

static bool run_action(struct repo_job *job, const char *action, const char *subject,
                       const char *text, struct buffer *answer)
{
	struct buffer *out = arena_buffer(job->report->arena);
	buffer_add(out, subject, strlen(subject) + 1);
	buffer_add(out, text, strlen(text) + 1);
	buffer_check(out);
	int *fd = agent_connect(job, action);
	if (!fd)
		return false;
	/* With no task, so that no progress bar covers the prompt. */
	for (size_t sent = 0;
	     answer->length < ANSWER_LIMIT && agent_exchange(*fd, out, &sent, answer);)
		if (!report_progress(job->report, "", 0, 0))
			return false;
	agent_hang_up(fd);
	return true;
}

bool agent_sign(struct repo_job *job, const char *name_space, const char *text, struct buffer *file)
{
	if (!run_action(job, "sign", name_space, text, file))
		return false;
	if (!file->length)
		return report_fail(
			job->report, PACK_ERROR_REFUSED,
			"ssh-keygen did not sign, so nothing was published\n"
			"  try: --sign with the private key's file, or with its .pub file if "
			"ssh-agent has the key");
	buffer_add_text(file, text);
	buffer_check(file);
	return true;
}

bool agent_confirms(struct repo_job *job, const char *question)
{
	struct buffer *answer = arena_buffer(job->report->arena);
	return job->agent && run_action(job, "ask", "", question, answer) &&
	       strcmp(buffer_text(answer), "yes") == 0;
}
