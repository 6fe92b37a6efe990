/* What several methods have in common. */
#ifndef METHODS_DESCRIBE_H
#define METHODS_DESCRIBE_H

#include "daemon/server/request.h"
#include "daemon/store/store.h"

/* Adds id, version, state, title and path to the open object. */
void describe_pack(struct request *request, const struct pack *pack);
void describe_missing(struct request *request, const struct member *member);
/* Adds the member "hex". */
void describe_hex(struct request *request, const char *bytes, size_t size);
/* Adds "changes". */
void describe_changes(struct request *request, const step_list *steps);
/* The same for the steps of the request's change. If memory runs out, a change that was made
 * keeps the rest of its result. Returns true. */
bool describe_steps(struct request *request);

/* The param "glob", folded; "*" if it is absent. */
const char *param_glob(struct request *request);
/* The order that the param "list" gives from nothing. */
bool param_list_state(struct request *request, struct state *state);
/* The same for the param "specs" or "list"; with neither, the present order. */
bool param_order(struct request *request, struct state *order);
/* The member "time", in UTC. */
void describe_time(struct request *request, uint64_t seconds);
/* Call once the request has done its writing: then it succeeds even without memory for a reply. */
void mark_committed(struct request *request);
struct store store_of(const struct request *request);

#endif
