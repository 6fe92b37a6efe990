#include "daemon/store/moves.h"

#include "daemon/store/journal.h"
#include "daemon/store/paths.h"
#include "daemon/support/durable.h"
#include "daemon/support/log.h"
#include "libpack/os/thread.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define JOURNAL_PREFIX "moves-"

enum { JOURNAL_BYTE_LIMIT = 1 << 28 };

bool moves_lock(struct moves *moves, const char *root)
{
	const int fd = open(root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct stat status;
	if (fd < 0 || fstat(*arena_own_fd(moves->report->arena, fd), &status) != 0)
		return report_errno(moves->report, "cannot open %s", root);
	LIST_EACH (locked, &moves->locked)
		if (locked->device == status.st_dev && locked->inode == status.st_ino)
			return true;
	LIST_ADD(moves->report->arena, &moves->locked, stamp_of(&status));
	/* Where folders cannot be locked (NFS), no step replaces a name, so nothing is lost. */
	while (flock(fd, LOCK_EX) != 0 && errno == EINTR)
		continue;
	return true;
}

static bool is_taken(const struct moves *moves, const char *path)
{
	struct stat status;
	return map_get(&moves->planned, path, hash_text(path)) != MAP_NONE ||
	       lstat(path, &status) == 0;
}

static bool is_first_touch(struct moves *moves, const char *path)
{
	const char *folder = path_parent(moves->report->arena, path);
	uint32_t *slot = map_slot(moves->report->arena, &moves->touched, folder, hash_text(folder));
	const bool first = *slot == MAP_NONE;
	*slot = 0;
	return first;
}

static void add_step(struct moves *moves, struct disk_step step)
{
	struct arena *arena = moves->report->arena;
	*map_slot(arena, &moves->planned, step.to, hash_text(step.to)) = 0;
	step.syncs = is_first_touch(moves, step.to);
	if (*step.from && is_first_touch(moves, step.from))
		step.syncs = true;
	LIST_ADD(arena, &moves->steps, step);
}

void moves_folder(struct moves *moves, const char *path)
{
	if (!is_taken(moves, path))
		add_step(moves, (struct disk_step){ .kind = DISK_FOLDER, .from = "", .to = path });
}

/* .trash/NAME, then .trash/2/NAME and so on: a pack keeps its name, so `mv` brings it back. */
static const char *plan_trash_place(struct moves *moves, const char *root, const char *path)
{
	struct arena *arena = moves->report->arena;
	const char *trash = arena_path(arena, root, ".trash"), *folder = trash;
	const char *place = arena_path(arena, folder, path_name(path));
	for (unsigned number = 2; is_taken(moves, place); number++) {
		folder = arena_printf(arena, "%s/%u", trash, number);
		place = arena_path(arena, folder, path_name(path));
	}
	moves_folder(moves, trash);
	moves_folder(moves, folder);
	return place;
}

bool moves_trash(struct moves *moves, const char *root, const char *path, const char **trashed)
{
	struct stat status;
	if (lstat(path, &status) != 0)
		return report_errno(moves->report, "cannot move %s", path);
	*trashed = plan_trash_place(moves, root, path);
	add_step(moves,
	         (struct disk_step){ DISK_MOVE, path, *trashed, .moved = stamp_of(&status) });
	return true;
}

bool moves_place(struct moves *moves, const char *root, const struct staged *staged,
                 const char *path, const char **trashed)
{
	struct stat status;
	if (fstat(staged->fd, &status) != 0)
		return staged_fail(staged, moves->report);
	const struct stamp stamp = stamp_of(&status);
	/* The new file is first linked into the trash, then swapped with the old one atomically. */
	*trashed = is_taken(moves, path) ? plan_trash_place(moves, root, path) : NULL;
	add_step(moves, (struct disk_step){ DISK_LINK, "", *trashed ? *trashed : path, stamp,
	                                    .staged = staged });
	if (*trashed)
		add_step(moves,
		         (struct disk_step){ DISK_EXCHANGE, *trashed, path, .moved = stamp });
	return true;
}

/* Turns the link and exchange at `link` into a move and a link, which any file system can do. */
static bool avoid_exchange(struct disk_step *link)
{
	struct disk_step *exchange = link + 1;
	struct stat status;
	if (lstat(exchange->to, &status) != 0)
		return false;
	const struct disk_step move = { DISK_MOVE,         exchange->to, link->to,
		                        stamp_of(&status), NULL,         true };
	*exchange =
		(struct disk_step){ DISK_LINK, "", exchange->to, link->moved, link->staged, true };
	*link = move;
	return true;
}

static bool take_step(const struct disk_step *step)
{
	switch (step->kind) {
	case DISK_FOLDER:
		return mkdir(step->to, 0777) == 0;
	case DISK_LINK:
		return staged_link(step->staged, step->to);
	case DISK_MOVE:
		return os_rename_new(step->from, step->to);
	default:
		return os_rename_exchange(step->from, step->to);
	}
}

static bool sync_step(const struct disk_step *step)
{
	return sync_parent(step->to) && (!*step->from || sync_parent(step->from));
}

/* Renaming changes the ctime, and a restart of the system may change the device. */
static bool is_at_target(const struct disk_step *step)
{
	struct stat status;
	if (lstat(step->to, &status) != 0)
		return false;
	const struct stamp there = stamp_of(&status);
	return there.inode == step->moved.inode && there.size == step->moved.size &&
	       there.modified_ns == step->moved.modified_ns;
}

/* Does nothing to a step that was not taken, or is undone already. */
static bool undo_step(const struct disk_step *step)
{
	if (step->kind == DISK_FOLDER)
		return rmdir(step->to) == 0 || errno == ENOENT || errno == ENOTEMPTY;
	if (!is_at_target(step))
		return true;
	const bool undone = step->kind == DISK_LINK   ? unlink(step->to) == 0
	                    : step->kind == DISK_MOVE ? os_rename_new(step->to, step->from)
	                                              : os_rename_exchange(step->to, step->from);
	if (undone && !sync_step(step))
		log_message(LOG_LEVEL_WARNING, "cannot sync %s: %s", step->to, strerror(errno));
	return undone;
}

static bool undo_steps(const struct disk_step *steps, size_t count)
{
	bool undone = true;
	while (count--) {
		if (undo_step(&steps[count]))
			continue;
		log_message(LOG_LEVEL_ERROR, "cannot take back %s: %s", steps[count].to,
		            strerror(errno));
		undone = false;
	}
	return undone;
}

/* The step that failed, or NULL. Allocates nothing, so nothing can escape from halfway. */
static const struct disk_step *take_steps(const struct moves *moves)
{
	LIST_EACH (step, &moves->steps)
		if (!take_step(step))
			return step;
	LIST_EACH (step, &moves->steps)
		if (step->syncs && !sync_step(step))
			return step;
	return NULL;
}

struct journal {
	const char *folder, *path;
	const struct buffer *text;
};

static bool write_journal(const struct journal *journal, pack_error *error)
{
	return replace_file(journal->folder, path_name(journal->path), journal->text->data,
	                    journal->text->length, true, error) == REPLACE_DONE;
}

static bool prepare_files(struct moves *moves)
{
	LIST_EACH (step, &moves->steps) {
		if (step->kind == DISK_LINK && fsync(step->staged->fd) != 0)
			return staged_fail(step->staged, moves->report);
	}
	/* File systems without nameless files have no exchange either. */
	LIST_EACH (step, &moves->steps) {
		if (step->kind == DISK_EXCHANGE && step[-1].staged->hidden &&
		    !avoid_exchange(step - 1))
			return report_errno(moves->report, "cannot replace %s", step->to);
	}
	return true;
}

/* Returns what has become of the steps, for a message. Allocates nothing. */
static const char *roll_back(const struct moves *moves, const struct journal *journal)
{
	static const char made[] = "the change was made, but may not outlast a power cut";
	const bool journaled = moves->steps.count > 1;
	/* Undoing may be cut short too, so it needs the journal back if that is gone. */
	if (journaled && access(journal->path, F_OK) != 0 && !write_journal(journal, NULL) &&
	    access(journal->path, F_OK) != 0)
		return made;
	if (!undo_steps(moves->steps.at, moves->steps.count))
		return journaled ? "part of the change could not be taken back yet\n"
		                   "  try: mend the cause, then packctl stop"
		                 : made;
	unlink(journal->path);
	return "nothing was changed\n  try: see that the folder has room and can be written";
}

bool moves_commit(struct moves *moves, const char *state_folder)
{
	struct report *report = moves->report;
	if (!prepare_files(moves))
		return false;
	struct buffer *text = arena_buffer(report->arena);
	journal_write(moves->steps.at, moves->steps.count, text);
	buffer_text(text);
	const struct journal journal = { state_folder,
		                         arena_printf(report->arena, "%s/" JOURNAL_PREFIX "%llu",
		                                      state_folder,
		                                      (unsigned long long)os_thread_id()),
		                         text };
	const bool journaled = moves->steps.count > 1;
	pack_error error;
	if (journaled && !write_journal(&journal, &error)) {
		unlink(journal.path);
		return report_error(report, &error);
	}
	const struct disk_step *failed = take_steps(moves);
	if (!failed && (!journaled || (unlink(journal.path) == 0 && sync_parent(journal.path))))
		return true;
	if (failed && failed->kind == DISK_MOVE)
		error_format_errno(&error, "cannot move %s to %s", failed->from, failed->to);
	else
		error_format_errno(&error, "cannot write %s", failed ? failed->to : journal.path);
	const char *outcome = roll_back(moves, &journal);
	return report_fail(report, error.code, "%s\n  %s", error.message, outcome);
}

struct recovery {
	struct arena arena;
	const char *folder, *name;
};

static void recover_journal(void *context)
{
	struct recovery *recovery = context;
	struct report report = { .arena = &recovery->arena };
	struct moves moves = { .report = &report };
	const char *path = arena_path(report.arena, recovery->folder, recovery->name);
	struct buffer *text = arena_buffer(report.arena);
	/* A journal that replace_file() had not finished was never acted on. */
	if (strchr(recovery->name, '.')) {
		unlink(path);
	} else if (!read_file(AT_FDCWD, path, O_NOFOLLOW, JOURNAL_BYTE_LIMIT, text, NULL)) {
		log_message(LOG_LEVEL_ERROR, "cannot read %s: %s", path, strerror(errno));
	} else if (!journal_parse(text->data, text->length, &moves)) {
		log_message(LOG_LEVEL_ERROR,
		            "%s is damaged or in a newer format, and is left alone", path);
	} else if (undo_steps(moves.steps.at, moves.steps.count) && unlink(path) == 0) {
		log_message(LOG_LEVEL_WARNING, "took back an install or remove that was cut short");
	}
}

void moves_recover(const char *state_folder)
{
	DIR *folder = opendir(state_folder);
	if (!folder)
		return;
	for (const struct dirent *entry; (entry = readdir(folder));) {
		if (strncmp(entry->d_name, JOURNAL_PREFIX, strlen(JOURNAL_PREFIX)) != 0)
			continue;
		struct recovery recovery = { .folder = state_folder, .name = entry->d_name };
		if (!attempt(recover_journal, &recovery))
			log_message(LOG_LEVEL_ERROR, "out of memory while reading %s",
			            entry->d_name);
		arena_free(&recovery.arena);
	}
	closedir(folder);
}
