/* Which packs a person means by a glob, a word or a tag. */
#ifndef INSPECT_SEARCH_H
#define INSPECT_SEARCH_H

#include "daemon/order/state/snapshot.h"

struct search_request {
	const char *glob; /* folded; a plain word that is no id is looked for in the metadata */
	const char *tag;  /* may be NULL */
	bool only_loaded;
};

/* A valid pack, or else a member of the order that is missing. */
struct search_hit {
	const struct pack *pack;
	const struct member *missing;
};

struct search_result {
	LIST(struct search_hit) hits; /* by id */
	size_t invalid;               /* packs that match, but are left out */
};

/* Gives notices of the invalid packs, and of skipped paths. */
struct search_result search_packs(const struct snapshot *snapshot,
                                  const struct search_request *request, struct report *report);

#endif
