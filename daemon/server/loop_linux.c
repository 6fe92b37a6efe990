#include "daemon/server/loop.h"

#include "daemon/index/catalog/indexer.h"
#include "daemon/server/rpc.h"
#include "daemon/support/log.h"
#include "libpack/common/clock.h"

#include <errno.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
	/* A save is often several writes: observers hear of it once the disk has been quiet this
	 * long, or at the latest after the second time. */
	SETTLE_MS = 3,
	LONGEST_SETTLE_MS = 100,
	BUSY_TICK_MS = 250,
	IDLE_TICK_MS = 2000,
	EVENTS_AT_ONCE = 256,
	SPARE_FDS = 64
};

/* Any other tag is the address of a connection. */
enum source { SOURCE_LISTENER, SOURCE_SIGNALS, SOURCE_WATCHER, SOURCE_WORKERS, SOURCE_COUNT };

struct loop {
	struct daemon *daemon;
	int signals;
	size_t connection_limit;
	bool listening;
	int64_t now, tick_due, idle_since;
	int64_t settle_due, settle_began; /* 0 unless changes on disk wait for their scan */
};

static sigset_t ending_signals(void)
{
	sigset_t signals;
	sigemptyset(&signals);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGHUP);
	return signals;
}

void loop_block_signals(void)
{
	const sigset_t signals = ending_signals();
	sigprocmask(SIG_BLOCK, &signals, NULL);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
}

static bool poll_source(const struct loop *loop, int fd, enum source source)
{
	struct epoll_event interest = { EPOLLIN, { .u64 = source } };
	return epoll_ctl(loop->daemon->poller, EPOLL_CTL_ADD, fd, &interest) == 0;
}

/* ---- Connections ---- */

static void update_interest(struct connection *connection)
{
	unsigned interest = 0;
	if (!connection->hung_up && !connection->closed)
		interest = EPOLLHUP | (connection_wants_input(connection) ? EPOLLIN : 0U) |
		           (connection_unsent(connection) ? EPOLLOUT : 0U);
	if (interest == connection->interest)
		return;
	const int operation = !interest              ? EPOLL_CTL_DEL
	                      : connection->interest ? EPOLL_CTL_MOD
	                                             : EPOLL_CTL_ADD;
	struct epoll_event event = { interest, { .ptr = connection } };
	if (epoll_ctl(connection->daemon->poller, operation, connection->fd, &event) == 0) {
		connection->interest = interest;
	} else if (!connection->hung_up) {
		connection_hang_up(connection);
		connection_schedule(connection);
	}
}

static void serve(struct connection *connection)
{
	connection_advance(connection);
	update_interest(connection);
}

static void turn_away(int fd, const char *why)
{
	struct buffer line = { 0 };
	log_message(LOG_LEVEL_WARNING, "turned a client away: %s", why);
	rpc_write_refusal(&line, PACK_ERROR_IO, why);
	if (!line.failed)
		send(fd, line.data, line.length, MSG_NOSIGNAL | MSG_DONTWAIT);
	buffer_free(&line);
	close_quietly(fd);
}

static void admit(const struct loop *loop, int fd)
{
	struct ucred peer;
	socklen_t size = sizeof peer;
	if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 ||
	    (peer.uid != 0 && peer.uid != geteuid())) {
		turn_away(fd, "this packd serves only its own user and root");
	} else if (loop->daemon->connection_count >= loop->connection_limit) {
		turn_away(fd, "packd has as many clients as its limit on open files allows");
	} else {
		struct connection *connection = connection_create(loop->daemon, fd, peer.pid);
		if (!connection)
			return;
		connection_read(connection);
		serve(connection);
	}
}

static void accept_client(struct loop *loop)
{
	const int listener = loop->daemon->claim.listener;
	const int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
	if (fd >= 0) {
		admit(loop, fd);
	} else if (errno != EAGAIN && errno != EINTR && errno != ECONNABORTED) {
		/* Out of descriptors or memory: the next tick tries again. */
		epoll_ctl(loop->daemon->poller, EPOLL_CTL_DEL, listener, NULL);
		loop->listening = false;
	}
}

static void care_for_connections(struct daemon *daemon)
{
	daemon->connections_need_care = false;
	for (struct connection *each = daemon->connections; each; each = each->next)
		if (each->has_more)
			serve(each);
	for (struct connection **link = &daemon->connections, *each; (each = *link);) {
		if (!each->closed) {
			link = &each->next;
			continue;
		}
		*link = each->next;
		daemon->connection_count--;
		connection_free(each);
	}
}

