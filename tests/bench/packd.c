/* packd and libpack, through pack.h alone, in the workspace that the environment names. */
#include "tests/bench/measure.h"

#include <fcntl.h>
#include <libpack/pack.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SUCCEEDS(call) ((call) ? (void)0 : give_up(error.message))

enum { PATIENCE_MS = 10000, QUIET_MS = 50 };

static pack_client *client;
static pack_view *view;
static pack_error error;
static char **given;
static struct lines ids, paths;

static void connect_with(unsigned flags)
{
	client = pack_connect(&(pack_options){ .size = sizeof(pack_options), .flags = flags },
	                      &error);
	SUCCEEDS(client);
}

static void acquire(void)
{
	pack_view_release(view);
	view = pack_view_acquire(client, &error);
	SUCCEEDS(view);
}

static void ask_provider(const char *name, const char *id)
{
	char params[128], *reply;
	snprintf(params, sizeof params, "{\"name\":\"%s\"}", name);
	SUCCEEDS(pack_call(client, "provides", params, &reply, &error));
	REQUIRE(strstr(reply, id));
	pack_free(reply);
}

/* From no packd to the goal given: "load", "lookup" or "answer". Then "no-cache" may follow. */
void packd_start(char **arguments)
{
	const bool looks_up = strcmp(arguments[0], "lookup") == 0;
	ids = read_lines("ids.txt");
	if (looks_up)
		paths = read_lines("paths.txt");
	const double start = now_ns();
	connect_with(arguments[1] ? PACK_NO_CACHE : 0);
	if (strcmp(arguments[0], "answer") == 0)
		ask_provider(ids.at[0], ids.at[0]);
	else
		SUCCEEDS(pack_load(client, "org.bench.all", 0, &error));
	if (looks_up) {
		acquire();
		REQUIRE(pack_lookup(view, paths.at[0]));
	}
	print_figure("ms", (now_ns() - start) / 1e6);
	pack_close(client);
}

static const void *lookup(const char *path)
{
	return pack_lookup(view, path);
}

static unsigned long pack_number(const void *entry)
{
	return number_in_id(pack_entry_id(view, entry));
}

static const void *read_whole(const char *path, size_t *size)
{
	static void *bytes;
	pack_free(bytes);
	return bytes = pack_read(view, pack_lookup(view, path), size, &error);
}

/* Of the frozen file that is given, if one is. */
void packd_files(char **arguments)
{
	if (arguments[0]) {
		view = pack_view_open(arguments[0], &error);
		SUCCEEDS(view && pack_view_check(view, &error));
	} else {
		connect_with(0);
		acquire();
	}
	measure_files(&(struct file_source){ lookup, pack_number, read_whole, SIZE_MAX });
}

static double time_provides(void)
{
	const double start = now_ns();
	ask_provider(given[0], given[1]);
	return now_ns() - start;
}

/* Of a name, and the id that has to provide it. */
void packd_provides(char **arguments)
{
	given = arguments;
	connect_with(0);
	print_figure("us", median_ns(time_provides, 10001) / 1e3);
}

static double time_load(void)
{
	const double start = now_ns();
	SUCCEEDS(pack_load(client, given[0], 0, &error));
	acquire();
	const double took = now_ns() - start;
	REQUIRE(pack_provider(view, given[0]));
	SUCCEEDS(pack_unload(client, given[0], 0, &error));
	acquire();
	REQUIRE(!pack_provider(view, given[0]));
	return took;
}

/* Of a pack that is not loaded. */
void packd_load_one(char **arguments)
{
	given = arguments;
	connect_with(0);
	acquire();
	print_figure("ms", median_ns(time_load, 101) / 1e6);
}

static bool heard;

static void hear(void *context, const pack_event *event)
{
	(void)context;
	heard |= strcmp(event->kind, "changed") == 0;
}

static bool dispatch_within(int milliseconds)
{
	struct pollfd events = { pack_event_fd(client, &error), POLLIN, 0 };
	const bool ready = poll(&events, 1, milliseconds) > 0;
	SUCCEEDS(pack_dispatch(client, &error));
	return ready;
}

static double time_event(void)
{
	while (dispatch_within(QUIET_MS))
		continue;
	heard = false;
	const double start = now_ns();
	const int file = open(given[1], O_WRONLY | O_CREAT | O_TRUNC, 0644);
	REQUIRE(write(file, "saved", 5) == 5 && close(file) == 0);
	while (!heard)
		REQUIRE(dispatch_within(PATIENCE_MS));
	return now_ns() - start;
}

/* Of a name to observe, and a file of its pack to save. */
void packd_event(char **arguments)
{
	given = arguments;
	connect_with(0);
	SUCCEEDS(pack_observe(client, given[0], 0, hear, NULL, &error));
	print_figure("ms", median_ns(time_event, 41) / 1e6);
}
