/* A host with observers, in its own poll loop. It prints each event as "TAG KIND NAME ID", and
 * takes commands on standard input, answering each with "ok ..." or "error CODE MESSAGE":
 *
 *   observe PATTERN | replay PATTERN | once PATTERN   (the last unobserves in its first callback)
 *   forget TAG | hold SPEC | release SPEC | load SPEC | read PATH | storm COUNT
 */
#include <libpack/pack.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_OBSERVERS = 16, STORM_THREADS = 4 };

static struct watch {
	pack_observer *observer;
	bool once;
} watches[MOST_OBSERVERS];
static size_t watch_count;
static pack_client *client;
static pack_error error;

static void print_event(void *context, const pack_event *event)
{
	struct watch *watch = context;
	printf("%td %s %s %s\n", watch - watches, event->kind, event->name, event->id);
	if (watch->once)
		pack_unobserve(watch->observer);
}

static bool observe(const char *command, const char *pattern)
{
	struct watch *watch = &watches[watch_count++ % MOST_OBSERVERS];
	watch->once = strcmp(command, "once") == 0;
	watch->observer =
		pack_observe(client, pattern, strcmp(command, "replay") == 0 ? PACK_REPLAY : 0,
	                     print_event, watch, &error);
	return watch->observer != NULL;
}

static char *read_whole(const char *path)
{
	pack_view *view = pack_view_acquire(client, &error);
	const pack_entry *entry = view ? pack_lookup(view, path) : NULL;
	size_t size;
	char *bytes = entry ? pack_read(view, entry, &size, &error) : NULL;
	pack_view_release(view);
	return bytes;
}

static void ignore_event(void *context, const pack_event *event)
{
	(void)context;
	(void)event;
}

/* Uses every part of the client at once, from several threads. Returns NULL if all went well. */
static void *storm(void *rounds)
{
	for (long round = 0; round < *(long *)rounds; round++) {
		pack_observer *observer =
			pack_observe(client, NULL, PACK_REPLAY, ignore_event, NULL, NULL);
		pack_view *view = pack_view_acquire(client, NULL);
		const bool ok = observer && view && pack_load(client, "t.a", PACK_HOLD, NULL) &&
		                pack_dispatch(client, NULL) &&
		                pack_unload(client, "t.a", PACK_HOLD, NULL);
		pack_view_release(view);
		pack_unobserve(observer);
		if (!ok)
			return rounds;
	}
	return NULL;
}

static bool run_storm(long rounds)
{
	pthread_t threads[STORM_THREADS];
	int started = 0;
	while (started < STORM_THREADS &&
	       pthread_create(&threads[started], NULL, storm, &rounds) == 0)
		started++;
	bool ok = started == STORM_THREADS;
	for (void *failed; started > 0;)
		ok &= pthread_join(threads[--started], &failed) == 0 && !failed;
	return ok;
}

static void obey(const char *command, const char *argument)
{
	char *text = NULL;
	bool ok = true;
	error = (pack_error){ 0 };
	if (strcmp(command, "hold") == 0 || strcmp(command, "load") == 0)
		ok = pack_load(client, argument, *command == 'h' ? PACK_HOLD : 0, &error);
	else if (strcmp(command, "release") == 0)
		ok = pack_unload(client, argument, PACK_HOLD, &error);
	else if (strcmp(command, "forget") == 0)
		pack_unobserve(watches[strtoul(argument, NULL, 10) % MOST_OBSERVERS].observer);
	else if (strcmp(command, "read") == 0)
		ok = (text = read_whole(argument)) != NULL;
	else if (strcmp(command, "storm") == 0)
		ok = run_storm(strtol(argument, NULL, 10));
	else if (!strcmp(command, "observe") || !strcmp(command, "replay") ||
	         !strcmp(command, "once"))
		ok = observe(command, argument);
	else
		abort();
	if (ok)
		printf("ok%s%s\n", text ? " " : "", text ? text : "");
	else
		printf("error %d %.*s\n", error.code, (int)strcspn(error.message, "\n"),
		       error.message);
	pack_free(text);
}

int main(void)
{
	setvbuf(stdin, NULL, _IONBF, 0);
	setvbuf(stdout, NULL, _IOLBF, 0);
	client = pack_connect(NULL, &error);
	const int events = client ? pack_event_fd(client, &error) : -1;
	struct pollfd sources[] = { { 0, POLLIN, 0 }, { events, POLLIN, 0 } };
	bool ok = events >= 0;
	char line[512], command[32], argument[256];
	while (ok && poll(sources, 2, -1) > 0) {
		if (sources[1].revents)
			ok = pack_dispatch(client, &error) &&
			     pack_event_fd(client, &error) == events;
		else if (!fgets(line, sizeof line, stdin))
			break;
		else if (sscanf(line, "%31s %255s", command, argument) == 2)
			obey(command, argument);
	}
	if (!ok)
		fprintf(stderr, "observer: %s\n", error.message);
	pack_close(client);
	return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
