#include "cli/commands/commands.h"
#include "cli/core/params.h"
#include "cli/core/signals.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static const struct flag flag_initial = {
	.name = "--initial",
	.help = "begin with events for what is there already",
};

enum { KIND_WIDTH = 8, NAME_WIDTH = 32 };

static void print_aligned_event(const pack_event *event)
{
	text_add_styled(out, style_of_state(event->kind), escaped(event->kind));
	if (!*event->name)
		return;
	text_add_spaces(out, 2 + KIND_WIDTH - strnlen(event->kind, KIND_WIDTH));
	const size_t start = out->length;
	text_add_escaped(out, event->name, ESCAPE_CONTROLS);
	if (strcmp(event->name, event->id) == 0)
		return;
	const size_t width = width_of(out->data + start);
	text_add_spaces(out, 2 + (width < NAME_WIDTH ? NAME_WIDTH - width : 0));
	text_add_escaped(out, event->id, ESCAPE_CONTROLS);
}

/* False when a signal has come, or the reader has gone. */
static bool wait_for(int fd, short events, int signals)
{
	struct pollfd waits[] = { { .fd = fd, .events = events },
		                  { .fd = signals, .events = POLLIN },
		                  { .fd = STDOUT_FILENO } };
	while (poll(waits, COUNT_OF(waits), -1) < 0) {
		if (errno != EINTR)
			fail(PACK_ERROR_IO, "cannot wait for events: %s", strerror(errno));
	}
	return !waits[1].revents && !waits[2].revents;
}

static void print_event(void *signals, const pack_event *event)
{
	/* Wait here rather than in write(), so that a signal ends us even if the reader has
	 * stalled. */
	if (!wait_for(STDOUT_FILENO, POLLOUT, *(const int *)signals))
		return;
	if (output_form() == FORM_JSON) {
		cJSON *object = check_alloc(cJSON_CreateObject());
		put_text(object, "event", event->kind);
		if (*event->name) {
			put_text(object, "name", event->name);
			put_text(object, "id", event->id);
		}
		text_add_json(out, object);
		cJSON_Delete(object);
	} else if (output_form() == FORM_TERMINAL) {
		print_aligned_event(event);
	} else {
		const char *const cells[] = { event->kind, event->name, event->id };
		for (size_t i = 0; i < (*event->name ? COUNT_OF(cells) : 1); i++) {
			text_add(out, i ? "\t" : "");
			text_add_escaped(out, cells[i], ESCAPE_REVERSIBLY);
		}
	}
	text_add(out, "\n");
	output_flush();
}

static int run_watch(const struct invocation *call)
{
	static const int ending_signals[] = { SIGINT, SIGTERM, SIGHUP, 0 };
	const char *glob = call->operand_count ? require_utf8(first_operand(call)) : NULL;
	const unsigned replay = flag_value(call, &flag_initial) ? PACK_REPLAY : 0;
	pack_client *client = session_open(call);
	int signals = signals_catch(ending_signals);
	pack_error error;
	const int events = pack_event_fd(client, &error);
	if (events < 0 || !pack_observe(client, glob, replay, print_event, &signals, &error))
		fail_with(&error);
	print_event(&signals, &(pack_event){ "ready", "", "", "" });
	while (output_flush() && wait_for(events, POLLIN, signals)) {
		if (!pack_dispatch(client, &error))
			fail_with(&error);
	}
	return STATUS_DONE;
}

const struct command watch_command = {
	.name = "watch",
	.group = GROUP_DAEMON,
	.summary = "print events as they happen",
	.details =
		"The first line is \"ready\". Events are added, removed, loaded, unloaded, moved, "
		"linked, unlinked, changed and resync. With --json each line is a JSON value.",
	.examples = { "watch", "watch 'asset.model.*' --initial" },
	.mistaken_for = "events monitor observe",
	.operands = { { .label = "GLOB", .type = VALUE_NAME, .optional = true } },
	.flags = { { &flag_initial, NULL } },
	.run = run_watch,
};
