#include "cli/core/agent.h"

#include "cli/core/params.h"
#include "cli/core/signals.h"
#include "cli/print/progress.h"
#include "cli/support/helper.h"
#include "cli/support/json.h"
#include "libpack/common/io.h"
#include "libpack/os/process.h"
#include "libpack/os/socket.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FIELD_LIMIT = 1 << 20 };

static struct agent {
	char *folder;
	const char *socket, *key_file;
	pid_t pid;
	int lifeline; /* the agent ends when packctl's end of this pipe closes */
} agent;

/* `input` and `output` may be -1. Returns the process, or -1 with errno set. */
static pid_t spawn(const char *const *words, int input, int output)
{
	posix_spawn_file_actions_t actions;
	pid_t pid = -1;
	signal(SIGCHLD, SIG_DFL); /* were it ignored, there would be no status to wait for */
	if ((errno = posix_spawn_file_actions_init(&actions)))
		return -1;
	const int failure =
		(input >= 0 && posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO)) ||
				(output >= 0 &&
	                         posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO))
			? ENOMEM
			: posix_spawnp(&pid, words[0], &actions, NULL, (char *const *)words,
	                               environ);
	posix_spawn_file_actions_destroy(&actions);
	errno = failure;
	return failure ? -1 : pid;
}

/* Waits for a child. */
static bool succeeds(pid_t pid)
{
	int status = -1;
	while (pid > 0 && waitpid(pid, &status, 0) < 0 && errno == EINTR)
		continue;
	return status == 0;
}

/* Byte by byte, since what follows may be for packctl-fetch. */
static const char *read_until(int fd, char end)
{
	struct text *field = text_create();
	for (char byte; field->length < FIELD_LIMIT && read(fd, &byte, 1) == 1 && byte != end;)
		text_add_bytes(field, &byte, 1);
	return field->data;
}

static void reply(int connection, const char *text)
{
	send(connection, text, strlen(text), MSG_NOSIGNAL);
}

static void start_fetcher(int connection)
{
	const char *path = helper_path("packctl-fetch");
	if (!path)
		reply(connection, "packctl-fetch is not installed, and only that reaches the "
		                  "network; build it with libcurl\n");
	else if (spawn((const char *[]){ path, NULL }, connection, connection) < 0)
		reply(connection, keep_printf("cannot start %s: %s\n", path, strerror(errno)));
}

/* Through a file, so that ssh-keygen has the terminal to ask for a passphrase on. */
static void sign(int connection, const char *name_space, const char *text)
{
	const char *path = keep_printf("%s/text", agent.folder),
		   *signature_path = keep_printf("%s.sig", path);
	const char *const words[] = { "ssh-keygen",   "-q", "-Y",       "sign", "-f",
		                      agent.key_file, "-n", name_space, path,   NULL };
	const int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	struct buffer signature = { 0 };
	progress_erase();
	const pid_t pid = agent.key_file && fd >= 0 && write_all(fd, text, strlen(text))
	                          ? spawn(words, -1, STDERR_FILENO)
	                          : 0;
	if (pid < 0)
		notice("cannot start ssh-keygen, which comes with OpenSSH: %s", strerror(errno));
	if (succeeds(pid) &&
	    read_file(AT_FDCWD, signature_path, 0, FIELD_LIMIT, &signature, NULL) &&
	    signature.length)
		reply(connection, signature.data);
	unlink(signature_path);
	close_quietly(fd);
	buffer_free(&signature);
}

static void ask(int connection, const char *question)
{
	if (!isatty(STDIN_FILENO) || !isatty(STDERR_FILENO))
		return;
	struct text *prompt = text_create();
	add_message(prompt, keep_printf("%s [y/N]", question), 0, terminal_width(STDERR_FILENO));
	prompt->data[prompt->length - 1] = ' ';
	progress_erase();
	struct pollfd waited[] = { { STDIN_FILENO, POLLIN, 0 }, { agent.lifeline, POLLIN, 0 } };
	if (!write_whole(STDERR_FILENO, prompt->data, prompt->length) ||
	    poll(waited, COUNT_OF(waited), -1) <= 0 || waited[1].revents)
		return;
	const char *answer = read_until(STDIN_FILENO, '\n');
	if (strcasecmp(answer, "y") == 0 || strcasecmp(answer, "yes") == 0)
		reply(connection, "yes");
}

static void run_action(int connection)
{
	if (fcntl(connection, F_SETFD, FD_CLOEXEC) != 0 || fcntl(connection, F_SETFL, 0) != 0)
		return;
	const char *action = read_until(connection, '\0');
	if (strcmp(action, "fetch") == 0) {
		start_fetcher(connection);
		return;
	}
	const char *subject = read_until(connection, '\0'), *text = read_until(connection, '\0');
	if (strcmp(action, "sign") == 0)
		sign(connection, subject, text);
	else if (strcmp(action, "ask") == 0)
		ask(connection, text);
}

