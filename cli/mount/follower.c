#include "cli/mount/follower.h"

#include "libpack/common/protocol.h"
#include "libpack/common/workspace.h"
#include "libpack/os/clock.h"
#include "libpack/os/watch.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

enum {
	RETRY_MS = 20,
	/* After a deliberate stop, give whoever stopped packd time to restart it. */
	RESTART_MS = 1000,
	BASE_QUIET_MS = 20
};

static void watch_folder(void *context, const char *source)
{
	struct follower *follower = context;
	/* Past the system's limit, a change there shows with the next one that is seen. */
	if (follower->base_watch < 0 || os_watch_add(follower->base_watch, source) < 0)
		follower->base_may_differ = true;
}

static const struct base *base_of(const struct follower *follower)
{
	return follower->base.path ? &follower->base : NULL;
}

/* Takes over `tree`, which may be NULL. Needs the lock. */
static bool show(struct follower *follower, struct merged_tree *tree)
{
	const bool ok = tree && filesystem_show(follower->filesystem, tree);
	merged_release(ok ? follower->tree : tree);
	if (ok)
		follower->tree = tree;
	return ok;
}

static bool catch_up(struct follower *follower)
{
	pack_view *view = pack_view_acquire(follower->client, NULL);
	if (!view)
		return false;
	pthread_mutex_lock(&follower->lock);
	const bool ok = show(
		follower, follower->base_may_differ
				  ? merged_create(view, base_of(follower), NULL)
				  : merged_update(follower->tree, view, base_of(follower), NULL));
	pthread_mutex_unlock(&follower->lock);
	return ok;
}

/* Locks a byte of the file by which a new packd knows to wait for us. It stays open for that. */
static void announce(void)
{
	struct workspace workspace;
	char path[PATH_MAX];
	if (!workspace_find(&workspace, &(pack_options){ 0 }, NULL))
		return;
	const int fd = workspace_file(&workspace, FOLLOWERS_FILE, path)
	                       ? open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600)
	                       : -1;
	struct flock byte = { .l_type = F_WRLCK, .l_start = getpid(), .l_len = 1 };
	if (fd >= 0 && fcntl(fd, F_SETLK, &byte) != 0)
		close(fd);
	workspace_free(&workspace);
}

bool follower_open(struct follower *follower, pack_error *error)
{
	const pack_options options = { .size = sizeof options, .flags = PACK_NO_START };
	follower->client = pack_connect(&options, error);
	if (!follower->client || !pack_call(follower->client, "follow", NULL, NULL, error))
		return false;
	announce();
	if (follower->base.path)
		follower->base_watch = os_watch_open();
	follower->base.entering = watch_folder;
	follower->base.context = follower;
	pack_view *view = pack_view_acquire(follower->client, error);
	follower->tree = view ? merged_create(view, base_of(follower), error) : NULL;
	return follower->tree != NULL;
}

/* Returns once packd has a change for us. `was_stopped`: it failed because packd was told to stop.
 */
static bool await_change(const struct follower *follower, bool *was_stopped)
{
	char *reply;
	const bool ok = pack_call(follower->client, "follow", NULL, &reply, NULL);
	*was_stopped = !ok && reply;
	pack_free(reply);
	return ok;
}

/* Until there is a packd again, the mount keeps the tree that it has. */
static void reconnect(const struct follower *follower, int64_t start_at_ms)
{
	pack_client *starter = NULL;
	for (bool was_stopped; !await_change(follower, &was_stopped); sleep_ms(RETRY_MS)) {
		if (follower->restarts_packd && clock_ms() >= start_at_ms) {
			pack_close(starter);
			starter = pack_connect(NULL, NULL);
			start_at_ms = clock_ms() + RESTART_MS;
		}
	}
	pack_close(starter);
}

void *follow_packd(void *context)
{
	struct follower *follower = context;
	for (;;) {
		bool was_stopped;
		if (!await_change(follower, &was_stopped))
			reconnect(follower, clock_ms() + (was_stopped ? RESTART_MS : 0));
		if (!catch_up(follower))
			sleep_ms(RETRY_MS);
	}
}

/* Some changes, such as a new hard link, give packd no event. The follower's own client is busy
 * waiting. */
void *follow_stale_reads(void *context)
{
	const struct follower *follower = context;
	const pack_options options = { .size = sizeof options, .flags = PACK_NO_START };
	for (;;) {
		filesystem_await_stale(follower->filesystem);
		pack_client *client = pack_connect(&options, NULL);
		/* Once this returns, the mount shows every change that packd knows of. */
		const bool ok = client && pack_call(client, "order", NULL, NULL, NULL);
		if (filesystem_take_stale(follower->filesystem) && ok)
			pack_call(client, "rescan", NULL, NULL, NULL);
		pack_close(client);
	}
}

static void ignore_change(void *context, int watch, const char *name, unsigned changes)
{
	(void)context;
	(void)watch;
	(void)name;
	(void)changes;
}

void *follow_base(void *context)
{
	struct follower *follower = context;
	for (;;) {
		if (poll(&(struct pollfd){ follower->base_watch, POLLIN, 0 }, 1, -1) <= 0)
			continue;
		sleep_ms(BASE_QUIET_MS);
		os_watch_read(follower->base_watch, ignore_change, NULL);
		pthread_mutex_lock(&follower->lock);
		if (!show(follower, merged_recreate(follower->tree, base_of(follower), NULL)))
			follower->base_may_differ = true;
		pthread_mutex_unlock(&follower->lock);
	}
}
