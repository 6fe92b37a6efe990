#include "daemon/server/loop.h"

#include "libpack/common/io.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static volatile sig_atomic_t signal_fd = -1, was_signalled;

static void wake(int fd)
{
	const int cause = errno;
	/* This fails only if the pipe is full, which wakes the loop just as well. */
	const ssize_t written = write(fd, "", 1);
	(void)written;
	errno = cause;
}

void loop_wake(const struct loop *loop)
{
	wake(loop->wake_ends[1]);
}

static void take_wake_ups(void *context, unsigned events)
{
	struct loop *loop = context;
	char bytes[256];
	(void)events;
	while (read(loop->wake.fd, bytes, sizeof bytes) == sizeof bytes)
		continue;
	loop->was_woken = true;
}

bool loop_open(struct loop *loop, pack_error *error)
{
	if (pipe2(loop->wake_ends, O_CLOEXEC | O_NONBLOCK) != 0)
		return error_errno(error, "cannot make a pipe");
	loop->wake = (struct loop_source){ loop->wake_ends[0], LOOP_READ, take_wake_ups, loop, 0 };
	return loop_add(loop, &loop->wake) || error_memory(error);
}

void loop_close(struct loop *loop)
{
	signal_fd = -1;
	close_quietly(loop->wake_ends[0]);
	close_quietly(loop->wake_ends[1]);
	free(loop->sources);
	free(loop->polled);
}

static bool grow(struct loop *loop)
{
	const size_t room = loop->room ? 2 * loop->room : 16;
	struct loop_source **sources = realloc(loop->sources, room * sizeof *sources);
	if (!sources)
		return false;
	loop->sources = sources;
	struct pollfd *polled = realloc(loop->polled, room * sizeof *polled);
	if (!polled)
		return false;
	loop->polled = polled;
	loop->room = room;
	return true;
}

bool loop_add(struct loop *loop, struct loop_source *source)
{
	if (loop->count == loop->room && !grow(loop))
		return false;
	source->slot = loop->count++;
	loop->sources[source->slot] = source;
	return true;
}

void loop_remove(struct loop *loop, struct loop_source *source)
{
	struct loop_source *last = loop->sources[--loop->count];
	last->slot = source->slot;
	loop->sources[last->slot] = last;
}

static struct pollfd poll_entry(const struct loop_source *source)
{
	/* FreeBSD reports a hang-up only if some event is asked for. POLLRDBAND never comes. */
	const int events = (source->wanted & (LOOP_READ | LOOP_EXIT) ? POLLIN : POLLRDBAND) |
	                   (source->wanted & LOOP_WRITE ? POLLOUT : 0);
	return (struct pollfd){ source->wanted ? source->fd : -1, (short)events, 0 };
}

static void handle_all(const struct loop *loop, size_t count, int flags)
{
	for (size_t i = 0; i < count; i++) {
		const int seen = loop->polled[i].revents & flags;
		if (seen)
			loop->sources[i]->handle(
				loop->sources[i]->context,
				(seen & POLLIN ? LOOP_READ : 0U) |
					(seen & POLLOUT ? LOOP_WRITE : 0U) |
					(seen & (POLLHUP | POLLERR) ? LOOP_HANG_UP : 0U));
	}
}

bool loop_turn(struct loop *loop, int timeout_ms, pack_error *error)
{
	const size_t count = loop->count;
	loop->was_woken = false;
	for (size_t i = 0; i < count; i++)
		loop->polled[i] = poll_entry(loop->sources[i]);
	if (poll(loop->polled, (nfds_t)count, timeout_ms) < 0)
		return errno == EINTR || error_errno(error, "cannot wait for events");
	for (size_t i = 0; i < count; i++)
		if (loop->polled[i].revents && loop->sources[i]->wanted & LOOP_EXIT)
			loop->polled[i].revents = POLLHUP;
	handle_all(loop, count, POLLHUP | POLLERR);
	handle_all(loop, count, POLLIN | POLLOUT);
	return true;
}

static void note_signal(int number)
{
	(void)number;
	was_signalled = 1;
	wake((int)signal_fd);
}

void loop_catch_signals(const struct loop *loop)
{
	static const int caught[] = { SIGTERM, SIGINT, SIGHUP };
	struct sigaction action = { .sa_handler = note_signal, .sa_flags = SA_RESTART };
	sigemptyset(&action.sa_mask);
	signal_fd = loop->wake_ends[1];
	for (size_t i = 0; i < COUNT_OF(caught); i++) {
		sigaddset(&action.sa_mask, caught[i]);
		sigaction(caught[i], &action, NULL);
	}
	/* The program that started this one may have had them blocked. */
	pthread_sigmask(SIG_UNBLOCK, &action.sa_mask, NULL);
}

bool loop_was_signalled(void)
{
	return was_signalled;
}
