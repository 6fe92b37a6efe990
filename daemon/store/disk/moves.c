#include "daemon/store/disk/moves.h"

#include "daemon/index/pack/name.h"
#include "daemon/store/disk/paths.h"
#include "daemon/store/disk/trash.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>

struct moves moves_start(struct report *report, const char *receipts_folder)
{
	return (struct moves){ report, receipts_folder, .notes.arena = report->arena };
}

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

bool moves_lock_all(struct moves *moves, text_list *roots)
{
	LIST_SORT(roots, compare_texts);
	LIST_EACH (root, roots)
		if ((root == roots->at || root[-1] != *root) && !moves_lock(moves, *root))
			return false;
	return true;
}

bool moves_will_make(const struct moves *moves, const char *path)
{
	return map_has(&moves->planned, name_of(moves->report->arena, path).key);
}

static bool is_taken(const struct moves *moves, const char *path)
{
	return moves_will_make(moves, path) || path_exists(path);
}

static bool is_first_touch(struct moves *moves, const char *path)
{
	return map_add(moves->report->arena, &moves->touched,
	               path_parent(moves->report->arena, path));
}

static void add_step(struct moves *moves, struct disk_step step)
{
	struct arena *arena = moves->report->arena;
	map_add(arena, &moves->planned, name_of(arena, step.to).key);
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

static void add_receipt(struct moves *moves, enum receipt_kind kind, const struct stat *status,
                        const char *path)
{
	if (moves->receipts_folder && *path_name(path) != '.')
		LIST_ADD(moves->report->arena, &moves->receipts,
		         (struct receipt){ kind, stamp_of(status), path });
}

static const char *plan_trash_place(struct moves *moves, const char *root, const char *path,
                                    const struct stat *status)
{
	add_receipt(moves, RECEIPT_TRASHED, status, path);
	struct arena *arena = moves->report->arena;
	for (unsigned number = 1;; number++) {
		const char *folder = trash_folder(arena, root, number);
		const char *place = arena_path(arena, folder, path_name(path));
		moves_folder(moves, folder);
		if (!is_taken(moves, place) && (number > 1 || !trash_is_number(path_name(path))))
			return place;
	}
}

bool moves_trash(struct moves *moves, const char *root, const char *path, const char **trashed)
{
	struct stat status;
	if (lstat(path, &status) != 0)
		return report_errno(moves->report, "cannot move %s", path);
	*trashed = plan_trash_place(moves, root, path, &status);
	add_step(moves,
	         (struct disk_step){ DISK_MOVE, path, *trashed, .moved = stamp_of(&status) });
	return true;
}

static void note_displaced(struct moves *moves, const char *path, const char *trashed)
{
	messages_printf(&moves->notes, "replaced", "the copy that was at %s goes to %s", path,
	                trashed);
}

bool moves_displace(struct moves *moves, const char *root, const char *path)
{
	const char *trashed;
	if (!moves_trash(moves, root, path, &trashed))
		return false;
	note_displaced(moves, path, trashed);
	return true;
}

static void plan_arrival(struct moves *moves, const char *root, struct disk_step arrival)
{
	const char *path = arrival.to;
	const struct stamp stamp = arrival.moved;
	struct stat status;
	if (lstat(path, &status) != 0) {
		add_step(moves, arrival);
		return;
	}
	/* The new file is swapped with the old one atomically, by way of a hidden name. */
	struct arena *arena = moves->report->arena;
	const char *hidden = arena_printf(arena, "%s/.packd-swap-%" PRIx64,
	                                  path_parent(arena, path), stamp.inode);
	const char *trashed = plan_trash_place(moves, root, path, &status);
	note_displaced(moves, path, trashed);
	arrival.to = hidden;
	add_step(moves, arrival);
	add_step(moves, (struct disk_step){ DISK_EXCHANGE, hidden, path, .moved = stamp });
	add_step(moves,
	         (struct disk_step){ DISK_MOVE, hidden, trashed, .moved = stamp_of(&status) });
}

bool moves_place(struct moves *moves, const char *root, const struct staged *staged,
                 const char *path)
{
	struct stat status;
	if (fstat(staged->fd, &status) != 0)
		return staged_fail(staged, moves->report);
	const struct stamp stamp = stamp_of(&status);
	/* A folder cannot be linked, but has a hidden name to move from and back to. */
	const struct disk_step arrival =
		S_ISDIR(status.st_mode)
			? (struct disk_step){ DISK_MOVE, staged->path, path, .moved = stamp }
			: (struct disk_step){ DISK_LINK, "", path, stamp, .staged = staged };
	/* Only the name: a short symbolic link fits in its inode, and so is quick to make. */
	add_receipt(moves, RECEIPT_INSTALLED, &status, path_name(path));
	plan_arrival(moves, root, arrival);
	return true;
}

bool moves_bring(struct moves *moves, const char *root, const char *from, const char *path)
{
	struct stat status;
	if (lstat(from, &status) != 0)
		return report_errno(moves->report, "cannot move %s", from);
	plan_arrival(moves, root,
	             (struct disk_step){ DISK_MOVE, from, path, .moved = stamp_of(&status) });
	return true;
}

bool moves_finish(struct moves *moves, const char *state_folder, bool dry_run)
{
	struct report *report = moves->report;
	/* Nothing may run out of memory after the commit. */
	text_list notices = texts_copy(report->arena, &report->notices);
	const text_list folded = messages_fold(&moves->notes, FOLD_MANY);
	LIST_EACH (note, &folded)
		LIST_ADD(report->arena, &notices, *note);
	if (!dry_run)
		receipts_write(report->arena, moves->receipts_folder, &moves->receipts);
	if (!dry_run && !moves_commit(moves, state_folder))
		return false;
	report->notices = notices;
	return true;
}
