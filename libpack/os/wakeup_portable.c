/* The descriptor is a pipe, and a thread that polls the sockets writes to it. */
#include "libpack/os/system.h"
#include "libpack/os/wakeup.h"

#if !OS_LINUX

#include "libpack/os/clock.h"
#include "libpack/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum { SOCKET_LIMIT = 2, RECHECK_MS = 20, READ_END = 0, WRITE_END = 1 };

struct watched_socket {
	int fd; /* -1 for a free place */
	bool data;
	/* FreeBSD reports no hang-up to a poll() that asks for no events, so we ask for data on
	 * every socket. Without `data`, it wakes the host only if still unread at this time. */
	int64_t recheck_ms; /* 0 for none */
};

struct os_wakeup {
	int host[2];    /* readable for the host */
	int control[2]; /* interrupts the thread's poll() */
	pid_t owner;    /* a forked child has no thread, and must leave the pipes alone */
	pthread_t thread;

	pthread_mutex_t lock; /* guards what follows */
	struct watched_socket sockets[SOCKET_LIMIT];
	int64_t due_ms; /* 0 for never */
	bool awake;     /* `host` is readable, and nothing is polled until that is cleared */
	bool closing;
};

static void make_readable(const int *ends)
{
	/* Only a full pipe fails, and that is readable already. */
	const int cause = errno;
	if (write(ends[WRITE_END], "", 1) < 0)
		errno = cause;
}

static void drain(const int *ends)
{
	char bytes[64];
	while (read(ends[READ_END], bytes, sizeof bytes) == sizeof bytes)
		continue;
}

static bool is_due(int64_t deadline_ms, int64_t now, int *timeout_ms)
{
	if (deadline_ms > now && (*timeout_ms < 0 || deadline_ms - now < *timeout_ms))
		*timeout_ms = (int)(deadline_ms - now);
	return deadline_ms && deadline_ms <= now;
}

/* Whether the socket wakes the host now. If not, *wait and *timeout_ms get what to wait for. */
static bool check_socket(struct watched_socket *socket, int64_t now, struct pollfd *wait,
                         int *timeout_ms)
{
	*wait = (struct pollfd){ .fd = socket->fd, .events = POLLIN };
	const bool is_recheck = is_due(socket->recheck_ms, now, timeout_ms);
	if (is_recheck)
		socket->recheck_ms = 0;
	if (socket->fd < 0 || poll(wait, 1, 0) <= 0)
		return false;
	if (socket->data || is_recheck || (wait->revents & ~POLLIN))
		return true;
	if (!socket->recheck_ms) {
		socket->recheck_ms = now + RECHECK_MS;
		is_due(socket->recheck_ms, now, timeout_ms);
	}
	wait->fd = -1;
	return false;
}

static void wake_host(struct os_wakeup *wakeup)
{
	if (!wakeup->awake)
		make_readable(wakeup->host);
	wakeup->awake = true;
}

/* Sockets are judged only under the lock, since one may be closed while the thread waits. */
static void *run(void *context)
{
	struct os_wakeup *wakeup = context;
	pthread_mutex_lock(&wakeup->lock);
	while (!wakeup->closing) {
		struct pollfd waits[1 + SOCKET_LIMIT] = { { wakeup->control[READ_END], POLLIN,
			                                    0 } };
		const int64_t now = clock_ms();
		int timeout_ms = -1;
		drain(wakeup->control);
		bool wakes = is_due(wakeup->due_ms, now, &timeout_ms);
		for (size_t i = 0; i < SOCKET_LIMIT; i++)
			wakes |= check_socket(&wakeup->sockets[i], now, &waits[1 + i], &timeout_ms);
		if (wakes)
			wake_host(wakeup);
		const bool awake = wakeup->awake;
		pthread_mutex_unlock(&wakeup->lock);
		poll(waits, awake ? 1 : 1 + SOCKET_LIMIT, awake ? -1 : timeout_ms);
		pthread_mutex_lock(&wakeup->lock);
	}
	pthread_mutex_unlock(&wakeup->lock);
	return NULL;
}