static void pass_on_progress(struct daemon *daemon)
{
	for (struct connection *each = daemon->connections; each; each = each->next) {
		struct progress progress;
		if (!each->wants_progress || !each->call || connection_unsent(each) ||
		    !lanes_take_progress(&daemon->lanes, each->call, &progress))
			continue;
		const size_t start = rpc_begin_notification(each, "progress");
		json_text(&each->out, "task", progress.task);
		json_integer(&each->out, "done", (int64_t)progress.done);
		json_integer(&each->out, "total", (int64_t)progress.total);
		rpc_end_notification(each, start);
		connection_schedule(each);
	}
}

/* ---- Time ---- */

/* Otherwise changes on disk can wait for the next request. */
static bool is_followed(const struct daemon *daemon)
{
	return daemon->subscription_count || daemon->links_path[0] || daemon->holds_are_stale;
}

static void note_disk_changes(struct loop *loop)
{
	if (!indexer_take_news(loop->daemon->indexer) || !is_followed(loop->daemon))
		return;
	if (!loop->settle_due)
		loop->settle_began = loop->now;
	const int64_t latest = loop->settle_began + LONGEST_SETTLE_MS;
	loop->settle_due = loop->now + SETTLE_MS < latest ? loop->now + SETTLE_MS : latest;
}

static void keep_listening(struct loop *loop)
{
	struct daemon *daemon = loop->daemon;
	pack_error error;
	if (claim_lacks_socket(&daemon->claim, &daemon->workspace)) {
		loop->listening = false;
		if (!claim_listen(&daemon->claim, &daemon->workspace, &error)) {
			log_message(LOG_LEVEL_ERROR, "%s", error.message);
			daemon->stopping = true;
		}
	}
	if (!loop->listening)
		loop->listening = poll_source(loop, daemon->claim.listener, SOURCE_LISTENER);
}

static void stop_because(struct daemon *daemon, const char *why)
{
	log_message(LOG_LEVEL_INFO, "stopping: %s", why);
	daemon->stopping = true;
}

static void tick(struct loop *loop)
{
	struct daemon *daemon = loop->daemon;
	if (!claim_holds(&daemon->claim, &daemon->workspace)) {
		stop_because(daemon, "the state folder has been removed");
		return;
	}
	keep_listening(loop);
	log_rotate();
	if (is_followed(daemon) && !loop->settle_due)
		daemon_refresh(daemon);
	if (loop->now >= daemon->cache_due_ms)
		daemon_tend_cache(daemon);
	if (daemon->idle_limit_ms && !daemon->connection_count && !daemon->links_path[0] &&
	    loop->now - loop->idle_since >= daemon->idle_limit_ms)
		stop_because(daemon, "idle");
}

static void keep_time(struct loop *loop)
{
	struct daemon *daemon = loop->daemon;
	if (loop->settle_due && loop->now >= loop->settle_due) {
		loop->settle_due = 0;
		daemon_refresh(daemon);
	}
	if (loop->now >= loop->tick_due) {
		tick(loop);
		loop->tick_due = loop->now + IDLE_TICK_MS;
	}
	if ((is_followed(daemon) || !loop->listening) && loop->tick_due > loop->now + BUSY_TICK_MS)
		loop->tick_due = loop->now + BUSY_TICK_MS;
}

static int wait_ms(const struct loop *loop)
{
	const int64_t due = loop->settle_due && loop->settle_due < loop->tick_due ? loop->settle_due
	                                                                          : loop->tick_due;
	return loop->daemon->connections_need_care || due < loop->now ? 0 : (int)(due - loop->now);
}

/* ---- The loop ---- */

static void handle(struct loop *loop, const struct epoll_event *event)
{
	struct daemon *daemon = loop->daemon;
	if (event->data.u64 == SOURCE_LISTENER) {
		accept_client(loop);
	} else if (event->data.u64 == SOURCE_SIGNALS) {
		stop_because(daemon, "told to by a signal");
	} else if (event->data.u64 == SOURCE_WATCHER) {
		note_disk_changes(loop);
	} else if (event->data.u64 == SOURCE_WORKERS) {
		lanes_collect(&daemon->lanes);
		pass_on_progress(daemon);
	} else {
		struct connection *connection = event->data.ptr;
		if (event->events & EPOLLIN)
			connection_read(connection);
		serve(connection);
	}
}

