/* Everything that packd serves, at one moment. Immutable and reference-counted. */
#ifndef STATE_SNAPSHOT_H
#define STATE_SNAPSHOT_H

#include "daemon/order/state/state.h"

/* An entry of /packs. */
struct provided {
	enum name_kind kind;
	const struct name *name;
	const struct pack *pack;
	uint32_t member; /* an index into the order */
};

/* The holds that lie over the saved state. */
struct holdings {
	hold_list holds;       /* in the order asked */
	LIST(uint64_t) owners; /* of each hold: a connection's number, or 0 for packd.conf */
	text_list problems;    /* why init packs are not among them */
};

struct snapshot {
	atomic_uint references;
	struct arena arena;
	const struct catalog *catalog;
	/* If only edits set this one apart from an earlier one, it borrows all else from that. */
	const struct snapshot *origin;
	uint64_t serial;    /* the origin's too */
	struct state saved; /* what the user wants */
	/* That, less the disabled packs, with the holds laid over it. Missing packs keep their
	 * places. */
	struct state order;
	struct state mod_list; /* the order, with the disabled packs in their places */
	struct holdings holdings;
	LIST(struct provided) names; /* each with its one provider, in no particular order */
	struct map name_index, member_index, disabled_index;
};

/* Makes a snapshot with one reference, binding copies of the states to `catalog`. */
const struct snapshot *snapshot_create(const struct catalog *catalog, const struct state *saved,
                                       const struct state *order);
const struct snapshot *snapshot_create_held(const struct catalog *catalog,
                                            const struct state *saved, const struct state *order,
                                            const struct holdings *holdings);
/* The same on `catalog`, which differs from its own only in edits. Costs the same at any size. */
const struct snapshot *snapshot_with_edits(const struct snapshot *snapshot,
                                           const struct catalog *catalog);
const struct snapshot *snapshot_retain(const struct snapshot *snapshot);
void snapshot_release(const struct snapshot *snapshot); /* accepts NULL */
/* Hands one reference to `arena`, which releases it when freed. Returns `snapshot`. */
const struct snapshot *arena_own_snapshot(struct arena *arena, const struct snapshot *snapshot);

/* Who provides an id, alias or asset name; NULL if no loaded pack does. */
const struct provided *snapshot_provider(const struct snapshot *snapshot, const struct name *name);
/* The member of the order with this id, missing or not; or NULL. */
const struct member *snapshot_member(const struct snapshot *snapshot, const struct name *id);
bool snapshot_has_loaded(const struct snapshot *snapshot, const struct pack *pack);
/* The copy that a disabled member of the mod list with this id stands for: the one that it was
 * loaded from, else the preferred one. NULL if there is no such member, or no valid copy. */
const struct pack *snapshot_disabled_copy(const struct snapshot *snapshot, const struct name *id);

#endif
