/* Observers. They have a connection of their own, so that events and replies never wait for each
 * other, and so that a host that ignores its events loses only those. */
#include "libpack/client/events.h"

#include "libpack/os/clock.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	RETRY_MS = 20,
	FAILED_RETRY_MS = 1000,
	/* After a deliberate stop, give whoever stopped packd time to restart it. */
	STOP_GRACE_MS = 1000,
	EVENTS_AT_ONCE = 4096
};

struct pack_observer {
	pack_client *client;
	struct pack_observer *next;
	pack_event_fn *callback; /* NULL once it is to be freed */
	void *context;
	char *pattern;
	uint64_t watch; /* packd's number for it, on the present connection */
};

struct observer_state {
	struct os_wakeup *wakeup; /* NULL until it is needed; set under both locks */
	atomic_size_t observer_count;

	/* Guards what follows, and is held during callbacks, which may take it again. */
	pthread_mutex_t lock;
	struct channel channel;
	struct pack_observer *observers;
	struct buffer waiting; /* notifications that came during a call, each ended by a NUL */
	size_t waiting_taken;
	int64_t start_after_ms; /* when we may start packd; 0 unless it is known to be gone */
	bool dispatching;
};

static void queue_notification(void *context, const char *line, size_t length)
{
	struct observer_state *events = context;
	buffer_add(&events->waiting, line, length + 1);
}

static void clear_queue(struct observer_state *events)
{
	buffer_truncate(&events->waiting, 0);
	events->waiting_taken = 0;
}

bool events_create(pack_client *client, pack_error *error)
{
	struct observer_state *events = calloc(1, sizeof *events);
	pthread_mutexattr_t recursive;
	if (events && pthread_mutexattr_init(&recursive) == 0) {
		if (pthread_mutexattr_settype(&recursive, PTHREAD_MUTEX_RECURSIVE) == 0 &&
		    pthread_mutex_init(&events->lock, &recursive) == 0)
			client->events = events;
		pthread_mutexattr_destroy(&recursive);
	}
	if (!events || client->events != events) {
		free(events);
		return error_memory(error);
	}
	events->channel =
		(struct channel){ .fd = -1, .notify = queue_notification, .context = events };
	return true;
}

static void free_unobserved(struct observer_state *events)
{
	for (pack_observer **link = &events->observers, *observer; (observer = *link);) {
		if (observer->callback) {
			link = &observer->next;
			continue;
		}
		*link = observer->next;
		free(observer->pattern);
		free(observer);
	}
}

void events_free(pack_client *client)
{
	struct observer_state *events = client->events;
	if (!events)
		return;
	for (pack_observer *observer = events->observers; observer; observer = observer->next)
		observer->callback = NULL;
	free_unobserved(events);
	channel_close(&events->channel);
	client->calls.wakeup = NULL;
	os_wakeup_close(events->wakeup);
	buffer_free(&events->waiting);
	pthread_mutex_destroy(&events->lock);
	free(events);
	client->events = NULL;
}

bool events_watch_calls(pack_client *client, pack_error *error)
{
	struct os_wakeup *wakeup = client->events->wakeup;
	return !wakeup || client->calls.stage == CHANNEL_NEW || client->calls.wakeup ||
	       channel_watch(&client->calls, wakeup, false, error);
}

void events_wake(pack_client *client)
{
	os_wakeup_after(client->events->wakeup, 0);
}

bool events_are_observed(const pack_client *client)
{
	return client->events->observer_count > 0;
}

/* Takes the observers' lock, and gives their calls what is left until `deadline`. */
static bool lock_events(pack_client *client, int64_t deadline, pack_error *error)
{
	if (!client_is_ours(client, error) || !lock_before(&client->events->lock, deadline, error))
		return false;
	client->events->channel.deadline = deadline;
	return true;
}

static bool open_wakeup(pack_client *client, pack_error *error)
{
	struct observer_state *events = client->events;
	if (events->wakeup)
		return true;
	if (!client_lock(client, events->channel.deadline, error))
		return false;
	events->wakeup = os_wakeup_open();
	if (!events->wakeup) {
		error_format_errno(error, "cannot make a descriptor for events");
	} else if (!events_watch_calls(client, error)) {
		os_wakeup_close(events->wakeup);
		events->wakeup = NULL;
	}
	if (!channel_is_ready(&client->calls))
		events_wake(client);
	pthread_mutex_unlock(&client->lock);
	return events->wakeup != NULL;
}

int pack_event_fd(pack_client *client, pack_error *error)
{
	if (!client) {
		error_format(error, PACK_ERROR_USAGE, "pack_event_fd() needs a client");
		return -1;
	}
	struct observer_state *events = client->events;
	if (!lock_events(client, deadline_after(client->timeout_ms), error))
		return -1;
	const int fd = open_wakeup(client, error) ? os_wakeup_fd(events->wakeup) : -1;
	pthread_mutex_unlock(&events->lock);
	return fd;
}

