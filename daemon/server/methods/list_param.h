/* Lists and locks that come with a request. */
#ifndef METHODS_LIST_PARAM_H
#define METHODS_LIST_PARAM_H

#include "daemon/order/resolve/list_file.h"
#include "daemon/server/request.h"

/* Parses the PARAM_FILE `name`. */
bool param_list(struct request *request, const char *name, struct list_file *list);
/* The state that the list or lock in the PARAM_FILE `name` gives on top of `current`. For a lock,
 * it hashes the packs to find exactly those copies, or refuses. Not for LANE_LOOP. */
bool param_list_state(struct request *request, const char *name, const struct state *current,
                      struct state *result);
/* The same for a list that has been read. */
bool list_state(struct request *request, const struct list_file *list, const struct state *current,
                struct state *result);

#endif
