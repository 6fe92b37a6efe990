/* The one way that state changes. For methods on LANE_CHANGE. */
#ifndef ENGINE_CHANGE_H
#define ENGINE_CHANGE_H

#include "daemon/server/request.h"

/* What a change works on while it has the lane to itself. */
struct change {
	struct store *store;
	struct link_folder *links;
	const struct snapshot *outcome; /* for the loop to take up; NULL if nothing changed */
	bool saved;                     /* the outcome has a new saved state */
	bool links_behind;              /* the links could not be brought up to the outcome */
};

/* Makes `next` the saved state: lays the holds over it, unpacks, saves, and updates the links. Adds
 * "changes" to the result, and notices of names that change hands. With the param "dry_run", or if
 * `next` is no different, nothing is changed. `command` is for the history: "load a.b". */
bool change_commit(struct request *request, const struct state *next, const char *command);
/* The same for the state before the last change. */
bool change_undo(struct request *request);
/* Lays `holdings`, instead of the present ones, over the saved state. */
bool change_holds(struct request *request, const struct holdings *holdings);
/* Adds "changes" to the result: what would take one order to the other. Returns how many. */
size_t change_describe(struct request *request, const struct state *before,
                       const struct state *after);

#endif
