#include "daemon/server/followers.h"

#include "daemon/server/rpc.h"
#include "daemon/support/log.h"
#include "libpack/common/protocol.h"
#include "libpack/os/clock.h"

#include <fcntl.h>

enum { WAIT_LIMIT_MS = 2000 };

/* Each follower locks a byte of the file. A `length` of 0 is all from `start` on. */
static size_t count_locks(int fd, off_t start, off_t length)
{
	struct flock lock = { .l_type = F_WRLCK, .l_start = start, .l_len = length };
	if (fcntl(fd, F_GETLK, &lock) != 0 || lock.l_type == F_UNLCK || lock.l_len != 1)
		return 0;
	const off_t before = lock.l_start - start, after = length ? length - before - 1 : 0;
	return 1 + (before ? count_locks(fd, start, before) : 0) +
	       (after || !length ? count_locks(fd, lock.l_start + 1, after) : 0);
}

void followers_open(struct server *server)
{
	char path[PATH_MAX];
	const int fd = workspace_file(&server->workspace, FOLLOWERS_FILE, path)
	                       ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC)
	                       : -1;
	server->followers.expected = fd < 0 ? 0 : count_locks(fd, 0, 0);
	close_quietly(fd);
}

void followers_note_call(struct connection *connection)
{
	struct followers *followers = &connection->server->followers;
	struct follower *follower = &connection->follower;
	if (!follower->is_following) {
		follower->is_following = true;
		followers->count++;
		followers->expected -= followers->expected > 0;
	}
	follower->shown = follower->told;
	follower->is_late = false;
	follower->is_waiting = follower->told == followers->change_count;
	follower->told = followers->change_count;
}

void followers_forget(struct connection *connection)
{
	connection->server->followers.count -= connection->follower.is_following;
	connection->follower.is_following = false;
}

static bool is_behind(const struct connection *connection, const struct call *call)
{
	const struct follower *follower = &connection->follower;
	return follower->is_following && !follower->is_late && !connection->hung_up &&
	       follower->shown < call->awaited_change;
}

static bool has_to_wait(const struct call *call)
{
	for (const struct connection *each = call->server->connections; each; each = each->next)
		if (is_behind(each, call))
			return true;
	return call->server->followers.expected > 0;
}

bool followers_hold(struct call *call)
{
	struct followers *followers = &call->server->followers;
	const struct follower *own = &call->connection->follower;
	if (own->is_following || (!followers->count && !followers->expected))
		return own->is_waiting;
	call->awaited_change = followers->change_count;
	if (call->request.method->lane == LANE_AT_ONCE || !has_to_wait(call))
		return false;
	call->held_until_ms = clock_ms() + WAIT_LIMIT_MS;
	job_queue_push(&followers->held, &call->job);
	return true;
}

static void add_notice(void *context)
{
	struct call *call = context;
	report_notice(&call->request.report,
	              "a mount has not caught up within 2 seconds, so it may show older files\n"
	              "  try: unmounting it and mounting it again, if it stays behind");
}

static void give_up(struct call *call)
{
	log_message(LOG_LEVEL_WARNING, "a mount is not keeping up, and is not waited for");
	for (struct connection *each = call->server->connections; each; each = each->next)
		each->follower.is_late |= is_behind(each, call);
	call->server->followers.expected = 0;
	attempt(add_notice, call);
}

static void tell(struct connection *connection)
{
	connection->follower.is_waiting = false;
	connection->follower.told = connection->server->followers.change_count;
	rpc_finish(connection->call);
}

void followers_advance(struct server *server)
{
	struct followers *followers = &server->followers;
	for (struct connection *each = followers->count ? server->connections : NULL; each;
	     each = each->next)
		if (each->follower.is_waiting &&
		    (each->hung_up || each->follower.told != followers->change_count))
			tell(each);
	/* They are in the order of the changes that they wait for. */
	while (followers->held.first) {
		struct call *call = followers->held.first->context;
		if (has_to_wait(call)) {
			if (clock_ms() < call->held_until_ms)
				break;
			give_up(call);
		}
		job_queue_pop(&followers->held);
		rpc_finish(call);
	}
}

void followers_close(struct server *server)
{
	for (struct job *job; (job = job_queue_pop(&server->followers.held));)
		rpc_finish(job->context);
	for (struct connection *each = server->connections; each; each = each->next) {
		if (each->follower.is_waiting) {
			call_fail(each->call, PACK_ERROR_REFUSED, STOPPING_MESSAGE);
			tell(each);
		}
	}
}
