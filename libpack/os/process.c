#include "libpack/os/process.h"

#include "libpack/os/clock.h"
#include "libpack/os/file.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#if OS_LINUX
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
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

int os_process_open(pid_t pid)
{
#if OS_LINUX && defined(SYS_pidfd_open)
	return (int)syscall(SYS_pidfd_open, pid, 0);
#else
	(void)pid;
	errno = ENOSYS;
	return -1;
#endif
}

void os_await_exit(pid_t pid, int limit_ms)
{
	/* Without a descriptor we ask kill(), which also finds a zombie that nobody reaps. */
	enum { LONGEST_POLLING_MS = 100 };
	struct pollfd process = { os_process_open(pid), POLLIN, 0 };
	const bool is_polling = process.fd < 0;
	if (is_polling && limit_ms > LONGEST_POLLING_MS)
		limit_ms = LONGEST_POLLING_MS;
	const int64_t end = clock_ms() + limit_ms;
	for (int left = limit_ms; left > 0; left = (int)(end - clock_ms()))
		if ((is_polling && kill(pid, 0) != 0) ||
		    poll(&process, 1, is_polling ? 1 : left) > 0)
			break;
	close_quietly(process.fd);
}

#if OS_LINUX
void os_adopt_orphans(void)
{
	prctl(PR_SET_CHILD_SUBREAPER, 1L, 0L, 0L, 0L);
}

/* The file has "PID (NAME) STATE PARENT ...", where NAME may hold anything. */
static bool is_child(long pid)
{
	char text[256];
	snprintf(text, sizeof text, "/proc/%ld/stat", pid);
	const int fd = open(text, O_RDONLY | O_CLOEXEC);
	const ssize_t size = fd < 0 ? -1 : read(fd, text, sizeof text - 1);
	close_quietly(fd);
	text[size > 0 ? size : 0] = '\0';
	const char *rest = strrchr(text, ')');
	return rest && strlen(rest) > strlen(") S ") &&
	       strtol(rest + strlen(") S "), NULL, 10) == getpid();
}

void os_signal_children(int number, pid_t spared)
{
	DIR *processes = opendir("/proc");
	if (!processes)
		return;
	for (const struct dirent *entry; (entry = readdir(processes));) {
		const long pid = strtol(entry->d_name, NULL, 10);
		if (pid > 0 && is_child(pid) && getpgid((pid_t)pid) != spared)
			kill((pid_t)pid, number);
	}
	closedir(processes);
}
#else
void os_adopt_orphans(void)
{
}

void os_signal_children(int number, pid_t spared)
{
	(void)number;
	(void)spared;
}
#endif
