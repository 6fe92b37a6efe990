#include "cli/run/supervisor.h"

#include "cli/run/program.h"
#include "libpack/os/clock.h"
#include "libpack/os/process.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PARENT_CHECK_MS = 250, GRACE_MS = 2000, GIVE_UP_MS = 4000, PAUSE_MS = 5 };

int shell_status(int status)
{
	return WIFSIGNALED(status) ? KILLED + WTERMSIG(status) : WEXITSTATUS(status);
}

/* Reaps the children that have ended, and sets *status if the program is one. Returns whether any
 * is left. */
static bool reap(pid_t program, int *status)
{
	pid_t ended;
	for (int cause; (ended = waitpid(-1, &cause, WNOHANG)) > 0;)
		if (ended == program)
			*status = shell_status(cause);
	return ended == 0;
}

static void await_end(pid_t program, pid_t parent, int *status)
{
	const struct timespec limit = { .tv_nsec = PARENT_CHECK_MS * 1000000L };
	sigset_t awaited;
	sigemptyset(&awaited);
	sigaddset(&awaited, SIGCHLD);
	sigaddset(&awaited, SIGTERM);
	while (reap(program, status) && *status < 0 && getppid() == parent &&
	       sigtimedwait(&awaited, NULL, &limit) != SIGTERM)
		continue;
}

/* Those that have left the program's group become our children as their parents end. */
static void end_all(pid_t program, int *status)
{
	const int64_t began = clock_ms();
	for (bool is_first = true; reap(program, status) || kill(-program, 0) == 0;
	     is_first = false) {
		const int64_t waited = clock_ms() - began;
		if (waited > GIVE_UP_MS)
			return;
		if (is_first || waited > GRACE_MS) {
			kill(-program, is_first ? SIGTERM : SIGKILL);
			os_signal_children(is_first ? SIGTERM : SIGKILL, program);
		}
		sleep_ms(PAUSE_MS);
	}
}

void supervise(pid_t parent)
{
	setsid();
	os_adopt_orphans();
	const pid_t program = fork();
	if (program < 0)
		_exit(CANNOT_EXECUTE);
	setpgid(program, program); /* in both, as either may run first */
	if (program == 0)
		return;
	int status = -1;
	await_end(program, parent, &status);
	end_all(program, &status);
	_exit(status < 0 ? KILLED + SIGKILL : status);
}