/* ---- Subscriptions ---- */

/* `replay` is the param of "watch" that asks for one, or NULL. */
static bool subscribe(struct observer_state *events, pack_observer *observer, const char *replay,
                      pack_error *error)
{
	struct buffer params = { 0 };
	json_object(&params, NULL);
	if (observer->pattern)
		json_text(&params, "glob", observer->pattern);
	if (replay)
		json_bool(&params, replay, true);
	json_end_object(&params);
	cJSON *result;
	channel_call_json(&events->channel, "watch", &params, &result, error);
	observer->watch = json_get_count(result, "watch", 0);
	cJSON_Delete(result);
	/* The call may have read events, which then no longer make the socket readable. */
	os_wakeup_after(events->wakeup, 0);
	return result != NULL;
}

static bool connect_observers(pack_client *client, bool may_start, pack_error *error)
{
	struct observer_state *events = client->events;
	struct packd_info info;
	struct channel *channel = &events->channel;
	if (channel_is_ready(channel))
		return true;
	if (channel->fd < 0) {
		/* Queued events have the old connection's numbers, and the resync replaces them. */
		clear_queue(events);
		for (pack_observer *observer = events->observers; observer;
		     observer = observer->next)
			observer->watch = 0;
	}
	pack_error cause = { 0 };
	bool ok = client_open_channel(client, channel, may_start, &info, &cause) &&
	          (channel->wakeup || channel_watch(channel, events->wakeup, true, &cause));
	for (pack_observer *observer = events->observers; ok && observer; observer = observer->next)
		ok = !observer->callback || observer->watch ||
		     subscribe(events, observer, "resync", &cause);
	if (ok)
		channel->stage = CHANNEL_READY;
	else if (cause.code != PACK_ERROR_TIMEOUT)
		channel_close(channel);
	return ok || error_copy(error, &cause);
}

static bool add_observer(pack_observer *observer, unsigned flags, pack_error *error)
{
	struct observer_state *events = observer->client->events;
	bool ok = false;
	/* A connection that turns out to be dead is closed by the first try. */
	for (int tries = 0; !ok && tries < 2 && (!tries || events->channel.fd < 0); tries++)
		ok = connect_observers(observer->client, true, error) &&
		     subscribe(events, observer, flags & PACK_REPLAY ? "initial" : NULL, error);
	if (!ok)
		return false;
	pack_observer **last = &events->observers;
	while (*last)
		last = &(*last)->next;
	*last = observer;
	events->observer_count++;
	return true;
}

pack_observer *pack_observe(pack_client *client, const char *pattern, unsigned flags,
                            pack_event_fn *callback, void *context, pack_error *error)
{
	if (!client || !callback || (flags & ~(unsigned)PACK_REPLAY)) {
		error_format(
			error, PACK_ERROR_USAGE,
			"pack_observe() needs a client and a callback, and knows only PACK_REPLAY");
		return NULL;
	}
	if (!lock_events(client, deadline_after(client->timeout_ms), error))
		return NULL;
	pack_observer *observer = malloc(sizeof *observer);
	char *copy = pattern ? strdup(pattern) : NULL;
	bool ok = (observer && (copy || !pattern)) || error_memory(error);
	if (ok) {
		*observer = (pack_observer){ client, NULL, callback, context, copy, 0 };
		ok = open_wakeup(client, error) && add_observer(observer, flags, error);
	}
	pthread_mutex_unlock(&client->events->lock);
	if (ok)
		return observer;
	free(copy);
	free(observer);
	return NULL;
}

void pack_unobserve(pack_observer *observer)
{
	if (!observer)
		return;
	struct observer_state *events = observer->client->events;
	/* This outwaits the timeout, since another thread may be in the observer's callback. */
	if (!lock_events(observer->client, NO_DEADLINE, NULL))
		return;
	events->channel.deadline = deadline_after(observer->client->timeout_ms);
	char params[24];
	struct rpc_reply reply;
	snprintf(params, sizeof params, "[%" PRIu64 "]", observer->watch);
	/* If this fails, packd goes on sending events that are ignored. */
	if (channel_is_ready(&events->channel))
		channel_call(&events->channel, "unwatch", params, &reply, NULL);
	else
		channel_close(&events->channel);
	os_wakeup_after(events->wakeup, 0);
	observer->callback = NULL;
	events->observer_count--;
	if (!events->dispatching)
		free_unobserved(events);
	pthread_mutex_unlock(&events->lock);
}

/* ---- Dispatching ---- */

static const char *text_or_empty(const cJSON *object, const char *key)
{
	const char *text = json_get_text(object, key);
	return text ? text : "";
}

