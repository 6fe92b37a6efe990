#include "libpack/os/watch.h"

#include "libpack/os/system.h"

#include <errno.h>
#include <fcntl.h>
#include <stdalign.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* libinotify forwards kqueue's events on a thread, so they come late. FreeBSD 15 has inotify in the
 * kernel; before that, the header is libinotify's, which is known by its guard. */
#if OS_LINUX || (defined(__FreeBSD__) && !defined(__BSD_INOTIFY_H__) && !defined(PACK_PORTABLE))
enum { IN_KERNEL = true };
#else
enum { IN_KERNEL = false };
#endif

enum {
	NAME_EVENTS = IN_CREATE | IN_DELETE | IN_MOVED_FROM | IN_MOVED_TO,
	/* IN_CLOSE_WRITE is the only sign of a write through a mapping. */
	CONTENT_EVENTS = IN_MODIFY | IN_CLOSE_WRITE,
	ALL_EVENTS = NAME_EVENTS | CONTENT_EVENTS | IN_ATTRIB | IN_DELETE_SELF | IN_MOVE_SELF
};

bool os_watch_is_exact(void)
{
	return IN_KERNEL;
}

int os_watch_open(void)
{
	return inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
}

/* libinotify opens every file that it watches, and must leave descriptors for the rest of us. */
static bool has_spare_descriptors(void)
{
	const int lowest_free = open("/dev/null", O_RDONLY | O_CLOEXEC);
	if (lowest_free >= 0)
		close(lowest_free);
	return lowest_free >= 0 && lowest_free < sysconf(_SC_OPEN_MAX) / 2;
}

int os_watch_add(int fd, const char *path)
{
	const int watch = inotify_add_watch(fd, path, ALL_EVENTS | IN_EXCL_UNLINK);
	if (IN_KERNEL || (watch < 0 ? errno != EMFILE : has_spare_descriptors()))
		return watch;
	if (watch >= 0)
		inotify_rm_watch(fd, watch);
	errno = ENOSPC;
	return -1;
}

void os_watch_remove(int fd, int watch)
{
	inotify_rm_watch(fd, watch);
}

static unsigned changes_of(uint32_t mask)
{
	return (mask & NAME_EVENTS ? OS_CHANGE_NAME : 0U) |
	       (mask & CONTENT_EVENTS ? OS_CHANGE_CONTENT : 0U) |
	       (mask & IN_ATTRIB ? OS_CHANGE_ATTRIBUTES : 0U) |
	       (mask & IN_ISDIR ? OS_CHANGE_TO_FOLDER : 0U);
}

/* False if one of them says that others were lost. */
static bool visit_events(const char *events, size_t size, os_change_fn *visit, void *context)
{
	bool complete = true;
	for (const char *at = events; at < events + size;) {
		const struct inotify_event *event = (const void *)at;
		if (event->mask & IN_Q_OVERFLOW)
			complete = false;
		else
			visit(context, event->wd, event->len ? event->name : NULL,
			      changes_of(event->mask));
		at += sizeof *event + event->len;
	}
	return complete;
}

bool os_watch_read(int fd, os_change_fn *visit, void *context)
{
	alignas(struct inotify_event) char events[1 << 15];
	int waiting = 0;
	/* Only what is there now: a writer that never pauses must not keep us here. */
	bool complete = ioctl(fd, FIONREAD, &waiting) == 0;
	while (waiting > 0) {
		const ssize_t size = read(fd, events, sizeof events);
		if (size <= 0)
			return false;
		waiting -= (int)size;
		complete &= IN_KERNEL && visit_events(events, (size_t)size, visit, context);
	}
	return complete;
}

const char *os_watch_limit_name(int fd)
{
#if defined(__linux__)
	return fd < 0 ? "fs.inotify.max_user_instances" : "fs.inotify.max_user_watches";
#else
	if (!IN_KERNEL)
		return "the limit on open files";
	return fd < 0 ? "vfs.inotify.max_user_instances" : "vfs.inotify.max_user_watches";
#endif
}
