#include "daemon/server/claim.h"

#include "daemon/support/durable.h"
#include "libpack/common/protocol.h"
#include "libpack/os/clock.h"
#include "libpack/os/socket.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

enum { PATIENCE_MS = 30000, LONGEST_PAUSE_MS = 20, IDENTITY_LIMIT = 1 << 20 };

static bool is_at(const struct stamp *stamp, const char *path)
{
	struct stat status;
	return stat(path, &status) == 0 && status.st_dev == stamp->device &&
	       status.st_ino == stamp->inode;
}

static bool take_lock(struct claim *claim, const struct workspace *workspace, const char *path,
                      pack_error *error)
{
	const int64_t deadline = clock_ms() + PATIENCE_MS;
	for (int pause_ms = 1;; pause_ms += pause_ms < LONGEST_PAUSE_MS) {
		struct stat status;
		if (!make_folders(workspace->state_folder, 0700))
			return error_errno(error, "cannot create %s", workspace->state_folder);
		const int fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
		if (fd < 0)
			return error_errno(error, "cannot open %s", path);
		if (flock(fd, LOCK_EX | LOCK_NB) == 0 && fstat(fd, &status) == 0) {
			claim->lock = fd;
			claim->lock_stamp = stamp_of(&status);
			return true;
		}
		close_quietly(fd);
		if (errno != EWOULDBLOCK && errno != EINTR)
			return error_errno(error, "cannot lock %s", path);
		const int other = workspace_connect(workspace);
		close_quietly(other);
		if (other >= 0)
			return error_set(error, RPC_ALREADY_RUNNING,
			                 "a packd runs for %s already\n  try: packctl stop",
			                 workspace->identity);
		if (clock_ms() > deadline)
			return error_set(
				error, PACK_ERROR_IO,
				"another process has locked %s, but does not answer\n  try: "
				"ending it; fuser names it",
				path);
		sleep_ms(pause_ms);
	}
}

bool claim_refuse_other(const struct workspace *workspace, const char *owner, const char *other,
                        pack_error *error)
{
	return error_set(error, PACK_ERROR_USAGE,
	                 "%s has the state of the workspace %s, and cannot serve %s too\n  try: "
	                 "another PACK_HOME, or none",
	                 workspace->state_folder, owner, other);
}

static bool check_owner(const struct workspace *workspace, pack_error *error)
{
	char path[PATH_MAX];
	struct buffer owner = { 0 };
	bool ok = workspace_file(workspace, WORKSPACE_FILE, path) &&
	          (read_file(AT_FDCWD, path, 0, IDENTITY_LIMIT, &owner, NULL) || errno == ENOENT);
	if (!ok) {
		error_format_errno(error, "cannot read %s", path);
	} else if (!owner.length || owner.data[owner.length - 1] != '\n') {
		/* Unsynced: the first save syncs the folder, and a file cut short is written again.
		 */
		buffer_truncate(&owner, 0);
		buffer_printf(&owner, "%s\n", workspace->identity);
		ok = owner.failed
		             ? error_memory(error)
		             : replace_file(workspace->state_folder, WORKSPACE_FILE, owner.data,
		                            owner.length, false, error) == REPLACE_DONE;
	} else {
		buffer_truncate(&owner, owner.length - 1);
		ok = strcmp(owner.data, workspace->identity) == 0 ||
		     claim_refuse_other(workspace, owner.data, workspace->identity, error);
	}
	buffer_free(&owner);
	return ok;
}

bool claim_listen(struct claim *claim, const struct workspace *workspace, pack_error *error)
{
	const char *path = workspace->socket;
	char folder[PATH_MAX];
	struct stat status;
	snprintf(folder, sizeof folder, "%.*s", (int)(strrchr(path, '/') - path), path);
	close_quietly(claim->listener);
	claim->listener = make_folders(folder, 0700) ? os_socket_listen(path) : -1;
	if (claim->listener < 0 || stat(path, &status) != 0)
		return error_errno(error, "cannot listen at %s", path);
	claim->socket_stamp = stamp_of(&status);
	return true;
}

/* For clients that would look for the socket elsewhere; with PACK_HOME there are none. */
static bool name_socket(const struct claim *claim, const struct workspace *workspace)
{
	return workspace->home ||
	       (ftruncate(claim->lock, 0) == 0 &&
	        write_all(claim->lock, workspace->socket, strlen(workspace->socket)));
}

bool claim_take(struct claim *claim, const struct workspace *workspace, pack_error *error)
{
	char path[PATH_MAX];
	if (!workspace_file(workspace, LOCK_FILE, path))
		return error_errno(error, "cannot use %s", workspace->state_folder);
	return take_lock(claim, workspace, path, error) && check_owner(workspace, error) &&
	       (name_socket(claim, workspace) || error_errno(error, "cannot write %s", path)) &&
	       claim_listen(claim, workspace, error);
}

bool claim_holds(const struct claim *claim, const struct workspace *workspace)
{
	char path[PATH_MAX];
	return claim->lock >= 0 && workspace_file(workspace, LOCK_FILE, path) &&
	       is_at(&claim->lock_stamp, path);
}

bool claim_lacks_socket(const struct claim *claim, const struct workspace *workspace)
{
	return claim->listener < 0 || !is_at(&claim->socket_stamp, workspace->socket);
}

void claim_stop_listening(struct claim *claim, const struct workspace *workspace)
{
	/* One that is left behind does no harm: the next packd replaces it. */
	if (!claim_lacks_socket(claim, workspace))
		unlink(workspace->socket);
	close_quietly(claim->listener);
	claim->listener = -1;
}