static bool turn(struct loop *loop, pack_error *error)
{
	struct daemon *daemon = loop->daemon;
	struct epoll_event events[EVENTS_AT_ONCE];
	const int count = epoll_wait(daemon->poller, events, EVENTS_AT_ONCE, wait_ms(loop));
	if (count < 0 && errno != EINTR)
		return error_errno(error, "cannot wait for events");
	loop->now = clock_ms();
	if (daemon->connection_count)
		loop->idle_since = loop->now;
	/* Clients that have gone come first, so that no later request sees their holds. */
	for (int i = 0; i < count; i++) {
		if (events[i].data.u64 >= SOURCE_COUNT &&
		    (events[i].events & (EPOLLHUP | EPOLLERR))) {
			connection_hang_up(events[i].data.ptr);
			serve(events[i].data.ptr);
		}
	}
	for (int i = 0; i < count; i++)
		handle(loop, &events[i]);
	keep_time(loop);
	if (daemon->connections_need_care)
		care_for_connections(daemon);
	if (daemon->holds_are_stale)
		daemon_refresh(daemon);
	if (!daemon->stopping)
		lanes_start_waiting(&daemon->lanes);
	return true;
}

static size_t connection_limit(void)
{
	struct rlimit files;
	if (getrlimit(RLIMIT_NOFILE, &files) != 0)
		return SIZE_MAX;
	const struct rlimit raised = { files.rlim_max, files.rlim_max };
	const size_t limit =
		setrlimit(RLIMIT_NOFILE, &raised) == 0 ? files.rlim_max : files.rlim_cur;
	return limit > 2 * SPARE_FDS ? limit - SPARE_FDS : limit / 2;
}

static bool open_loop(struct loop *loop, pack_error *error)
{
	struct daemon *daemon = loop->daemon;
	const sigset_t signals = ending_signals();
	const int watcher = indexer_fd(daemon->indexer);
	daemon->poller = epoll_create1(EPOLL_CLOEXEC);
	loop->signals = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
	loop->listening = daemon->poller >= 0 && loop->signals >= 0 &&
	                  poll_source(loop, loop->signals, SOURCE_SIGNALS) &&
	                  poll_source(loop, daemon->lanes.wake[0], SOURCE_WORKERS) &&
	                  (watcher < 0 || poll_source(loop, watcher, SOURCE_WATCHER)) &&
	                  poll_source(loop, daemon->claim.listener, SOURCE_LISTENER);
	return loop->listening || error_errno(error, "cannot wait for events");
}

static void close_loop(struct loop *loop)
{
	struct daemon *daemon = loop->daemon;
	daemon->stopping = true;
	claim_stop_listening(&daemon->claim, &daemon->workspace);
	for (struct connection *each = daemon->connections; each; each = each->next)
		if (each->call)
			each->call->cancelled = true;
	if (daemon->relinking)
		daemon->relinking->cancelled = true;
	lanes_close(&daemon->lanes);
	daemon_leave_links(daemon);
	daemon_tend_cache(daemon);
	for (struct connection *each; (each = daemon->connections);) {
		/* What a batch has done must be told, even if the rest of it can only fail. */
		while (each->batch.requests)
			rpc_continue_batch(each);
		rpc_end_notification(each, rpc_begin_notification(each, "stopping"));
		connection_flush(each);
		daemon->connections = each->next;
		connection_free(each);
	}
	close_quietly(loop->signals);
	close_quietly(daemon->poller);
}

bool loop_run(struct daemon *daemon, int starter, pack_error *error)
{
	const int64_t now = clock_ms();
	struct loop loop = { .daemon = daemon,
		             .connection_limit = connection_limit(),
		             .now = now,
		             .tick_due = now + BUSY_TICK_MS,
		             .idle_since = now };
	bool ok = open_loop(&loop, error);
	if (ok && starter >= 0)
		admit(&loop, starter);
	else
		close_quietly(starter);
	lanes_start_waiting(&daemon->lanes);
	while (ok && !daemon->stopping &&
	       (daemon->connection_count || daemon->lifetime < LIFETIME_TRANSIENT))
		ok = turn(&loop, error);
	close_loop(&loop);
	return ok;
}
