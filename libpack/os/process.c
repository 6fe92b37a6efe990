#include "libpack/os/process.h"

#include "libpack/os/clock.h"
#include "libpack/os/file.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#if OS_LINUX
#include <sys/syscall.h>
#endif

void os_close_from(int first)
{
#if OS_LINUX && defined(SYS_close_range)
	if (syscall(SYS_close_range, first, ~0U, 0) == 0)
		return;
#endif
	/* One poll() tells which of a batch are open; a close() for each number would be slow. */
	enum { BATCH = 256, HIGHEST = 1 << 20 };
	const long allowed = sysconf(_SC_OPEN_MAX);
	const int end = allowed > 0 && allowed < HIGHEST ? (int)allowed : HIGHEST;
	for (; first < end; first += BATCH) {
		struct pollfd batch[BATCH];
		const int count = end - first < BATCH ? end - first : BATCH;
		for (int i = 0; i < count; i++)
			batch[i] = (struct pollfd){ .fd = first + i, .events = POLLIN };
		const bool known = poll(batch, (nfds_t)count, 0) >= 0;
		for (int i = 0; i < count; i++)
			if (!known || !(batch[i].revents & POLLNVAL))
				close(batch[i].fd);
	}
}

void os_await_exit(pid_t pid, int limit_ms)
{
#if OS_LINUX && defined(SYS_pidfd_open)
	struct pollfd process = { (int)syscall(SYS_pidfd_open, pid, 0), POLLIN, 0 };
	while (process.fd >= 0 && poll(&process, 1, limit_ms) < 0 && errno == EINTR)
		continue;
	close_quietly(process.fd);
#else
	/* kill() also finds a zombie that nobody reaps, so do not wait long. */
	enum { LONGEST_MS = 100 };
	for (int waited = 0; waited < limit_ms && waited < LONGEST_MS && kill(pid, 0) == 0;
	     waited++)
		sleep_ms(1);
#endif
}