static void do_nothing(int number)
{
	(void)number;
}

/* It outlives a signal to the whole job, so as to remove its folder. What it starts does not. */
_Noreturn static void serve(int listener)
{
	for (const int *number = interrupting_signals; *number; number++)
		sigaction(*number, &(struct sigaction){ .sa_handler = do_nothing }, NULL);
	struct pollfd waited[] = { { listener, POLLIN, 0 }, { agent.lifeline, POLLIN, 0 } };
	while ((poll(waited, COUNT_OF(waited), -1) > 0 || errno == EINTR) && !waited[1].revents) {
		const int connection = accept(listener, NULL, NULL);
		if (connection >= 0)
			run_action(connection);
		close_quietly(connection);
	}
	/* packctl-fetch ends once packd hangs up on it. */
	while (wait(NULL) > 0 || errno == EINTR)
		continue;
	remove_tree(AT_FDCWD, agent.folder);
	_exit(0);
}

static void stop_agent(void *unused)
{
	(void)unused;
	close_quietly(agent.lifeline);
	if (agent.pid > 0)
		succeeds(agent.pid);
	else
		remove_tree(AT_FDCWD, agent.folder);
}

void agent_start(const char *key_file)
{
	int ends[2];
	agent = (struct agent){ keep_printf("%s/packctl-XXXXXX",
		                            absolute_path(os_temporary_folder())),
		                .key_file = key_file, .lifeline = -1 };
	if (!mkdtemp(agent.folder))
		fail(PACK_ERROR_IO,
		     "cannot make a folder in %s: %s\n  try: setting TMPDIR to one that can be "
		     "written",
		     os_temporary_folder(), strerror(errno));
	keep(&agent, stop_agent);
	agent.socket = keep_printf("%s/agent", agent.folder);
	const int listener = os_socket_listen(agent.socket);
	if (listener < 0 || pipe2(ends, O_CLOEXEC) != 0 || (agent.pid = fork()) < 0)
		fail(PACK_ERROR_IO, "cannot start packctl's agent: %s", strerror(errno));
	agent.lifeline = ends[agent.pid != 0];
	close(ends[agent.pid == 0]);
	if (!agent.pid)
		serve(listener);
	close(listener);
}

/* `variable`/`rest`, if the variable is set. */
static const char *under(const char *variable, const char *rest)
{
	const char *folder = getenv(variable);
	return folder && *folder ? absolute_path(keep_printf("%s/%s", folder, rest)) : NULL;
}

static void put_first(cJSON *params, const char *key, const char *first, const char *second,
                      const char *third)
{
	const char *folder = first ? first : second ? second : third;
	if (folder)
		put_text(params, key, require_utf8(folder));
}

void put_cache_folder(cJSON *params)
{
	put_first(params, "cache", under("PACK_CACHE", ""),
	          under("XDG_CACHE_HOME", "packd/downloads"),
	          under("HOME", ".cache/packd/downloads"));
}

cJSON *agent_params(const struct invocation *call, cJSON *params)
{
	put_text(params, "agent", require_utf8(agent.socket));
	put_cache_folder(params);
	put_first(params, "seen", under("PACK_HOME", "repositories"),
	          under("XDG_STATE_HOME", "packd/repositories"),
	          under("HOME", ".local/state/packd/repositories"));
	if (flag_value(call, &flag_offline) && !member(params, "offline"))
		put_true(params, "offline");
	return params;
}

const char *public_key_of(const char *key_file)
{
	const char *suffix = strrchr(key_file, '.');
	const bool is_public = suffix && strcmp(suffix, ".pub") == 0;
	int fd = open(is_public ? key_file : keep_printf("%s.pub", key_file), O_RDONLY | O_CLOEXEC),
	    ends[2];
	pid_t pid = 0;
	if (fd < 0 && (is_public || access(key_file, R_OK) != 0))
		fail(PACK_ERROR_REFUSED,
		     "cannot read the key %s: %s\n  try: ssh-keygen -t ed25519 -f KEYFILE, which "
		     "makes one",
		     key_file, strerror(errno));
	if (fd < 0) {
		if (pipe2(ends, O_CLOEXEC) != 0 ||
		    (pid = spawn((const char *[]){ "ssh-keygen", "-y", "-f", key_file, NULL }, -1,
		                 ends[1])) < 0)
			fail(PACK_ERROR_IO, "cannot start ssh-keygen, which comes with OpenSSH: %s",
			     strerror(errno));
		close(ends[1]);
		fd = ends[0];
	}
	char *line = keep_printf("%s", read_until(fd, '\n')), *space = strchr(line, ' ');
	close(fd);
	if ((pid && !succeeds(pid)) || !space)
		fail(PACK_ERROR_REFUSED,
		     "%s is no key of OpenSSH's\n  try: ssh-keygen -t ed25519 -f KEYFILE, which "
		     "makes one",
		     key_file);
	space[1 + strcspn(space + 1, " \r")] = '\0';
	return require_utf8(line);
}
