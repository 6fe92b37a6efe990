/* The saved state and its history, in a workspace's state folder. See packd(8).
 *
 * Each change writes a whole new file and renames it into place. The one before lives on, by a
 * hard link, as history/NUMBER: so history costs no second write, and undoing is reading it back.
 */
#ifndef ENGINE_HISTORY_H
#define ENGINE_HISTORY_H

#include "daemon/order/state/state.h"
#include "daemon/support/durable.h"

enum { HISTORY_LIMIT = 100 };

/* The change that led to a state. */
struct history_entry {
	uint64_t number; /* from 1; 0 is the empty state at the beginning */
	uint64_t time;   /* seconds since 1970 */
	const char *command;
	uint64_t added, dropped, moved;
};

typedef LIST(struct history_entry) history_list;

struct history {
	const char *folder;
	uint64_t number; /* of the saved state */
};

/* Reads the saved state. A damaged one is set aside, with a notice, and the latest good one of the
 * history takes its place. One in a newer format is a failure. */
bool history_open(struct history *history, const char *folder, struct state *state,
                  struct report *report);
/* After REPLACE_UNSYNCED the report has failed, but the new state is the saved one. */
enum replace_outcome history_save(struct history *history, const struct state *state,
                                  const struct history_entry *entry, struct report *report);
/* The state before the last `count` changes. */
bool history_read_earlier(const struct history *history, uint64_t count, struct state *state,
                          struct history_entry *entry, struct report *report);

/* These use no open history, so any thread may call them. */

/* The saved state, which is empty if there is none. */
bool history_read_saved(const char *folder, struct state *state, struct report *report);
bool history_has_saved(const char *folder);
/* The changes that can be undone, oldest first. */
bool history_read(const char *folder, history_list *list, struct report *report);
/* Gives a folder that has no saved state that of another, with its history. */
bool history_copy(const char *from, const char *to, struct report *report);
/* The paths of damaged states that were set aside. */
text_list history_damaged_files(struct arena *arena, const char *folder);

#endif
