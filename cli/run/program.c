#include "cli/run/program.h"

#include "cli/core/params.h"
#include "cli/core/signals.h"
#include "cli/run/placeholders.h"
#include "cli/run/real_paths.h"
#include "cli/run/run_folder.h"
#include "cli/run/supervisor.h"
#include "cli/support/json.h"
#include "libpack/os/clock.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { RETRY_MS = 1000 };

static const int caught[] = { SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, 0 };
static const int caught_in_test[] = { SIGCHLD, 0 };

struct running {
	bool is_test; /* then `child` is its supervisor */
	int64_t limit_ms;
	pid_t child;
	struct program_end end;
};

/* An empty value unsets it. */
static void set_variable(const char *name, const char *value)
{
	if ((*value ? setenv(name, value, true) : unsetenv(name)) != 0)
		fail_for_memory();
}

static void put_variable(cJSON *environment, const char *name, const char *value)
{
	cJSON *variable = put(member_array(environment, "variables"), NULL, cJSON_CreateObject());
	put_text(variable, "name", name);
	put_text(variable, "value", value);
}

/* A packd of release 0.1 may still be running after an upgrade, and has only its status to tell. */
static const cJSON *environment_of(pack_client *client)
{
	const cJSON *known = session_call_optional(client, "environment", NULL);
	if (known)
		return known;
	const cJSON *status = session_call(client, "status", NULL);
	if (!starts_with(member_text(status, "version"), "0.1."))
		return session_call(client, "environment", NULL); /* reports why it failed */
	const char *config = member_text(status, "config"), *path = "";
	const cJSON *roots = *config ? NULL : member(status, "roots"), *root;
	cJSON_ArrayForEach (root, roots)
		path = keep_printf("%s%s%s", path, *path ? ":" : "",
		                   cJSON_IsString(root) ? root->valuestring : "");
	cJSON *environment = keep_object();
	put_variable(environment, "PACK_CONFIG", config);
	put_variable(environment, "PACK_PATH", path);
	put_variable(environment, "PACK_HOME", member_text(status, "home"));
	put_variable(environment, "PACK_PROFILE", member_text(status, "profile"));
	return environment;
}

void pass_on_workspace(const struct invocation *call, const cJSON *environment)
{
	const cJSON *variables = member(environment, "variables"), *each;
	cJSON_ArrayForEach (each, variables)
		set_variable(member_text(each, "name"), member_bytes(each, "value"));
	if (flag_value(call, &flag_directory))
		set_variable("PWD", absolute_path("."));
}

/* A game that reads the folder in packd.conf would quietly get other packs than these. */
static void warn_of_unkept_links(const cJSON *environment)
{
	const char *folder = member_text(environment, "unkept_links");
	if (*folder)
		notice("%s, the `links` of packd.conf, does not show the packs of this run\n"
		       "  it follows only the main order, from `packctl path` until `path --off`\n"
		       "  try: giving the program {links}, a link folder of this run",
		       folder);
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
	const char *fix = cause != ENOENT ? "checking that it is an executable file"
	                  : strchr(program[0], '/')
	                          ? "checking the path, and the #! line if it is a script"
	                          : "its path, as in ./NAME, if it is not on PATH";
	print_failure(PACK_ERROR_IO,
	              keep_printf("cannot run %s: %s\n  try: %s", program[0], strerror(cause), fix),
	              NULL);
	output_flush();
	_exit(cause == ENOENT ? NO_SUCH_PROGRAM : CANNOT_EXECUTE);
}

static pid_t start(char *const *program, bool is_test)
{
	/* Blocked, so that the child never runs our handlers. */
	sigset_t all, before;
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	const pid_t parent = getpid(), child = fork();
	const int cause = errno;
	if (child == 0 && is_test) {
		dup2(STDERR_FILENO, STDOUT_FILENO);
		supervise(parent);
	}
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

static void forward_signals(struct running *running)
{
	bool from_terminal;
	for (int number; (number = signals_next(&from_terminal));) {
		if (number == SIGCHLD)
			continue;
		running->end.signal = number;
		if (running->child && (running->is_test || !from_terminal))
			kill(running->child, running->is_test ? SIGTERM : number);
	}
}

/* Ends the program if its time is up. Returns how long to wait for it, as poll() takes that. */
static int enforce_limit(struct running *running, int64_t began)
{
	if (!running->limit_ms || running->end.timed_out)
		return -1;
	const int64_t left = began + running->limit_ms - clock_ms();
	if (left > 0)
		return left < RETRY_MS ? (int)left : RETRY_MS;
	running->end.timed_out = true;
	kill(running->child, SIGTERM);
	return -1;
}

/* Keeps calling pack_dispatch(), which restores the holds if packd restarts. */
static void wait_for(struct running *running, pack_client *client, int events, int signals)
{
	const int64_t began = clock_ms();
	for (bool connected = true;;) {
		int status;
		const pid_t ended = waitpid(running->child, &status, WNOHANG);
		if (ended == running->child) {
			running->child = 0;
			running->end.status = shell_status(status);
			return;
		}
		struct pollfd waits[] = { { .fd = signals, .events = POLLIN },
			                  { .fd = events, .events = POLLIN } };
		const int left = enforce_limit(running, began);
		const int ready = connected ? poll(waits, 2, left)
		                            : poll(waits, 1, left < 0 ? RETRY_MS : left);
		if (ended < 0 || (ready < 0 && errno != EINTR))
			fail(PACK_ERROR_IO, "cannot wait for the program: %s", strerror(errno));
		forward_signals(running);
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

static struct program_end run_to_end(const struct invocation *call, pack_client *client,
                                     struct running running)
{
	const cJSON *environment = environment_of(client);
	pass_on_workspace(call, environment);
	struct expansion *expansion = expansion_create(call, client);
	if (!expansion->links)
		warn_of_unkept_links(environment);
	pack_error error;
	const int events = pack_event_fd(client, &error);
	pack_observer *observer =
		events < 0 ? NULL : pack_observe(client, NULL, 0, report_lost_hold, NULL, &error);
	if (!observer)
		fail_with(&error);
	output_flush();
	const int *numbers = running.is_test ? caught_in_test : caught;
	const int signals = signals_catch(numbers);
	if (running.is_test)
		forward_signals(&running);
	if (!running.end.signal) {
		running.child = start(expansion->words, running.is_test);
		if (expansion->folder)
			run_folder_lend(expansion->folder, running.child);
		wait_for(&running, client, events, signals);
	}
	expansion_end(expansion);
	signals_release(numbers);
	forward_signals(&running);
	pack_unobserve(observer);
	return running.end;
}

int program_run(const struct invocation *call, pack_client *client)
{
	return run_to_end(call, client, (struct running){ 0 }).status;
}

struct program_end program_try(const struct invocation *call, pack_client *client, int64_t limit_ms)
{
	return run_to_end(call, client, (struct running){ .is_test = true, .limit_ms = limit_ms });
}
