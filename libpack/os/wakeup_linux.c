/* The descriptor is an epoll instance. */
#include "libpack/os/system.h"
#include "libpack/os/wakeup.h"

#if OS_LINUX

#include "libpack/os/file.h"

#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>

struct os_wakeup {
	int fd, timer;
};

static bool add(const struct os_wakeup *wakeup, int fd, uint32_t events)
{
	struct epoll_event interest = { .events = events };
	return epoll_ctl(wakeup->fd, EPOLL_CTL_ADD, fd, &interest) == 0;
}

struct os_wakeup *os_wakeup_open(void)
{
	struct os_wakeup *wakeup = malloc(sizeof *wakeup);
	if (!wakeup)
		return NULL;
	wakeup->fd = epoll_create1(EPOLL_CLOEXEC);
	wakeup->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	if (wakeup->fd >= 0 && wakeup->timer >= 0 && add(wakeup, wakeup->timer, EPOLLIN))
		return wakeup;
	os_wakeup_close(wakeup);
	return NULL;
}

void os_wakeup_close(struct os_wakeup *wakeup)
{
	if (!wakeup)
		return;
	close_quietly(wakeup->fd);
	close_quietly(wakeup->timer);
	free(wakeup);
}

int os_wakeup_fd(const struct os_wakeup *wakeup)
{
	return wakeup ? wakeup->fd : -1;
}

bool os_wakeup_add(struct os_wakeup *wakeup, int socket, bool data)
{
	/* Not level-triggered: a child forked by the host may keep the socket open after we have
	 * closed it, and it would then wake the host for ever. */
	return add(wakeup, socket, EPOLLRDHUP | (data ? EPOLLIN | EPOLLET : EPOLLONESHOT));
}

/* Closing the socket removes it. Doing so here would, in a forked child, remove the parent's. */
void os_wakeup_remove(struct os_wakeup *wakeup, int socket)
{
	(void)wakeup;
	(void)socket;
}

void os_wakeup_after(struct os_wakeup *wakeup, int delay_ms)
{
	struct itimerspec when = { 0 };
	if (delay_ms >= 0)
		when.it_value = (struct timespec){ .tv_sec = delay_ms / 1000,
			                           .tv_nsec = delay_ms % 1000 * 1000000L + 1 };
	/* This fails only for arguments that are never passed. */
	if (wakeup)
		timerfd_settime(wakeup->timer, 0, &when, NULL);
}

void os_wakeup_clear(struct os_wakeup *wakeup)
{
	enum { MOST_READY = 8 };
	struct epoll_event ready[MOST_READY];
	os_wakeup_after(wakeup, -1);
	if (wakeup)
		epoll_wait(wakeup->fd, ready, MOST_READY, 0);
}

#endif
