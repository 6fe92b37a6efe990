/* A transaction of links and renames in roots: all of them happen, or none.
 *
 * Several steps are first written to a journal in the state folder. A failure undoes them at once;
 * after a crash, the next start does. */
#ifndef STORE_MOVES_H
#define STORE_MOVES_H

#include "daemon/store/disk/receipts.h"
#include "daemon/store/disk/staged.h"
#include "daemon/support/map.h"
#include "daemon/support/repeats.h"
#include "libpack/common/io.h"

/* The values are the letters in the journal. */
enum disk_action {
	DISK_FOLDER = 'd',
	DISK_LINK = 'l',
	DISK_MOVE = 'm',
	DISK_EXCHANGE = 'x', /* the next step moves what it has displaced */
	DISK_COPY = 'c'      /* a move that no rename can do: a copy, then a removal */
};

struct disk_step {
	enum disk_action kind;
	const char *from, *to;
	struct stamp moved;          /* of the file put at `to`: a rollback touches no other file */
	const struct staged *staged; /* for DISK_LINK */
	bool syncs;                  /* it is the first step to change one of its folders */
};

/* Planning changes nothing on disk. */
struct moves {
	struct report *report;
	const char *receipts_folder; /* NULL to write none */
	receipt_list receipts;
	struct messages notes; /* about what the steps do, for when they have been taken */
	LIST(struct disk_step) steps;
	struct map planned; /* the paths that steps will make, folded in case the disk does so */
	struct map touched; /* the folders that they change */
	LIST(struct stamp) locked;
};

struct moves moves_start(struct report *report, const char *receipts_folder);

/* Waits until no other thread or packd changes `root`, and keeps them out while the report's arena
 * lasts. */
bool moves_lock(struct moves *moves, const char *root);
/* The same for several, which it sorts so that no two callers wait for each other. */
bool moves_lock_all(struct moves *moves, text_list *roots);
/* Whether a step that is planned puts something at `path`. */
bool moves_will_make(const struct moves *moves, const char *path);
/* Plans to make the folder `path`, unless it is there. */
void moves_folder(struct moves *moves, const char *path);
/* Plans to move `path` into the trash of `root`. *trashed gets its place there. */
bool moves_trash(struct moves *moves, const char *root, const char *path, const char **trashed);
/* The same for a copy that another replaces, with a note of that. */
bool moves_displace(struct moves *moves, const char *root, const char *path);
/* Plans to put `staged` at `path`. What is there now is displaced. */
bool moves_place(struct moves *moves, const char *root, const struct staged *staged,
                 const char *path);
/* The same for the file or folder at `from`. */
bool moves_bring(struct moves *moves, const char *root, const char *from, const char *path);

/* Takes the steps, durably. */
bool moves_commit(struct moves *moves, const char *state_folder);
/* The same unless it is a dry run. If all went well, adds the notes to the report's notices. */
bool moves_finish(struct moves *moves, const char *state_folder, bool dry_run);

/* Undoes what a crash left half done, and logs it. For start-up, before the first scan. */
void moves_recover(const char *state_folder);

#endif
