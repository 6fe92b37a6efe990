/* Finding the members of a state by id or by spec. */
#ifndef STATE_ROSTER_H
#define STATE_ROSTER_H

#include "daemon/order/state/match.h"

struct roster {
	struct arena *arena;
	const struct catalog *catalog; /* may be NULL if only ids are looked for */
	const struct state *state;
	struct map ids, specs;
	LIST(index_list) matches;
};

struct roster roster_of(struct arena *arena, const struct catalog *catalog,
                        const struct state *state);
/* The index of the member with this id, missing or not; or MAP_NONE. */
uint32_t roster_find(const struct roster *roster, const struct name *id);
/* The index of the member that `pack` serves, or MAP_NONE. */
uint32_t roster_find_pack(const struct roster *roster, const struct pack *pack);
/* The members whose packs satisfy `spec`, earliest first. */
index_list roster_scan(const struct roster *roster, const struct spec *spec);
/* The same, remembered: for as long as no member's pack changes. */
index_list roster_matches(struct roster *roster, const struct spec *spec);
/* The latest member that satisfies the first alternative that any does, or MAP_NONE. */
uint32_t roster_provider(const struct roster *roster, const struct spec *spec);
/* The member that a person means: that provider, else a missing member of the id; or MAP_NONE. */
uint32_t roster_meant(const struct roster *roster, const struct spec *spec);

/* How many of the rising `places` are below `limit`. */
size_t indexes_below(const index_list *places, uint32_t limit);

#endif
