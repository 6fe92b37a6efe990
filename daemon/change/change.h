/* The one way that state changes. For methods on LANE_CHANGE. */
#ifndef CHANGE_CHANGE_H
#define CHANGE_CHANGE_H

#include "daemon/server/request.h"

/* What a change works on while it has the lane to itself. */
struct change {
	struct store *store;
	struct link_folder *links;
	hold_list holds;                /* all of them, in the order asked */
	const struct snapshot *outcome; /* for the loop to take up; NULL if nothing changed */
};

/* Makes `next` the saved state: lays the holds over it, unpacks, saves, and updates the links. Adds
 * "changes" to the result, and notices of names that change hands. With the param "dry_run", or if
 * `next` is no different, nothing is changed. `command` is for the history: "load a.b". */
bool change_commit(struct request *request, const struct state *next, const char *command);
/* Adds "changes" to the result: what would take one order to the other. Returns how many. */
size_t change_describe(struct request *request, const struct state *before,
                       const struct state *after);

#endif
