/* The cache of unpacked copies that links lead to. A copy is named after where its pack is and the
 * identity of its ZIP, and gets that name only once it is whole and on disk. */
#ifndef LINKS_UNPACK_CACHE_H
#define LINKS_UNPACK_CACHE_H

#include "daemon/order/state/snapshot.h"

struct unpacked {
	const char *source; /* the pack's path */
	uint64_t serial;    /* of its record */
	const char *folder; /* NULL if it could not be unpacked */
	const char *fault;  /* why not, or what the folder lacks; or NULL */
};

/* The copies of one snapshot's archived packs. Start with { 0 }. */
struct unpacked_set {
	LIST(struct unpacked) copies;
	struct map by_source;
	uint64_t epoch;
};

enum unpack_demand {
	UNPACK_EVERY_FILE, /* of packs that are not known; the others are left alone */
	UNPACK_EVERY_PACK, /* entries that cannot be read are left out */
	UNPACK_WHAT_CAN_BE
};

struct unpack_request {
	const char *cache; /* the folder */
	const struct snapshot *snapshot;
	const struct unpacked_set *known;
	bool recheck; /* look on disk even for known packs, and try failed ones again */
	enum unpack_demand demand;
};

/* Whether a link folder has this name of /packs. */
bool is_linked(const struct provided *provided);
/* Finds or makes the copies, and describes them in `arena`. */
bool unpack_cache_fill(const struct unpack_request *request, struct arena *arena,
                       struct unpacked_set *set, struct report *report);
const struct unpacked *unpacked_find(const struct unpacked_set *set, const char *source);
/* Removes everything but the copies of `set`. What cannot be removed is logged, and stays. */
void unpack_cache_prune(const char *cache, const struct unpacked_set *set, struct arena *scratch);

#endif
