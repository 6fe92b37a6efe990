#include "cli/run/mounts.h"

#include "cli/merged/mount_record.h"
#include "cli/support/helper.h"
#include "cli/support/json.h"
#include "libpack/os/clock.h"
#include "libpack/os/file.h"
#include "libpack/os/process.h"
#include "libpack/os/unmount.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* CANNOT_LOAD is what the dynamic loader exits with if libfuse3 is missing. */
enum { EXIT_WAIT_MS = 3000, CANNOT_LOAD = 127 };

/* ---- Dead mounts ---- */

static cJSON *cleared; /* has a member for each folder */

/* `context` is a folder whose end needs no notice, or NULL. */
static void clear_if_dead(void *context, const char *record, const char *folder, pid_t helper)
{
	if (helper)
		return;
	if (os_mount_is_dead(folder) && !os_unmount(folder) && os_mount_is_dead(folder)) {
		notice("cannot unmount %s, whose helper has ended: %s\n  try: umount -l on it, as "
		       "root",
		       folder, strerror(errno));
		return;
	}
	mount_record_remove(record);
	if (!cleared)
		cleared = keep_object();
	put_true(cleared, keep_printf("%s", folder));
	if (!context || strcmp(context, folder) != 0)
		notice("%s is no longer mounted, since its helper has ended", folder);
}

void mounts_clear_dead(void)
{
	mount_records_visit(clear_if_dead, NULL);
}

bool mount_was_cleared(const char *folder)
{
	return member(cleared, folder) != NULL;
}

/* ---- Ending ---- */

struct mount_search {
	const char *folder;
	pid_t helper;
};

static void match_folder(void *context, const char *record, const char *folder, pid_t helper)
{
	struct mount_search *search = context;
	(void)record;
	if (helper && strcmp(folder, search->folder) == 0)
		search->helper = helper;
}

pid_t mount_find(const char *folder)
{
	struct mount_search search = { folder, 0 };
	mount_records_visit(match_folder, &search);
	return search.helper;
}

static bool ends_by(int signal, const char *folder, pid_t helper)
{
	/* It may have been stopped. */
	if (helper <= 0 || kill(helper, signal) != 0 || kill(helper, SIGCONT) != 0)
		return mount_find(folder) != helper;
	const int64_t deadline = clock_ms() + EXIT_WAIT_MS;
	while (mount_find(folder) == helper && clock_ms() < deadline)
		sleep_ms(1);
	return mount_find(folder) != helper;
}

static bool try_to_stop(const char *folder, pid_t helper)
{
	const bool ended = ends_by(SIGTERM, folder, helper) || ends_by(SIGKILL, folder, helper);
	mount_records_visit(clear_if_dead, (void *)folder);
	return ended;
}

void mount_stop(const char *folder, pid_t helper)
{
	if (!try_to_stop(folder, helper))
		fail(PACK_ERROR_IO,
		     "the helper of %s does not end\n  try: umount -f on it, as root", folder);
}

static int exit_status_of(pid_t child)
{
	int status = 0;
	while (waitpid(child, &status, 0) < 0 && errno == EINTR)
		continue;
	return WIFEXITED(status) ? WEXITSTATUS(status) : PACK_ERROR_IO;
}

void mount_end(struct mount_helper *helper)
{
	if (!helper || !helper->pid)
		return;
	const pid_t pid = helper->pid;
	helper->pid = 0;
	close_quietly(helper->lifeline);
	if (try_to_stop(helper->folder, pid))
		exit_status_of(pid);
}

/* ---- Starting ---- */

static void release_helper(void *helper)
{
	struct mount_helper *own = helper;
	close_quietly(own->pid ? own->lifeline : -1);
	if (own->pid)
		exit_status_of(own->pid);
}

_Noreturn static void exec_helper(const char *const *arguments, int lifeline, int report)
{
	/* Above the standard ones, any of which may have been closed. */
	lifeline = fcntl(lifeline, F_DUPFD, 3);
	report = fcntl(report, F_DUPFD, 3);
	if (setsid() >= 0 && dup2(lifeline, STDIN_FILENO) >= 0 &&
	    dup2(report, STDOUT_FILENO) >= 0 && dup2(report, STDERR_FILENO) >= 0) {
		os_close_from(3);
		execv(arguments[0], (char *const *)arguments);
	}
	_exit(CANNOT_LOAD);
}

/* The helper writes lines for people, then a NUL if it has mounted. */
static bool read_report(int fd, struct text *report)
{
	char block[1024];
	for (ssize_t got; (got = read(fd, block, sizeof block)) > 0 || (got < 0 && errno == EINTR);)
		text_add_bytes(report, block, got > 0 ? (size_t)got : 0);
	close(fd);
	const bool mounted = report->length > strlen(report->data);
	for (size_t end = strlen(report->data); end && report->data[end - 1] == '\n';)
		report->data[--end] = '\0';
	return mounted;
}

struct mount_helper *mount_start(const char *folder, const char *base, bool tied,
                                 const char **reason)
{
	const char *const arguments[] = { helper_path("packctl-mount"), tied ? "tied" : "lasting",
		                          folder, base, NULL };
	*reason = "this packctl was built without libfuse3";
	if (!arguments[0])
		return NULL;
	int lifeline[2], report[2];
	const bool has_pipes = pipe2(lifeline, O_CLOEXEC) == 0 && pipe2(report, O_CLOEXEC) == 0;
	/* An ignored SIGCHLD would lose its status. */
	struct sigaction before;
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, &before);
	const pid_t pid = has_pipes ? fork() : -1;
	if (pid < 0)
		fail(PACK_ERROR_IO, "cannot start %s: %s", arguments[0], strerror(errno));
	if (pid == 0)
		exec_helper(arguments, lifeline[0], report[1]);
	close(lifeline[0]);
	close(report[1]);
	struct text *said = text_create();
	const int status = read_report(report[0], said) ? PACK_OK : exit_status_of(pid);
	sigaction(SIGCHLD, &before, NULL);
	if (status != PACK_OK || !tied)
		close(lifeline[1]);
	*reason = *said->data ? said->data : "packctl-mount ended without a word";
	if (status == MOUNT_NO_FUSE || status == CANNOT_LOAD)
		return NULL;
	if (status != PACK_OK)
		fail(status, "%s", *reason);
	if (*said->data)
		notice("%s", said->data);
	struct mount_helper *helper = keep_array(1, sizeof *helper);
	*helper = (struct mount_helper){ pid, tied ? lifeline[1] : -1, folder };
	return tied ? keep(helper, release_helper) : helper;
}
