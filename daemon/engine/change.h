/* The one way that the order changes: resolve, lay the holds over it, unpack, save, update the
 * links. The save is the commit point. Before it a failure changes nothing; after it nothing may
 * fail the change. These run on any thread, between engine_begin_change() and engine_end_change().
 */
#ifndef ENGINE_CHANGE_H
#define ENGINE_CHANGE_H

#include "daemon/engine/history.h"
#include "daemon/engine/holds.h"
#include "daemon/order/order.h"

struct change {
	/* From the engine. */
	const struct snapshot *before;
	struct history *history;
	struct link_folder *links;
	struct report *report;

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
bool change_move(struct change *change, const struct move_request *request);
bool change_upgrade(struct change *change, const struct upgrade_request *request);
bool change_apply(struct change *change, const struct list_file *list);
/* Only gives the steps that applying would take. What cannot be loaded fails as not found. */
bool change_compare(struct change *change, const struct list_file *list);
/* Goes back to the state before the last change. */
bool change_undo(struct change *change);
/* Lays `holdings`, instead of the present ones, over the saved state. */
bool change_holds(struct change *change, const struct holdings *holdings);

#endif