/* Calls the observer whose number is `watch`, or all of them if that is 0. */
static void notify_observers(const struct observer_state *events, uint64_t watch, const char *kind,
                             const cJSON *fields)
{
	const pack_event event = { kind, text_or_empty(fields, "name"), text_or_empty(fields, "id"),
		                   text_or_empty(fields, "message") };
	for (pack_observer *observer = events->observers; observer; observer = observer->next)
		if (observer->callback && (!watch || observer->watch == watch))
			observer->callback(observer->context, &event);
}

static bool deliver(const struct observer_state *events, const char *line, size_t length,
                    pack_error *error)
{
	cJSON *notification = json_parse(line, length, error);
	const cJSON *params = json_member(notification, "params");
	const char *kind = json_get_text(params, "event");
	if (kind)
		notify_observers(events, json_get_count(params, "watch", UINT64_MAX), kind, params);
	cJSON_Delete(notification);
	return notification != NULL;
}

static enum receive_status next_notification(struct observer_state *events, const char **line,
                                             size_t *length)
{
	if (events->waiting.failed)
		return RECEIVED_FAILURE;
	if (events->waiting_taken < events->waiting.length) {
		*line = events->waiting.data + events->waiting_taken;
		*length = strlen(*line);
		events->waiting_taken += *length + 1;
		return RECEIVED_LINE;
	}
	clear_queue(events);
	return !channel_is_ready(&events->channel)
	               ? RECEIVED_NOTHING
	               : channel_receive(&events->channel, false, line, length);
}

/* If an event is lost, the connection is closed, so that the next one begins with a resync. */
static bool deliver_waiting(struct observer_state *events, pack_error *error)
{
	for (int left = EVENTS_AT_ONCE; left > 0; left--) {
		const char *line;
		size_t length;
		const enum receive_status status = next_notification(events, &line, &length);
		if (status == RECEIVED_NOTHING)
			return true;
		if (status == RECEIVED_LINE && deliver(events, line, length, error))
			continue;
		channel_close(&events->channel);
		clear_queue(events);
		return status == RECEIVED_END || error_memory(error);
	}
	os_wakeup_after(events->wakeup, 0);
	return true;
}

static bool may_start_again(struct observer_state *events, bool stop_announced)
{
	const int64_t now = clock_ms();
	if (!events->start_after_ms)
		events->start_after_ms = now + (stop_announced ? STOP_GRACE_MS : 0);
	return now >= events->start_after_ms;
}

/* Needs the client's lock. */
static bool restore_calls(pack_client *client, pack_error *error)
{
	struct channel *calls = &client->calls;
	if (channel_is_ready(calls) && channel_drain(calls, false))
		return true;
	return client_connect(client, may_start_again(client->events, calls->stop_announced),
	                      error);
}

static bool restore_connections(pack_client *client, int64_t deadline, pack_error *error)
{
	struct observer_state *events = client->events;
	/* Another thread's call may take long. dispatch() retries soon after a NOT_FOUND. */
	if (pthread_mutex_trylock(&client->lock) != 0)
		return error_set(error, PACK_ERROR_NOT_FOUND, "busy");
	client->calls.deadline = deadline;
	const bool restored = restore_calls(client, error);
	cJSON *losses = events->observer_count ? client->lost_holds : NULL;
	if (losses)
		client->lost_holds = NULL;
	pthread_mutex_unlock(&client->lock);
	const cJSON *loss;
	cJSON_ArrayForEach (loss, losses)
		notify_observers(events, 0, "lost", loss);
	cJSON_Delete(losses);
	events->channel.deadline = deadline;
	if (!restored || (events->observer_count && !connect_observers(client, false, error)))
		return false;
	events->start_after_ms = 0;
	return true;
}

static bool dispatch(pack_client *client, pack_error *error)
{
	struct observer_state *events = client->events;
	pack_error cause = { 0 };
	os_wakeup_clear(events->wakeup);
	const int left = deadline_left_ms(events->channel.deadline);
	const bool delivered = deliver_waiting(events, error);
	/* The time in callbacks is the host's own. */
	if (restore_connections(client, left < 0 ? NO_DEADLINE : clock_ms() + left, &cause))
		return delivered;
	const bool is_temporary = cause.code == PACK_ERROR_NOT_FOUND;
	os_wakeup_after(events->wakeup, is_temporary || cause.code == PACK_ERROR_TIMEOUT
	                                        ? RETRY_MS
	                                        : FAILED_RETRY_MS);
	return is_temporary ? delivered : error_copy(error, &cause);
}

bool pack_dispatch(pack_client *client, pack_error *error)
{
	if (!client)
		return error_set(error, PACK_ERROR_USAGE, "pack_dispatch() needs a client");
	struct observer_state *events = client->events;
	bool ok = true;
	if (!lock_events(client, deadline_after(client->timeout_ms), error))
		return false;
	if (!events->dispatching) {
		events->dispatching = true;
		ok = dispatch(client, error);
		events->dispatching = false;
		free_unobserved(events);
	}
	pthread_mutex_unlock(&events->lock);
	return ok;
}
