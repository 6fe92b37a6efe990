/* The one way that the order changes: resolve, lay the holds over it, unpack, save, update the
 * links. The save is the commit point. Before it a failure changes nothing; after it nothing may
 * fail the change. These run on any thread, between engine_begin_change() and engine_end_change().
 */
#ifndef ENGINE_CHANGE_H
#define ENGINE_CHANGE_H

#include "daemon/engine/history.h"
#include "daemon/engine/holds.h"
#include "daemon/order/order.h"

struct bisect_status {
	bool is_running;
	size_t runs, loaded, suspects;
};

struct change {
	/* From the engine. */
	const struct snapshot *before;
	struct history *history;
	struct link_folder *links;
	struct report *report;
	struct bisect_status bisect; /* and back to it, with `after` */

	/* From the caller. */
	bool dry_run;
	const char *command; /* for the history: "load a.b" */

	/* The outcome. */
	step_list steps;              /* also of a dry run */
	const struct snapshot *after; /* NULL if nothing has changed */
	bool is_saved;                /* `after` has a new saved state */
	bool links_are_behind;        /* they could not be brought up to `after` */
};

bool change_load(struct change *change, const struct load_request *request);
bool change_unload(struct change *change, const struct unload_request *request);
bool change_disable(struct change *change, const struct toggle_request *request);
bool change_enable(struct change *change, const struct toggle_request *request);
bool change_move(struct change *change, const struct move_request *request);
bool change_upgrade(struct change *change, const struct upgrade_request *request);
bool change_apply(struct change *change, const struct list_file *list);
/* Only gives the steps that applying would take. What cannot be loaded fails as not found. */
bool change_compare(struct change *change, const struct list_file *list);
/* Goes back to the state before the last `count` changes. */
bool change_undo(struct change *change, uint64_t count);
/* Lays `holdings`, instead of the present ones, over the saved state. */
bool change_holds(struct change *change, const struct holdings *holdings);

/* Refuses during a bisect, when the snapshot has only a part of the saved order. */
bool change_is_allowed(const struct change *change);
/* Fails the report with that refusal. */
bool refuse_during_bisect(struct report *report);

/* ---- For the engine's own files ---- */

/* What comes before and after the commit point, for a change that saves no state. */
const struct snapshot *change_prepare(struct change *change, const struct state *saved);
void change_publish(struct change *change, const struct snapshot *after);

#endif
