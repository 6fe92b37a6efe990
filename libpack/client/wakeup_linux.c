#include "libpack/client/wakeup.h"

#include "libpack/common/io.h"

#include <sys/epoll.h>
#include <sys/timerfd.h>

static bool add(const struct wakeup *wakeup, int fd, uint32_t events, pack_error *error)
{
	struct epoll_event interest = { .events = events };
	return (wakeup->fd >= 0 && fd >= 0 &&
	        epoll_ctl(wakeup->fd, EPOLL_CTL_ADD, fd, &interest) == 0) ||
	       error_errno(error, "cannot make a descriptor for events");
}

bool wakeup_open(struct wakeup *wakeup, pack_error *error)
{
	wakeup->fd = epoll_create1(EPOLL_CLOEXEC);
	wakeup->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	if (add(wakeup, wakeup->timer, EPOLLIN, error))
		return true;
	wakeup_close(wakeup);
	return false;
}

void wakeup_close(struct wakeup *wakeup)
{
	close_quietly(wakeup->fd);
	close_quietly(wakeup->timer);
	*wakeup = (struct wakeup){ -1, -1 };
}

bool wakeup_on_socket(const struct wakeup *wakeup, int socket, bool data, pack_error *error)
{
	/* Never level-triggered: a child forked by the host may keep the socket open after we have
	 * closed it, and it would then wake the host for ever. */
	return add(wakeup, socket, EPOLLRDHUP | (data ? EPOLLIN | EPOLLET : EPOLLONESHOT), error);
}

void wakeup_after(const struct wakeup *wakeup, int delay_ms)
{
	struct itimerspec when = { 0 };
	if (delay_ms >= 0)
		when.it_value =
			(struct timespec){ delay_ms / 1000, delay_ms % 1000 * 1000000L + 1 };
	/* This fails only for arguments that are never passed. */
	if (wakeup->timer >= 0)
		timerfd_settime(wakeup->timer, 0, &when, NULL);
}

void wakeup_clear(const struct wakeup *wakeup)
{
	struct epoll_event ready[8];
	wakeup_after(wakeup, -1);
	if (wakeup->fd >= 0)
		epoll_wait(wakeup->fd, ready, COUNT_OF(ready), 0);
}
