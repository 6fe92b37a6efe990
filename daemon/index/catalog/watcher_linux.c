#include "daemon/index/catalog/watcher.h"

#include <errno.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
	NAME_CHANGES = IN_CREATE | IN_DELETE | IN_MOVED_FROM | IN_MOVED_TO,
	/* IN_CLOSE_WRITE is the only sign of a write through a mapping. */
	FILE_CHANGES = IN_MODIFY | IN_ATTRIB | IN_CLOSE_WRITE,
	SELF_CHANGES = IN_DELETE_SELF | IN_MOVE_SELF,
	FIRST_BUCKETS = 64
};

struct watcher {
	int fd;
	atomic_int refusal; /* the errno of the last failure at a limit */
	/* Nodes by watch, chained through the nodes so that adding one cannot fail. Two paths to
	 * one folder share a watch. */
	struct node **buckets;
	size_t bucket_count, count;
};

struct watcher *watcher_create(void)
{
	struct watcher *watcher = calloc(1, sizeof *watcher);
	struct node **buckets = calloc(FIRST_BUCKETS, sizeof *buckets);
	if (!watcher || !buckets) {
		free(watcher);
		free(buckets);
		return NULL;
	}
	watcher->buckets = buckets;
	watcher->bucket_count = FIRST_BUCKETS;
	watcher->fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	return watcher;
}

void watcher_free(struct watcher *watcher)
{
	if (!watcher)
		return;
	close_quietly(watcher->fd);
	free(watcher->buckets);
	free(watcher);
}

int watcher_fd(const struct watcher *watcher)
{
	return watcher->fd;
}

size_t watcher_count(const struct watcher *watcher)
{
	return watcher->count;
}

const char *watcher_limit(const struct watcher *watcher)
{
	if (watcher->fd < 0)
		return "fs.inotify.max_user_instances";
	return watcher->refusal ? "fs.inotify.max_user_watches" : NULL;
}

int watcher_add(struct watcher *watcher, const char *path)
{
	if (watcher->fd < 0)
		return -1;
	const int watch = inotify_add_watch(
		watcher->fd, path, NAME_CHANGES | FILE_CHANGES | SELF_CHANGES | IN_EXCL_UNLINK);
	if (watch < 0 && (errno == ENOSPC || errno == ENOMEM))
		watcher->refusal = errno;
	return watch;
}

static struct node **bucket_of(const struct watcher *watcher, int watch)
{
	return &watcher->buckets[(size_t)watch & (watcher->bucket_count - 1)];
}

static void chain(struct watcher *watcher, struct node *node)
{
	struct node **bucket = bucket_of(watcher, node->watch);
	node->next_watched = *bucket;
	*bucket = node;
}

static void grow(struct watcher *watcher)
{
	struct node **old = watcher->buckets;
	const size_t old_count = watcher->bucket_count;
	struct node **buckets = calloc(old_count * 4, sizeof *buckets);
	if (!buckets)
		return; /* longer chains will do */
	watcher->buckets = buckets;
	watcher->bucket_count = old_count * 4;
	for (size_t i = 0; i < old_count; i++) {
		for (struct node *node = old[i], *next; node; node = next) {
			next = node->next_watched;
			chain(watcher, node);
		}
	}
	free(old);
}

static void unassign(struct watcher *watcher, struct node *node)
{
	bool shared = false;
	for (struct node **link = bucket_of(watcher, node->watch); *link;) {
		if (*link == node) {
			*link = node->next_watched;
		} else {
			shared |= (*link)->watch == node->watch;
			link = &(*link)->next_watched;
		}
	}
	watcher->count--;
	/* This fails, harmlessly, if the kernel has ended the watch already. */
	if (!shared)
		inotify_rm_watch(watcher->fd, node->watch);
}

void watcher_assign(struct watcher *watcher, struct node *node, int watch)
{
	if (node->watch == watch)
		return;
	if (node->watch >= 0)
		unassign(watcher, node);
	node->watch = watch;
	if (watch < 0)
		return;
	if (++watcher->count > watcher->bucket_count)
		grow(watcher);
	chain(watcher, node);
}

static void mark_self(struct node *node, uint32_t mask)
{
	/* New permissions may show or hide anything below. A file has nothing below. */
	node_mark(node, mask & FILE_CHANGES ? MARK_AUDIT : MARK_FRESH);
	if (mask & (IN_MODIFY | IN_CLOSE_WRITE))
		node_mark(node, MARK_CONTENT);
}

static void mark_entry(struct node *folder, const char *name, uint32_t mask)
{
	const size_t length = strlen(name);
	if (is_litter(name, length))
		return;
	struct node *child = node_child(folder, name), *owner = node_owner(folder);
	if (mask & NAME_CHANGES)
		node_mark(folder, MARK_ENTRIES);
	if (child && (mask & NAME_CHANGES))
		node_mark(child, MARK_FRESH);
	else if (child)
		node_mark(child, mask & IN_ISDIR ? MARK_AUDIT : MARK_CONTENT);
	if (owner && !is_pack_name(name, length))
		node_mark(owner, MARK_CONTENT);
}

static void mark(const struct watcher *watcher, const struct inotify_event *event)
{
	for (struct node *node = *bucket_of(watcher, event->wd); node; node = node->next_watched) {
		if (node->watch != event->wd)
			continue;
		if (event->len)
			mark_entry(node, event->name, event->mask);
		else
			mark_self(node, event->mask);
	}
}

bool watcher_drain(struct watcher *watcher)
{
	alignas(struct inotify_event) char events[1 << 15];
	int waiting = 0;
	if (watcher->fd < 0)
		return true;
	/* Only what is there now: a writer that never pauses must not keep us here. */
	bool complete = ioctl(watcher->fd, FIONREAD, &waiting) == 0;
	while (waiting > 0) {
		const ssize_t size = read(watcher->fd, events, sizeof events);
		if (size <= 0)
			return false;
		waiting -= (int)size;
		for (const char *at = events; at < events + size;) {
			const struct inotify_event *event = (const void *)at;
			if (event->mask & IN_Q_OVERFLOW)
				complete = false;
			else
				mark(watcher, event);
			at += sizeof *event + event->len;
		}
	}
	return complete;
}
