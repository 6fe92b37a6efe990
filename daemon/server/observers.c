#include "daemon/server/observers.h"

#include "daemon/engine/events.h"
#include "daemon/server/rpc.h"
#include "libpack/common/glob.h"

#include <stdlib.h>

enum { UNREAD_LIMIT = 4 << 20 };

struct subscription {
	struct subscription *next;
	uint64_t number;
	enum pending_replay pending;
	char glob[];
};

uint64_t observers_add(struct connection *connection, const char *glob, enum pending_replay pending)
{
	const size_t size = strlen(glob) + 1;
	struct subscription *subscription = malloc(sizeof *subscription + size);
	if (!subscription)
		return 0;
	*subscription = (struct subscription){ connection->subscriptions,
		                               ++connection->last_subscription, pending };
	memcpy(subscription->glob, glob, size);
	connection->subscriptions = subscription;
	connection->server->subscription_count++;
	return subscription->number;
}

void observers_remove(struct connection *connection, uint64_t number)
{
	struct subscription **link = &connection->subscriptions;
	while (*link && (*link)->number != number)
		link = &(*link)->next;
	struct subscription *found = *link;
	if (!found)
		return;
	*link = found->next;
	free(found);
	connection->server->subscription_count--;
}

void observers_forget(struct connection *connection)
{
	while (connection->subscriptions)
		observers_remove(connection, connection->subscriptions->number);
}

static void queue_resync(struct connection *connection)
{
	for (struct subscription *each = connection->subscriptions; each; each = each->next)
		each->pending = REPLAY_RESYNC;
}

static void fall_behind(struct connection *connection)
{
	queue_resync(connection);
	connection->fell_behind = true;
}

static bool send_event(struct connection *connection, const struct subscription *subscription,
                       const char *kind, const char *name, const char *id)
{
	const size_t start = rpc_begin_notification(connection, "event");
	json_integer(&connection->out, "watch", (int64_t)subscription->number);
	json_text(&connection->out, "event", kind);
	json_text(&connection->out, "name", name);
	json_text(&connection->out, "id", id);
	return rpc_end_notification(connection, start);
}

/* False if the client has more than `limit` bytes unread, or memory ran out. */
static bool send_events(struct connection *connection, const struct subscription *subscription,
                        const event_list *events, size_t limit)
{
	LIST_EACH (event, events)
		if (glob_match(subscription->glob, event->name->key) &&
		    (connection_unsent(connection) > limit ||
		     !send_event(connection, subscription, event->kind, event->name->text,
		                 event->id)))
			return false;
	return true;
}

struct event_listing {
	struct arena arena;
	const struct snapshot *before, *after; /* `before` is NULL for a replay */
	event_list events;
};

static void list_events(void *context)
{
	struct event_listing *listing = context;
	listing->events = listing->before
	                          ? events_between(&listing->arena, listing->before, listing->after)
	                          : events_replay(&listing->arena, listing->after);
}

static void announce(struct server *server, const struct snapshot *before,
                     const struct snapshot *after)
{
	struct event_listing listing = { .before = before, .after = after };
	const bool complete =
		attempt(list_events, &listing) && before->catalog->epoch == after->catalog->epoch;
	for (struct connection *connection = server->connections; connection;
	     connection = connection->next) {
		if (!connection->subscriptions)
			continue;
		const size_t limit = UNREAD_LIMIT + connection->replay_bytes;
		for (struct subscription *each = connection->subscriptions; each; each = each->next)
			if (each->pending == REPLAY_NONE &&
			    !send_events(connection, each, &listing.events, limit))
				fall_behind(connection);
		if (!complete)
			queue_resync(connection);
		/* Events go out before the reply to the change that caused them. */
		connection_flush(connection);
		connection_schedule(connection);
	}
	arena_free(&listing.arena);
}

void observers_announce(struct server *server)
{
	const struct snapshot *before = server->announced, *after = server->engine.snapshot;
	if (before == after)
		return;
	if (server->subscription_count)
		announce(server, before, after);
	server->followers.change_count++;
	server->announced = snapshot_retain(after);
	snapshot_release(before);
}

static bool has_pending_replay(const struct connection *connection)
{
	for (const struct subscription *each = connection->subscriptions; each; each = each->next)
		if (each->pending != REPLAY_NONE)
			return true;
	return false;
}

bool observers_catch_up(struct connection *connection)
{
	const size_t unsent = connection_unsent(connection);
	if (!has_pending_replay(connection) || connection->batch.requests ||
	    unsent > (connection->fell_behind ? 0 : UNREAD_LIMIT))
		return false;
	struct event_listing listing = { .after = connection->server->announced };
	bool sent = attempt(list_events, &listing);
	for (struct subscription *each = connection->subscriptions; sent && each;
	     each = each->next) {
		/* Each replay is whole, but those of many observers must not pile up. */
		if (connection_unsent(connection) > UNREAD_LIMIT) {
			connection_schedule(connection);
			break;
		}
		if (each->pending == REPLAY_RESYNC)
			sent = send_event(connection, each, "resync", "", "");
		if (sent && each->pending != REPLAY_NONE)
			sent = send_events(connection, each, &listing.events, SIZE_MAX);
		each->pending = REPLAY_NONE;
	}
	arena_free(&listing.arena);
	connection->replay_bytes += connection_unsent(connection) - unsent;
	connection->fell_behind = false;
	/* It will connect again, and so get its resync. */
	if (!sent)
		connection_hang_up(connection);
	return true;
}
