#include "libpack/client/start.h"

#include "libpack/client/deadline.h"
#include "libpack/common/io.h"
#include "libpack/common/protocol.h"
#include "libpack/os/clock.h"
#include "libpack/os/process.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_OTHER_ARGUMENTS = 12 };

/* Tries `relative` from the folder that holds the file `beside`. */
static bool try_near(const char *beside, const char *relative, char path[PATH_MAX])
{
	const char *slash = strrchr(beside, '/');
	struct stat status;
	return slash &&
	       snprintf(path, PATH_MAX, "%.*s/%s", (int)(slash - beside), beside, relative) <
	               PATH_MAX &&
	       stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

/* The parent folder may be writable by all, as for a program in /tmp/game. */
static bool has_trusted_owner(const char *path)
{
	struct stat status;
	return lstat(path, &status) == 0 && (status.st_uid == 0 || status.st_uid == geteuid());
}

static const char *find_packd(char path[PATH_MAX])
{
	char program[PATH_MAX] = "";
	if (os_program_path(program) &&
	    (try_near(program, "packd", path) ||
	     (try_near(program, "../packd", path) && has_trusted_owner(path))))
		return path;
	static const char in_library = 0;
	Dl_info library;
	if (dladdr(&in_library, &library) && library.dli_fname &&
	    strstr(library.dli_fname, "/libpack.so") &&
	    (try_near(library.dli_fname, "packd", path) ||
	     (try_near(library.dli_fname, "../bin/packd", path) && has_trusted_owner(path)) ||
	     /* from a folder such as lib/x86_64-linux-gnu */
	     (try_near(library.dli_fname, "../../bin/packd", path) && has_trusted_owner(path))))
		return path;
	return try_near(PACKD_FOLDER "/", "packd", path) ? path : "packd";
}

static const char **add_option(const char **next, const char *name, const char *value)
{
	if (value) {
		*next++ = name;
		*next++ = value;
	}
	return next;
}

static const char **make_arguments(const char *program, const struct workspace *workspace,
                                   unsigned flags)
{
	const char **arguments =
		calloc(MOST_OTHER_ARGUMENTS + 2 * workspace->root_count, sizeof *arguments);
	if (!arguments)
		return NULL;
	const char **next = arguments;
	*next++ = program;
	*next++ = flags & PACK_FRESH       ? "--started=fresh"
	          : flags & PACK_NO_DAEMON ? "--started=transient"
	                                   : "--started=lasting";
	if (flags & (PACK_NO_CACHE | PACK_FRESH))
		*next++ = "--no-cache";
	next = add_option(next, "--config", workspace->config);
	next = add_option(next, "--home", workspace->home);
	next = add_option(next, "--profile", workspace->profile ? workspace->profile : "");
	for (size_t i = 0; i < workspace->root_count; i++)
		next = add_option(next, "--root", workspace->roots[i]);
	return arguments;
}

/* Returns an errno, or 0. */
static int prepare(posix_spawn_file_actions_t *actions, posix_spawnattr_t *attributes, int fd)
{
	sigset_t none, all;
	sigemptyset(&none);
	sigfillset(&all);
	int cause = posix_spawn_file_actions_adddup2(actions, fd, STARTER_FD);
	for (int standard = 0; !cause && standard <= STDERR_FILENO; standard++)
		cause = posix_spawn_file_actions_addopen(actions, standard, "/dev/null", O_RDWR, 0);
	if (!cause)
		cause = posix_spawnattr_setsigmask(attributes, &none);
	if (!cause)
		cause = posix_spawnattr_setsigdefault(attributes, &all);
	return cause ? cause
	             : posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETSIGMASK |
	                                                            POSIX_SPAWN_SETSIGDEF |
	                                                            OS_SPAWN_NEW_SESSION);
}

static int spawn(const char **arguments, int fd, pid_t *pid)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	int cause = posix_spawn_file_actions_init(&actions);
	if (cause)
		return cause;
	cause = posix_spawnattr_init(&attributes);
	if (!cause) {
		cause = prepare(&actions, &attributes, fd);
		if (!cause)
			cause = posix_spawnp(pid, arguments[0], &actions, &attributes,
			                     (char *const *)arguments, environ);
		posix_spawnattr_destroy(&attributes);
	}
	posix_spawn_file_actions_destroy(&actions);
	return cause;
}

int launch_packd(const char *program, const struct workspace *workspace, unsigned flags,
                 pid_t *child, pack_error *error)
{
	char found[PATH_MAX];
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
		error_format_errno(error, "cannot start packd");
		return -1;
	}
	if (!program)
		program = find_packd(found);
	const char **arguments = make_arguments(program, workspace, flags);
	const int cause = arguments ? spawn(arguments, ends[1], child) : ENOMEM;
	free(arguments);
	close_quietly(ends[1]);
	if (!cause)
		return ends[0];
	close_quietly(ends[0]);
	error_format(error, PACK_ERROR_IO,
	             "cannot start %s: %s\n  try: installing packd, or putting it beside this "
	             "program or on PATH",
	             program, strerror(cause));
	return -1;
}

void reap(pid_t child, int64_t deadline)
{
	/* The host may have reaped it already, which is fine. */
	while (child > 0) {
		const pid_t ended = waitpid(child, NULL, deadline == NO_DEADLINE ? 0 : WNOHANG);
		if (ended > 0 || (ended < 0 && errno != EINTR) || !deadline_left_ms(deadline))
			return;
		if (!ended)
			sleep_ms(1);
	}
}
