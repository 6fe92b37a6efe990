/* packctl-mount: serves one mount of the merged tree. Only packctl starts it:
 *
 *   packctl-mount tied|lasting FOLDER [BASE]
 *
 * It writes what a person should know to standard error, then a NUL once it has mounted. If it
 * cannot, it exits with an enum pack_code or MOUNT_NO_FUSE. One that is tied ends with its standard
 * input. */
#include "cli/merged/mount_record.h"
#include "cli/mount/follower.h"
#include "libpack/os/unmount.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static struct follower follower = FOLLOWER_INITIAL;
static atomic_bool was_unmounted;

static void *serve(void *filesystem)
{
	filesystem_serve(filesystem);
	was_unmounted = true;
	kill(getpid(), SIGTERM);
	return NULL;
}

static void *await_end_of_input(void *context)
{
	char byte;
	while (read(STDIN_FILENO, &byte, 1) < 0 && errno == EINTR)
		continue;
	kill(getpid(), SIGTERM);
	return context;
}

static bool start_thread(void *(*run)(void *), void *context)
{
	pthread_t thread;
	errno = pthread_create(&thread, NULL, run, context);
	return !errno && pthread_detach(thread) == 0;
}

static int report(const pack_error *error)
{
	fprintf(stderr, "%s\n", error->message);
	return error->code;
}

static void report_success(void)
{
	pack_error gaps;
	pthread_mutex_lock(&follower.lock);
	if (merged_has_gaps(follower.tree, &gaps))
		report(&gaps);
	pthread_mutex_unlock(&follower.lock);
	fputc('\0', stderr);
	const int nowhere = open("/dev/null", O_WRONLY);
	dup2(nowhere, STDOUT_FILENO);
	dup2(nowhere, STDERR_FILENO);
	close_quietly(nowhere);
}

/* Serves until one of `endings` comes, then unmounts the folder. Returns the exit status. */
static int serve_until_signal(const char *folder, bool is_tied, const sigset_t *endings,
                              bool *stays_mounted)
{
	const bool serves = start_thread(serve, follower.filesystem);
	const bool ok = serves && start_thread(follow_packd, &follower) &&
	                start_thread(follow_stale_reads, &follower) &&
	                (follower.base_watch < 0 || start_thread(follow_base, &follower)) &&
	                (!is_tied || start_thread(await_end_of_input, NULL));
	const int cause = errno;
	const uint64_t device = serves ? stamp_at(folder).device : 0;
	int number;
	if (ok) {
		report_success();
		sigwait(endings, &number);
	} else {
		fprintf(stderr, "cannot start a thread: %s\n", strerror(cause));
	}
	/* A thread that is telling the kernel of a change could not end once nobody answers. */
	pthread_mutex_lock(&follower.lock);
	/* After a lazy unmount, something else may be mounted there. */
	*stays_mounted = !was_unmounted && (!serves || stamp_at(folder).device == device) &&
	                 !os_unmount(folder);
	return ok ? PACK_OK : PACK_ERROR_IO;
}

static int run(const char *folder, bool is_tied, const sigset_t *endings)
{
	pack_error error;
	char record[PATH_MAX];
	if (!mount_record_create(folder, record, &error))
		return report(&error);
	int status = MOUNT_NO_FUSE;
	bool stays_mounted = false;
	/* From here the base can still be reached, if the mount covers it. */
	if (chdir(folder) != 0 ? error_errno(&error, "cannot mount on %s", folder)
	                       : follower_open(&follower, &error)) {
		follower.filesystem = filesystem_mount(folder, merged_retain(follower.tree));
		if (follower.filesystem)
			status = serve_until_signal(folder, is_tied, endings, &stays_mounted);
	} else {
		status = report(&error);
	}
	/* Otherwise the next command tries again. */
	if (!stays_mounted)
		mount_record_remove(record);
	return status;
}

int main(int count, char **words)
{
	if (count < 3 || count > 4 || *words[2] != '/') {
		fputs("only packctl starts this program\n  try: packctl mount DIR\n", stderr);
		return PACK_ERROR_USAGE;
	}
	if (access("/dev/fuse", R_OK | W_OK) != 0) {
		fprintf(stderr, "/dev/fuse: %s\n", strerror(errno));
		return MOUNT_NO_FUSE;
	}
	static const int ending_numbers[] = { SIGTERM, SIGINT, SIGHUP };
	sigset_t endings;
	sigemptyset(&endings);
	for (size_t i = 0; i < COUNT_OF(ending_numbers); i++) {
		sigaddset(&endings, ending_numbers[i]);
		signal(ending_numbers[i], SIG_DFL);
	}
	pthread_sigmask(SIG_BLOCK, &endings, NULL);
	signal(SIGPIPE, SIG_IGN);
	const bool is_tied = strcmp(words[1], "tied") == 0;
	follower.base = (struct base){ .path = words[3], .covered = words[2] };
	/* packctl restarts that of a run itself, with the run's holds. */
	follower.restarts_packd = !is_tied;
	/* The other threads are still waiting, so nothing may be torn down. */
	_exit(run(words[2], is_tied, &endings));
}
