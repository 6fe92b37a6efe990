#include "cli/commands/commands.h"
#include "cli/core/params.h"
#include "cli/core/signals.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* The statuses are those that a shell gives. */
enum { CANNOT_EXECUTE = 126, NO_SUCH_PROGRAM = 127, KILLED = 128, RETRY_MS = 1000 };

static const int caught[] = { SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, 0 };

/* An empty value unsets it. */
static void set_variable(const char *name, const char *value)
{
	if ((*value ? setenv(name, value, true) : unsetenv(name)) != 0)
		fail_for_memory();
}

static const char *search_path(const cJSON *roots)
{
	struct text *path = text_create();
	const cJSON *root;
	cJSON_ArrayForEach (root, roots) {
		if (!cJSON_IsString(root))
			continue;
		if (strchr(root->valuestring, ':'))
			fail(PACK_ERROR_USAGE,
			     "PACK_PATH cannot pass on the root %s, as it has a ':'\n"
			     "  try: naming the root in a packd.conf",
			     root->valuestring);
		text_add(path, path->length ? ":" : "");
		text_add(path, root->valuestring);
	}
	return path->data;
}

/* So that the program finds the same packd from any folder. */
static void pass_on_workspace(const cJSON *status)
{
	const char *config = member_text(status, "config");
	set_variable("PACK_CONFIG", config);
	set_variable("PACK_PATH", *config ? "" : search_path(member(status, "roots")));
	set_variable("PACK_HOME", member_text(status, "home"));
	set_variable("PACK_PROFILE", member_text(status, "profile"));
}

/* Returns the holds, as packd describes them. */
static const cJSON *hold(pack_client *client, cJSON *params)
{
	put(params, "last", cJSON_CreateTrue());
	const cJSON *result = session_call(client, "hold", params);
	print_notices(member(result, "notices"));
	return member(result, "holds");
}

/* Disconnecting would release them too, but the next command might run before the links are
 * updated. */
static void release(pack_client *client, const cJSON *holds)
{
	if (!holds || !*member_text(session_call_optional(client, "status", NULL), "links"))
		return;
	cJSON *params = keep_json(cJSON_CreateObject());
	const cJSON *each;
	cJSON_ArrayForEach (each, holds)
		put_text(member_array(params, "specs"), NULL, member_text(each, "specs"));
	session_call_optional(client, "release", keep(cJSON_PrintUnformatted(params), cJSON_free));
}

static void report_lost_hold(void *context, const pack_event *event)
{
	(void)context;
	if (strcmp(event->kind, "lost") == 0)
		notice("packd has restarted, and %s is no longer held: %s", event->name,
		       event->message);
}

_Noreturn static void exec_program(char *const *program)
{
	execvp(program[0], program);
	const int cause = errno;
	print_failure(PACK_ERROR_IO,
	              keep_printf("cannot run %s: %s\n  try: %s", program[0], strerror(cause),
	                          cause == ENOENT ? "its path, as in ./NAME, if it is not on PATH"
	                                          : "checking that it is an executable file"),
	              NULL);
	output_flush();
	_exit(cause == ENOENT ? NO_SUCH_PROGRAM : CANNOT_EXECUTE);
}

static pid_t start(char *const *program)
{
	/* Blocked, so that the child never runs our handlers. */
	sigset_t all, before;
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	const pid_t child = fork();
	const int cause = errno;
	if (child == 0)
		signals_release(caught);
	else
		sigdelset(&before, SIGCHLD);
	sigprocmask(SIG_SETMASK, &before, NULL);
	if (child < 0)
		fail(PACK_ERROR_IO, "cannot start %s: %s", program[0], strerror(cause));
	if (child == 0)
		exec_program(program);
	return child;
}

static void forward_signals(pid_t child)
{
	bool from_terminal;
	for (int number; (number = signals_next(&from_terminal));) {
		if (number != SIGCHLD && !from_terminal)
			kill(child, number);
	}
}

/* Keeps calling pack_dispatch(), which restores the holds if packd restarts. */
static int wait_for(pid_t child, pack_client *client, int events, int signals)
{
	for (bool connected = true;;) {
		int status;
		const pid_t ended = waitpid(child, &status, WNOHANG);
		if (ended == child)
			return WIFSIGNALED(status) ? KILLED + WTERMSIG(status)
			                           : WEXITSTATUS(status);
		struct pollfd waits[] = { { .fd = signals, .events = POLLIN },
			                  { .fd = events, .events = POLLIN } };
		const int ready = connected ? poll(waits, 2, -1) : poll(waits, 1, RETRY_MS);
		if (ended < 0 || (ready < 0 && errno != EINTR))
			fail(PACK_ERROR_IO, "cannot wait for the program: %s", strerror(errno));
		forward_signals(child);
		if (ready == 0 || waits[1].revents) {
			pack_error error;
			const bool was_connected = connected;
			connected = pack_dispatch(client, &error);
			if (was_connected && !connected)
				notice("the packs are not held until packd is back: %s",
				       error.message);
		}
	}
}

static int run_program(const struct invocation *call)
{
	cJSON *params = params_of(call);
	pack_client *client = session_open(call);
	const cJSON *holds =
		call->operand_count || flag_value(call, &flag_file) ? hold(client, params) : NULL;
	pass_on_workspace(session_call(client, "status", NULL));
	if (flag_value(call, &flag_directory))
		set_variable("PWD", absolute_path("."));
	pack_error error;
	const int events = pack_event_fd(client, &error);
	if (events < 0 || !pack_observe(client, NULL, 0, report_lost_hold, NULL, &error))
		fail_with(&error);
	output_flush();
	const int signals = signals_catch(caught);
	const int status = wait_for(start(call->program), client, events, signals);
	signals_release(caught);
	release(client, holds);
	return status;
}

const struct command run_command = {
	.name = "run",
	.group = GROUP_ORDER,
	.summary = "hold packs loaded while a program runs",
	.details = "The packs go last, so they win, and are let go when the program ends. The "
		   "saved order is not touched. The program gets this workspace through its "
		   "environment, and the exit status is its own.",
	.examples = { "run org.example.drones -- ./game",
	              "--fresh run -f packs.lock -- make check" },
	.mistaken_for = "exec hold",
	.operands = { { .label = "SPEC",
	                .type = VALUE_PACK,
	                .param = "specs",
	                .optional = true,
	                .many = true } },
	.flags = { { &flag_file, NULL },
	           { &flag_with, NULL },
	           { &flag_without, NULL },
	           { &flag_no_recommends, NULL } },
	.takes_program = true,
	.run = run_program,
};
