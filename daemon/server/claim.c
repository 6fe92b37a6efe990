#include "daemon/server/claim.h"

#include "daemon/server/other_packd.h"
#include "daemon/server/succession.h"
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
		const bool has_folder = make_folders(workspace->state_folder, 0700);
		const int fd = has_folder
		                       ? open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600)
		                       : -1;
		/* The packd of an unsaved profile removes the lock and its folder as it ends. */
		if (fd < 0 && errno == ENOENT && pause_ms < LONGEST_PAUSE_MS)
			continue;
		if (!has_folder)
			return error_errno(error, "cannot create %s", workspace->state_folder);
		if (fd < 0)
			return error_errno(error, "cannot open %s", path);
		if (flock(fd, LOCK_EX | LOCK_NB) == 0 && fstat(fd, &status) == 0) {
			claim->lock_stamp = stamp_of(&status);
			if (is_at(&claim->lock_stamp, path)) {
				claim->lock = fd;
				return true;
			}
			errno = EWOULDBLOCK;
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

/* NULL with the report failed; "" if the state folder has none yet. */
static const char *read_owner(const struct workspace *workspace, struct report *report)
{
	const char *path = arena_path(report->arena, workspace->state_folder, WORKSPACE_FILE);
	struct buffer *owner = arena_buffer(report->arena);
	if (!read_file(AT_FDCWD, path, 0, IDENTITY_LIMIT, owner, NULL) && errno != ENOENT) {
		report_format_errno(report, "cannot read %s", path);
		return NULL;
	}
	if (!owner->length || owner->data[owner->length - 1] != '\n')
		return "";
	buffer_truncate(owner, owner->length - 1);
	return owner->data;
}

/* Turns a workspace of roots into that of the packd.conf which names them and has their home. */
static bool use_config(struct workspace *workspace, const char *config, struct report *report)
{
	struct workspace configured;
	pack_error error;
	if (!workspace_find_like(&configured, workspace, NULL, config, &error))
		return report_error(report, &error);
	workspace_free(workspace);
	*workspace = configured;
	return true;
}

static bool settle_owner(void *context, struct report *report)
{
	struct workspace *workspace = context;
	const char *owner = read_owner(workspace, report), *identity = workspace->identity;
	pack_error error;
	if (!owner || strcmp(owner, identity) == 0)
		return owner != NULL;
	if (workspace->home && config_names_roots(report->arena, owner, identity))
		return use_config(workspace, owner, report);
	if (*owner && !workspace_succeeds(report->arena, identity, owner))
		return claim_refuse_other(workspace, owner, identity, &error) ||
		       report_error(report, &error);
	if (workspace->config && !workspace->home && !workspace_inherit(workspace, report))
		return false;
	/* Unsynced: the first save syncs the folder, and a file cut short is written again. */
	const char *line = arena_printf(report->arena, "%s\n", identity);
	return replace_file(workspace->state_folder, WORKSPACE_FILE, line, strlen(line), false,
	                    &error) == REPLACE_DONE ||
	       report_error(report, &error);
}

/* Stops the running packd only if this workspace takes over its home. */
static bool stop_predecessor(void *context, struct report *report)
{
	struct workspace *workspace = context;
	const char *owner = read_owner(workspace, report);
	if (owner && *owner && strcmp(owner, workspace->identity) != 0 &&
	    workspace_succeeds(report->arena, workspace->identity, owner))
		other_packd_stop(workspace);
	return owner != NULL;
}

/* Root's files there would lock the user out. A packd of the user's own does serve root. */
static bool check_user(const char *folder, pack_error *error)
{
	struct stat status;
	return !folder || geteuid() != 0 || stat(folder, &status) != 0 || status.st_uid == 0 ||
	       error_set(error, PACK_ERROR_USAGE,
	                 "%s belongs to user %lu, who could not use what root writes there\n"
	                 "  try: the same as that user, or with a PACK_HOME of root's own",
	                 folder, (unsigned long)status.st_uid);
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

bool claim_take(struct claim *claim, struct workspace *workspace, pack_error *error)
{
	char path[PATH_MAX];
	if (!workspace_file(workspace, LOCK_FILE, path))
		return error_errno(error, "cannot use %s", workspace->state_folder);
	return check_user(workspace->home, error) && check_user(workspace->state_folder, error) &&
	       (take_lock(claim, workspace, path, error) ||
	        (error->code == RPC_ALREADY_RUNNING &&
	         attempt_with_report(stop_predecessor, workspace, error) &&
	         take_lock(claim, workspace, path, error))) &&
	       attempt_with_report(settle_owner, workspace, error) &&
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