/* Returns an errno, or 0. The thread takes none of the host's signals. */
static int start_thread(struct os_wakeup *wakeup)
{
	int cause = pthread_mutex_init(&wakeup->lock, NULL);
	if (cause)
		return cause;
	sigset_t all, before;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	cause = pthread_create(&wakeup->thread, NULL, run, wakeup);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (cause)
		pthread_mutex_destroy(&wakeup->lock);
	return cause;
}

static void free_wakeup(struct os_wakeup *wakeup)
{
	for (int end = READ_END; end <= WRITE_END; end++) {
		close_quietly(wakeup->host[end]);
		close_quietly(wakeup->control[end]);
	}
	free(wakeup);
}

struct os_wakeup *os_wakeup_open(void)
{
	struct os_wakeup *wakeup = malloc(sizeof *wakeup);
	if (!wakeup)
		return NULL;
	*wakeup =
		(struct os_wakeup){ .host = { -1, -1 }, .control = { -1, -1 }, .owner = getpid() };
	for (size_t i = 0; i < SOCKET_LIMIT; i++)
		wakeup->sockets[i].fd = -1;
	const bool piped = pipe2(wakeup->host, O_CLOEXEC | O_NONBLOCK) == 0 &&
	                   pipe2(wakeup->control, O_CLOEXEC | O_NONBLOCK) == 0;
	const int cause = piped ? start_thread(wakeup) : errno;
	if (piped && !cause)
		return wakeup;
	free_wakeup(wakeup);
	errno = cause;
	return NULL;
}

static bool begin_change(struct os_wakeup *wakeup)
{
	return wakeup && wakeup->owner == getpid() && pthread_mutex_lock(&wakeup->lock) == 0;
}

static void end_change(struct os_wakeup *wakeup)
{
	make_readable(wakeup->control);
	pthread_mutex_unlock(&wakeup->lock);
}

void os_wakeup_close(struct os_wakeup *wakeup)
{
	if (begin_change(wakeup)) {
		wakeup->closing = true;
		end_change(wakeup);
		pthread_join(wakeup->thread, NULL);
		pthread_mutex_destroy(&wakeup->lock);
	}
	if (wakeup)
		free_wakeup(wakeup);
}

int os_wakeup_fd(const struct os_wakeup *wakeup)
{
	return wakeup ? wakeup->host[READ_END] : -1;
}

static bool replace_socket(struct os_wakeup *wakeup, int old_fd, struct watched_socket socket)
{
	if (!begin_change(wakeup))
		return false;
	size_t i = 0;
	while (i < SOCKET_LIMIT && wakeup->sockets[i].fd != old_fd)
		i++;
	if (i < SOCKET_LIMIT)
		wakeup->sockets[i] = socket;
	end_change(wakeup);
	return i < SOCKET_LIMIT;
}

bool os_wakeup_add(struct os_wakeup *wakeup, int socket, bool data)
{
	errno = EINVAL;
	return replace_socket(wakeup, -1, (struct watched_socket){ .fd = socket, .data = data });
}

void os_wakeup_remove(struct os_wakeup *wakeup, int socket)
{
	replace_socket(wakeup, socket, (struct watched_socket){ .fd = -1 });
}

void os_wakeup_after(struct os_wakeup *wakeup, int delay_ms)
{
	if (!begin_change(wakeup))
		return;
	wakeup->due_ms = delay_ms > 0 ? clock_ms() + delay_ms : 0;
	if (!delay_ms)
		wake_host(wakeup);
	end_change(wakeup);
}

void os_wakeup_clear(struct os_wakeup *wakeup)
{
	if (!begin_change(wakeup))
		return;
	drain(wakeup->host);
	wakeup->awake = false;
	wakeup->due_ms = 0;
	end_change(wakeup);
}

#endif
