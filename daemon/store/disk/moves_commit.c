/* Taking the planned steps on disk, and taking them back. Between the first step and the last
 * nothing here may escape for lack of memory. */
#include "daemon/store/disk/copy_tree.h"
#include "daemon/store/disk/journal.h"
#include "daemon/store/disk/paths.h"
#include "daemon/store/disk/staged_tree.h"
#include "daemon/support/durable.h"
#include "daemon/support/log.h"
#include "libpack/os/thread.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define JOURNAL_PREFIX "moves-"

enum { JOURNAL_BYTE_LIMIT = 1 << 28 };

struct transaction {
	struct moves *moves;
	const char *folder, *path; /* of the journal */
	struct buffer *text;
	bool journaled;   /* one step alone is atomic, and needs none */
	bool is_complete; /* every step was taken */
	pack_error error;
};

static bool write_journal(struct transaction *transaction, pack_error *error)
{
	struct buffer *text = transaction->text;
	buffer_truncate(text, 0);
	journal_write(transaction->moves->steps.at, transaction->moves->steps.count, text);
	if (text->failed)
		return error_memory(error);
	transaction->journaled = true;
	return replace_file(transaction->folder, path_name(transaction->path), text->data,
	                    text->length, true, error) == REPLACE_DONE;
}

/* The hidden name that a copy has while it is not whole. */
static const char *partial_path(const struct disk_step *step, char path[static PATH_MAX])
{
	snprintf(path, PATH_MAX, "%.*s.packd-part-%x", (int)(path_name(step->to) - step->to),
	         step->to, (unsigned)hash_text(step->from));
	return path;
}

/* The original goes only once the journal knows the whole copy, from which it can be restored. */
static bool move_by_copy(struct transaction *transaction, struct disk_step *step)
{
	char partial[PATH_MAX];
	struct stat status;
	step->kind = DISK_COPY;
	if (!write_journal(transaction, &transaction->error) ||
	    !remove_copy(partial_path(step, partial)) || !copy_tree(step->from, partial) ||
	    lstat(partial, &status) != 0)
		return false;
	step->moved = stamp_of(&status);
	return write_journal(transaction, &transaction->error) &&
	       os_rename_new(partial, step->to) && sync_parent(step->to) &&
	       remove_tree(AT_FDCWD, step->from);
}

static bool move(struct transaction *transaction, struct disk_step *step)
{
	return os_rename_new(step->from, step->to) ||
	       (errno == EXDEV && move_by_copy(transaction, step));
}

/* Where two names cannot be swapped, the old file moves out first and the new one moves in. */
static bool exchange(struct transaction *transaction, struct disk_step *step)
{
	if (os_rename_exchange(step->from, step->to))
		return true;
	if (errno != EINVAL && errno != EXDEV && errno != ENOSYS && errno != EOPNOTSUPP)
		return false;
	const struct disk_step move_in = {
		DISK_MOVE, step->from, step->to, step->moved, NULL, true
	};
	step[0] = (struct disk_step){ DISK_MOVE, step->to, step[1].to, step[1].moved, NULL, true };
	step[1] = move_in;
	return write_journal(transaction, &transaction->error) && move(transaction, step);
}

static bool take_step(struct transaction *transaction, struct disk_step *step)
{
	switch (step->kind) {
	case DISK_FOLDER:
		return mkdir(step->to, 0777) == 0;
	case DISK_LINK:
		return staged_link(step->staged, step->to);
	case DISK_EXCHANGE:
		return exchange(transaction, step);
	default:
		return move(transaction, step);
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

static bool undo_copy(const struct disk_step *step)
{
	char partial[PATH_MAX];
	partial_path(step, partial);
	if (is_at_target(step) &&
	    !(copy_tree(step->to, step->from) && os_rename_new(step->to, partial)))
		return false;
	return remove_copy(partial);
}

/* Does nothing to a step that was not taken, or is undone already. */
static bool undo_step(const struct disk_step *step)
{
	if (step->kind == DISK_FOLDER)
		return rmdir(step->to) == 0 || errno == ENOENT || errno == ENOTEMPTY;
	if (step->kind == DISK_COPY)
		return undo_copy(step);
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

/* The step that failed, or NULL. */
static const struct disk_step *take_steps(struct transaction *transaction)
{
	LIST_EACH (step, &transaction->moves->steps)
		if (!take_step(transaction, step))
			return step;
	LIST_EACH (step, &transaction->moves->steps)
		if (step->syncs && !sync_step(step))
			return step;
	return NULL;
}

/* Returns what has become of the steps, for a message. */
static const char *roll_back(struct transaction *transaction)
{
	static const char made[] = "the change was made, but may not outlast a power cut";
	const struct moves *moves = transaction->moves;
	/* Undoing may be cut short too, so it needs the journal back if the commit has removed it.
	 */
	if (transaction->is_complete && transaction->journaled &&
	    access(transaction->path, F_OK) != 0 && !write_journal(transaction, NULL) &&
	    access(transaction->path, F_OK) != 0)
		return made;
	if (!undo_steps(moves->steps.at, moves->steps.count))
		return transaction->journaled ? "part of the change could not be taken back yet\n"
		                                "  try: mend the cause, then packctl stop"
		                              : made;
	unlink(transaction->path);
	return "nothing was changed\n  try: see that the folder has room and can be written";
}

/* A journal that a failed rollback has left is still needed at the next start. */
static const char *journal_path(struct arena *arena, const char *state_folder)
{
	const char *first = arena_printf(arena, "%s/" JOURNAL_PREFIX "%llu", state_folder,
	                                 (unsigned long long)os_thread_id());
	const char *path = first;
	for (unsigned number = 2; path_exists(path); number++)
		path = arena_printf(arena, "%s-%u", first, number);
	return path;
}

bool moves_commit(struct moves *moves, const char *state_folder)
{
	struct report *report = moves->report;
	text_list files = { 0 };
	const struct staged *last = NULL;
	LIST_EACH (step, &moves->steps)
		if (step->kind == DISK_LINK)
			LIST_ADD(report->arena, &files, (last = step->staged)->path);
	if (last && !sync_files(&files))
		return staged_fail(last, report);
	const char *path = journal_path(report->arena, state_folder);
	struct transaction transaction = { moves, state_folder, path,
		                           .text = arena_buffer(report->arena) };
	pack_error *error = &transaction.error;
	if (moves->steps.count > 1 && !write_journal(&transaction, error)) {
		unlink(path);
		return report_error(report, error);
	}
	const struct disk_step *failed = take_steps(&transaction);
	transaction.is_complete = !failed;
	if (!failed && (!transaction.journaled || (unlink(path) == 0 && sync_parent(path))))
		return true;
	if (error->code == PACK_OK && failed &&
	    (failed->kind == DISK_MOVE || failed->kind == DISK_COPY))
		error_format_errno(error, "cannot move %s to %s", failed->from, failed->to);
	else if (error->code == PACK_OK)
		error_format_errno(error, "cannot write %s", failed ? failed->to : path);
	const char *outcome = roll_back(&transaction);
	return report_fail(report, error->code, "%s\n  %s", error->message, outcome);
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
	staged_trees_recover(state_folder);
}
