#include "cli/core/signals.h"

#include "cli/print/output.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

struct arrival {
	unsigned char number;
	bool from_terminal;
};

const int interrupting_signals[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, 0 };

static int ends[2] = { -1, -1 };

static void note_signal(int number, siginfo_t *info, void *context)
{
	(void)context;
	const int cause = errno;
	const bool is_key = number == SIGINT || number == SIGQUIT;
	const struct arrival arrival = { (unsigned char)number, is_key && !info->si_pid };
	/* Only a full pipe fails, and that is readable already. */
	if (write(ends[1], &arrival, sizeof arrival) < 0)
		errno = cause;
}

static void set_actions(const int *numbers, const struct sigaction *action)
{
	for (; *numbers; numbers++) {
		struct sigaction before;
		/* An ignored SIGCHLD would lose the child's status. */
		if (sigaction(*numbers, NULL, &before) == 0 &&
		    (before.sa_handler != SIG_IGN || *numbers == SIGCHLD))
			sigaction(*numbers, action, NULL);
	}
}

int signals_catch(const int *numbers)
{
	if (ends[0] < 0 && pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0)
		fail(PACK_ERROR_IO, "cannot make a pipe: %s", strerror(errno));
	/* No SA_RESTART: a signal has to end a write that a stalled reader holds up. */
	set_actions(numbers,
	            &(struct sigaction){ .sa_sigaction = note_signal, .sa_flags = SA_SIGINFO });
	return ends[0];
}

void signals_release(const int *numbers)
{
	set_actions(numbers, &(struct sigaction){ .sa_handler = SIG_DFL });
}

int signals_next(bool *from_terminal)
{
	struct arrival arrival;
	if (read(ends[0], &arrival, sizeof arrival) != sizeof arrival)
		return 0;
	*from_terminal = arrival.from_terminal;
	return arrival.number;
}
