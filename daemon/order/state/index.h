/* Finding the members of a state by id or by spec. */
#ifndef STATE_INDEX_H
#define STATE_INDEX_H

#include "daemon/order/state/match.h"

struct state_index {
	struct arena *arena;
	const struct catalog *catalog; /* may be NULL if only ids are looked for */
	const struct state *state;
	struct map ids, specs;
	LIST(index_list) matches;
};

struct state_index index_state(struct arena *arena, const struct catalog *catalog,
                               const struct state *state);
/* The place of the member with this id, missing or not; or MAP_NONE. */
uint32_t index_find(const struct state_index *index, const struct name *id);
/* The place of the member that `pack` serves, or MAP_NONE. */
uint32_t index_find_pack(const struct state_index *index, const struct pack *pack);
/* The members whose packs satisfy `spec`, earliest first. */
index_list index_scan(const struct state_index *index, const struct spec *spec);
/* The same, remembered: for as long as no member's pack changes. */
index_list index_matches(struct state_index *index, const struct spec *spec);
/* The latest member that satisfies the first alternative that any does, or MAP_NONE. */
uint32_t index_provider(const struct state_index *index, const struct spec *spec);
/* The member that a person means: that provider, else a missing or disabled member of the id, else
 * a disabled provider; or MAP_NONE. */
uint32_t index_meant(const struct state_index *index, const struct spec *spec);

/* How many of the rising `places` are below `limit`. */
size_t indexes_below(const index_list *places, uint32_t limit);

/* The member that stands against a rule of `member`: the member itself if nothing satisfies its
 * requirement, or it conflicts with what the game provides; MAP_NONE if the rule is kept. */
uint32_t rule_offender(struct state_index *index, uint32_t member, const struct rule *rule);
/* The latest member before `place` that satisfies `spec`, or MAP_NONE. */
uint32_t index_nearest(struct state_index *index, const struct spec *spec, uint32_t place);
/* For each of the member's needs, the rule of its pack with that spec; NULL if there is none, or
 * the pack that is needed breaks it. */
const struct rule **needs_rules(const struct state_index *index, const struct member *member);
/* A copy of the state with a need for every requirement that a member satisfies, also those that
 * edits have added. Each is met by an earlier pack if there is one, but a need that still holds is
 * given to another pack only `after_move`. A member's needs keep their places; new ones follow. */
struct state state_relink(struct state_index *index, bool after_move);

#endif
