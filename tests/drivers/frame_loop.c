/* A host with a timeout, which may fork. It takes one command a line, and ends each answer with
 * ".". A failure is "error CODE".
 *
 *   frame_loop TIMEOUT_MS FLAGS */
#include "libpack/pack.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LINE_SIZE = 512, THREADS = 4, LARGE_REQUEST = 4 << 20 };

static pack_options options = { .size = sizeof options };
static pack_client *client;
static pack_error error;

static void print_event(void *context, const pack_event *event)
{
	(void)context;
	printf("%s %s\n", event->kind, event->name);
}

static bool print_order(void)
{
	pack_view *view = pack_view_acquire(client, &error);
	for (size_t i = 0; view && pack_loaded(view, i); i++)
		puts(pack_loaded(view, i));
	pack_view_release(view);
	return view != NULL;
}

static bool print_call(const char *method, const char *params)
{
	char *reply;
	const bool ok = pack_call(client, method, params, &reply, &error);
	if (ok)
		puts(reply);
	pack_free(reply);
	return ok;
}

/* More than a socket holds. */
static bool send_large(void)
{
	static char params[LARGE_REQUEST];
	memset(params, ' ', sizeof params - 1);
	params[0] = '{';
	params[sizeof params - 2] = '}';
	return print_call("order", params);
}

static void *acquire(void *failure)
{
	pack_view_release(pack_view_acquire(client, failure));
	return NULL;
}

static bool acquire_at_once(void)
{
	pthread_t threads[THREADS];
	pack_error failures[THREADS] = { 0 };
	for (size_t i = 0; i < THREADS; i++)
		if (pthread_create(&threads[i], NULL, acquire, &failures[i]) != 0)
			abort();
	for (size_t i = 0; i < THREADS; i++) {
		pthread_join(threads[i], NULL);
		printf("%d\n", failures[i].code);
	}
	return true;
}

static void *dispatch(void *failure)
{
	pack_dispatch(client, failure);
	return NULL;
}

/* Keeps the observers' lock for as long as another thread waits for it. */
static void outwait_thread(void *context, const pack_event *event)
{
	(void)context;
	(void)event;
	pthread_t thread;
	pack_error failure = { 0 };
	if (pthread_create(&thread, NULL, dispatch, &failure) != 0)
		abort();
	pthread_join(thread, NULL);
	printf("other thread %d\n", failure.code);
}

/* The child is to "exit", or to "close" the client, "use" it first or "connect" anew afterwards.
 * One that is to "stay" is for the test to end, by the pid that is printed. */
static bool fork_child(const char *task)
{
	const bool stays = !strcmp(task, "stay");
	const pid_t child = fork();
	if (child == 0) {
		if (stays)
			pause();
		if (!strcmp(task, "use")) {
			print_order();
			printf("%d %d\n", error.code, pack_dispatch(client, NULL));
			pack_change_count(client);
		}
		if (strcmp(task, "exit") != 0)
			pack_close(client);
		if (!strcmp(task, "connect") && (client = pack_connect(&options, &error)))
			print_order();
		fflush(stdout);
		_exit(EXIT_SUCCESS);
	}
	int status;
	return child > 0 && (stays ? printf("%ld\n", (long)child) > 0
	                           : waitpid(child, &status, 0) == child && status == 0);
}

static bool obey(const char *command, const char *word)
{
	if (!strcmp(command, "connect"))
		return (client = pack_connect(&options, &error)) != NULL;
	if (!strcmp(command, "hold") || !strcmp(command, "load"))
		return pack_load(client, word, *command == 'h' ? PACK_HOLD : 0, &error);
	if (!strcmp(command, "release"))
		return pack_unload(client, word, PACK_HOLD, &error);
	if (!strcmp(command, "observe"))
		return pack_observe(client, word, 0, print_event, NULL, &error) != NULL;
	if (!strcmp(command, "outwait"))
		return pack_observe(client, word, 0, outwait_thread, NULL, &error) != NULL;
	if (!strcmp(command, "dispatch"))
		return pack_dispatch(client, &error);
	if (!strcmp(command, "count"))
		return printf("%llu\n", (unsigned long long)pack_change_count(client)) > 0;
	if (!strcmp(command, "call"))
		return print_call(word, NULL);
	if (!strcmp(command, "large"))
		return send_large();
	if (!strcmp(command, "threads"))
		return acquire_at_once();
	if (!strcmp(command, "fork"))
		return fork_child(word);
	if (!strcmp(command, "order"))
		return print_order();
	if (strcmp(command, "close") != 0)
		abort();
	pack_close(client);
	client = NULL;
	return true;
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return EXIT_FAILURE;
	options.timeout_ms = (unsigned)strtoul(argv[1], NULL, 10);
	options.flags = (unsigned)strtoul(argv[2], NULL, 10);
	for (char line[LINE_SIZE]; fgets(line, sizeof line, stdin); fflush(stdout)) {
		char *rest = line;
		line[strcspn(line, "\n")] = '\0';
		const char *command = strsep(&rest, " ");
		if (!obey(command, rest))
			printf("error %d\n", error.code);
		puts(".");
	}
	pack_close(client);
	return EXIT_SUCCESS;
}
