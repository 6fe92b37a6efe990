/* A load order, and why each pack is in it. */
#ifndef STATE_STATE_H
#define STATE_STATE_H

#include "daemon/index/catalog/catalog.h"

/* A spec that somebody asked for, with the choices that went with it. */
struct want {
	const char *spec;
	text_list with, without;
	bool no_recommends;
};

/* A want that lasts only as long as its holder. */
struct hold {
	struct want want;
	bool last;          /* goes after the saved packs, instead of before them */
	const char *holder; /* for messages: "process 412", "/games/packd.conf" */
	/* From a lock, else NULL: the hash of the contents, and the path of a copy that had it. The
	 * locked holds of one holder keep the order in which they were asked for. */
	const char *sha256, *source;
};

typedef LIST(struct hold) hold_list;

/* A dependency as it was resolved: the member that keeps this one loaded. */
struct need {
	enum rule_kind kind; /* requires, recommends or extras */
	const char *spec;
	uint32_t member; /* an index into the same state */
};

typedef LIST(struct want) want_list;
typedef LIST(struct need) need_list;

struct member {
	struct name id;
	const char *version; /* as written; this and `source` are from when it was loaded */
	const char *source;  /* the path of that copy */
	want_list wants;     /* none if it is only a dependency */
	need_list needs;
	hold_list holds; /* those that name it; none in a saved state */
	bool held;       /* there only for a hold, and so in no saved state */
	bool disabled;   /* it keeps its place, wants and needs, but has no `pack` */
	/* Counts the times that a command has moved it, and is never saved: when two packs change
	 * places, it tells which is the one that moved. */
	uint32_t moves;
	const struct pack *pack; /* the copy that serves now; NULL if it is missing or disabled */
};

struct state {
	LIST(struct member) members; /* earliest first */
};

/* Copies `state` wholly into `arena`. */
struct state state_own(struct arena *arena, const struct state *state);
/* The same, with each member's `pack` taken from `catalog`: the copy at
 * its source, else another that fits, else NULL. Never solves. */
struct state state_bind(struct arena *arena, const struct state *state,
                        const struct catalog *catalog);
/* Whether saving one or the other would give the same file, and the same holds lie over both. */
bool state_same(const struct state *a, const struct state *b);
struct hold hold_copy(struct arena *arena, const struct hold *hold);
bool hold_same(const struct hold *a, const struct hold *b);
bool want_same(const struct want *a, const struct want *b);
bool want_has_choices(const struct want *want);
/* The version that serves now; that of a missing pack is the one it was loaded with. */
const char *member_version(const struct member *member);
/* Whether it is neither missing nor served by a stand-in. */
bool is_at_source(const struct member *member);
/* The valid copy at the member's source, or NULL. */
const struct pack *member_source_copy(const struct catalog *catalog, const struct member *member);
/* Has `pack` serve the member, as the copy that it was loaded with. That enables it. */
void member_set_pack(struct member *member, const struct pack *pack);

typedef LIST(uint32_t) index_list;

/* A copy whose members may be changed, with room for `more`. Their lists are shared. */
struct state state_copy(struct arena *arena, const struct state *state, size_t more);
/* The members at `picks`, in that order, less their needs of any other. */
struct state state_pick(struct arena *arena, const struct state *state, const index_list *picks);
/* The same for those with a true flag. */
struct state state_keep(struct arena *arena, const struct state *state, const bool *kept);
/* A flag for each member: whether a want or a hold leads to it without passing one that is `gone`,
 * which may be NULL. */
bool *state_reach(struct arena *arena, const struct state *state, const bool *gone);

/* How a member is reached from a want or a hold in the fewest steps. */
struct trail {
	uint32_t from; /* MAP_NONE at the start, and if it is not reached */
	const struct need *need;
};

/* One for each member. No trail leads through `avoided`, which may be MAP_NONE. */
struct trail *state_trails(struct arena *arena, const struct state *state, uint32_t avoided);

bool state_has_disabled(const struct state *state);
/* As state_reach(), through enabled members alone. */
bool *state_reach_enabled(struct arena *arena, const struct state *state);
/* Less its disabled members. What only they need stays, though nothing leads to it. */
struct state state_enabled(struct arena *arena, const struct state *state);
/* `enabled` with the disabled members of `saved` that it lacks, each after the member that it
 * followed there, and with the needs that lead to and from them. */
struct state state_with_disabled(struct arena *arena, const struct state *enabled,
                                 const struct state *saved);

/* A need, seen from the member that meets it. */
struct user {
	uint32_t member;
	struct need *need;
};

typedef LIST(struct user) user_list;

/* For each member, those that need it, earliest first. */
user_list *state_users(struct arena *arena, const struct state *state);

/* The rule behind a need; NULL if the pack is missing, or has it no longer. */
const struct rule *need_rule(const struct member *member, const struct need *need);

enum step_kind { STEP_ADDED, STEP_DROPPED, STEP_MOVED };

struct step {
	enum step_kind kind;
	const struct member *member; /* of `before` if dropped, else of `after` */
};

typedef LIST(struct step) step_list;

/* From one order to another: drops, latest first, and then the rest in the new order. Another
 * version is a drop and an addition, to disable is a drop, and to enable an addition. As few packs
 * as possible count as moved. `replaced` may be NULL, or flags the members of `after` that count as
 * another version whatever theirs is. */
step_list state_steps(struct arena *arena, const struct state *before, const struct state *after,
                      const bool *replaced);

/* The state as the lines of a saved file, and back. Parsing gives members without packs; a text
 * that it cannot accept fails as PACK_ERROR_DAMAGED. */
void state_write(const struct state *state, struct buffer *out);
bool state_parse(const char *text, size_t size, struct state *state, struct report *report);

#endif
