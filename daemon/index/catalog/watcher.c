#include "daemon/index/catalog/watcher.h"

#include "libpack/os/clock.h"
#include "libpack/os/watch.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_BUCKETS = 64 };

struct watcher {
	int fd;
	struct edit_log *edits;
	atomic_bool hit_limit;
	/* Nodes by watch, chained through the nodes so that adding one cannot fail. Two paths to
	 * one folder share a watch. */
	struct node **buckets;
	size_t bucket_count, count;
};

struct watcher *watcher_create(struct edit_log *edits)
{
	struct watcher *watcher = calloc(1, sizeof *watcher);
	struct node **buckets = calloc(FIRST_BUCKETS, sizeof *buckets);
	if (!watcher || !buckets) {
		free(watcher);
		free(buckets);
		return NULL;
	}
	watcher->edits = edits;
	watcher->buckets = buckets;
	watcher->bucket_count = FIRST_BUCKETS;
	watcher->fd = os_watch_open();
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
	return watcher->fd < 0 || watcher->hit_limit ? os_watch_limit_name(watcher->fd) : NULL;
}

int watcher_add(struct watcher *watcher, const char *path)
{
	if (watcher->fd < 0)
		return -1;
	const int watch = os_watch_add(watcher->fd, path);
	if (watch < 0 && (errno == ENOSPC || errno == ENOMEM))
		watcher->hit_limit = true;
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
	if (!shared)
		os_watch_remove(watcher->fd, node->watch);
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

static void mark_self(struct node *node, unsigned changes)
{
	/* New permissions may show or hide anything below. A file has nothing below. */
	node_mark(node,
	          changes & (OS_CHANGE_CONTENT | OS_CHANGE_ATTRIBUTES) ? MARK_AUDIT : MARK_FRESH);
	if (changes & OS_CHANGE_CONTENT)
		node_mark(node, MARK_CONTENT);
}

static void add_path(struct buffer *path, const struct node *owner, const struct node *folder)
{
	if (folder == owner)
		return;
	add_path(path, owner, folder->parent);
	buffer_add_text(path, folder->name);
	buffer_add_text(path, "/");
}

/* False if the pack needs a new record instead. A modpack does, as a folder in it may be a mod. */
static bool log_edit(struct watcher *watcher, struct node *owner, struct node *folder,
                     const char *name, bool is_folder)
{
	if (!owner->packs || owner->packs->packs[0]->invalid || owner->is_modpack)
		return false;
	struct buffer path = { 0 };
	add_path(&path, owner, folder);
	buffer_add_text(&path, name);
	const bool ok = !path.failed &&
	                edit_log_add(watcher->edits, owner->packs->packs[0], path.data, is_folder);
	buffer_free(&path);
	if (!ok)
		return false;
	/* So that no audit takes this edit for one that was missed. */
	owner->packs->made_ns = os_file_clock_ns();
	folder->signature = 0;
	if (owner->packs->has_includes || owner->format ||
	    (folder == owner && info_depends_on_name(name)))
		node_mark(owner, MARK_INFO);
	return true;
}

static void mark_entry(struct watcher *watcher, struct node *folder, const char *name,
                       unsigned changes)
{
	const size_t length = strlen(name);
	if (is_litter(name, length))
		return;
	struct node *child = node_child(folder, name), *owner = node_owner(folder);
	const bool is_folder = changes & OS_CHANGE_TO_FOLDER;
	if (owner && !is_pack_name(name, length)) {
		if (!log_edit(watcher, owner, folder, name, is_folder))
			node_mark(owner, MARK_CONTENT);
		else if (!child && !is_folder)
			return; /* it has no node, so its folder need not be listed */
	}
	if (changes & OS_CHANGE_NAME)
		node_mark(folder, MARK_ENTRIES);
	if (child && (changes & OS_CHANGE_NAME))
		node_mark(child, MARK_FRESH);
	else if (child)
		node_mark(child, is_folder ? MARK_AUDIT : MARK_CONTENT);
}

static void mark_nodes(void *watcher, int watch, const char *name, unsigned changes)
{
	for (struct node *node = *bucket_of(watcher, watch); node; node = node->next_watched) {
		if (node->watch != watch)
			continue;
		if (name)
			mark_entry(watcher, node, name, changes);
		else
			mark_self(node, changes);
	}
}

bool watcher_drain(struct watcher *watcher)
{
	return watcher->fd < 0 || os_watch_read(watcher->fd, mark_nodes, watcher);
}
