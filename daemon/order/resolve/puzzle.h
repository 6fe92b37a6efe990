/* A request as a problem of logic: a node for each copy that it could load, and a clause for each
 * rule of those. Only the part of the catalog that the request can reach is built.
 *
 * load.c, holds.c and apply.c pose one; logic.c and sat.c tell what is possible; choose.c picks
 * what is preferred; plan.c and arrange.c make an order of that; explain.c words a refusal.
 * repeat.c runs a load or a list again, where its own outcome may change its choices. */
#ifndef RESOLVE_PUZZLE_H
#define RESOLVE_PUZZLE_H

#include "daemon/order/state/roster.h"

/* The states that a request starts from. Only holds have a second: their earlier result. */
enum { HOME_BASE, HOME_PREVIOUS, HOME_COUNT };

enum truth { OPEN, IN, OUT };

/* One step of a proof: a demand (`clause`), a clash (`node` and `other`, by a conflict in `clause`
 * or else as copies of one id), or the value of `node`. */
struct fact {
	struct clause *clause;
	struct node *node, *other;
};

typedef LIST(struct fact) fact_list;

enum ground {
	GROUND_ASSUMED, /* it is fixed, chosen, or barred for making a cycle */
	GROUND_DEMAND,  /* it is the last option of a demand, or one of its own has none left */
	GROUND_CLASH,
	GROUND_PROOF /* it was tried */
};

struct reason {
	enum ground ground;
	struct clause *clause;
	union {
		struct node *other;
		const fact_list *proof;
	};
};

/* What to do about the recommendations and extras of a pack that is loaded already. */
enum manner {
	MANNER_FRESH, /* choose them as for a new pack */
	MANNER_KEEP,  /* keep those it has */
	MANNER_TRIM   /* keep those that the choices do not decline */
};

/* What a want declines, for its pack and those below it. */
struct choices {
	struct map without;
	bool no_recommends;
	enum manner manner;
};

/* All copies of an id. At most one is IN. */
struct family {
	const struct name *id;
	struct node *first;
	const struct member *member; /* what a home has for the id, or NULL */
	struct roster *home;
	uint32_t place;                /* in the base, or MAP_NONE */
	struct node *seated;           /* the copy that serves `member` */
	const struct choices *choices; /* its own, which go before those of whoever needs it */
	const struct goal *line;       /* the line of a list that names it */
	struct node *chosen;
};

struct membership {
	struct group *group;
	uint32_t term;
};

struct node {
	const struct pack *pack; /* NULL for a missing member, and for the request itself */
	struct family *family;
	struct node *sibling;
	uint32_t number;
	/* Its place in each home, or MAP_NONE. A rule that is broken there already is excused. */
	uint32_t was[HOME_COUNT];
	bool fixed;    /* it has to stay */
	bool named;    /* by the request: its broken rules are mended */
	bool expanded; /* it has clauses for all its rules; else at most for its conflicts */
	bool queued, wished;
	LIST(struct clause) clauses;
	LIST(struct membership) memberships;
	const char *cycle; /* why it is barred, or NULL */

	enum truth truth;
	uint32_t level; /* how many assumptions had been made when it got its value */
	uint32_t stamp;
	struct reason reason;

	const struct goal *visitor; /* the goal under which the walk came here */
	uint32_t visit;             /* from 1, in the walk's order; 0 if it has not come */
	uint32_t depth;             /* from 1, while it is on the walk's stack */
};

typedef LIST(struct node *) node_list;
typedef LIST(struct clause *) clause_list;

struct option {
	struct node *node;
	uint32_t term;
	bool by_alias;
};

/* The copies that satisfy a spec, the preferred first. Rules with the same spec share one. */
struct group {
	const struct spec *spec;
	LIST(struct option) options;
	clause_list demands, bans;
	const struct node *last_user;
	uint32_t number, stamp;
	bool queued;
	uint32_t open, open_sum; /* the options that are not OUT, and the sum of their numbers */
	bool with_checked, is_picked; /* whether a --with names one of its options */
	struct option best;           /* the best of those that are chosen */
	uint32_t unlocked; /* so many of the first options are known to be in no lock's line */
};

struct clause {
	enum rule_kind kind;
	bool excused; /* it binds nothing, and keeps what it had */
	uint32_t stamp;
	struct node *owner;
	const char *text;
	const struct rule *rule; /* NULL for a goal, and for a need that no rule stands behind */
	struct group *group;     /* NULL if it is excused */
	struct family *former;   /* what met it before, or NULL */
	struct node *met;
};

/* A spec of the request. Goal N is clause N of the puzzle's root. */
struct goal {
	struct want want;
	struct spec spec;
	const struct choices *choices;
	const struct pack *pinned;  /* the only copy that will do, or NULL */
	const struct member *meant; /* what met it before, or NULL */
	const struct hold *hold;
	unsigned line;   /* of a list; 0 if none */
	bool dependency; /* its line in a lock says so */
	bool standing;   /* a hold that has been granted already */
	bool excused;
};

/* A node to keep if that leaves the rest solvable. */
struct wish {
	struct node *node;
	bool follows_parent; /* not if its parent is switched */
};

/* A notice that is untrue of a later result if that has `pack`, or a pack for `spec`. With neither,
 * it holds only for the result that it came with. */
struct doubt {
	const char *notice;
	const struct spec *spec;
	const struct pack *pack;
};

enum purpose { PURPOSE_LOAD, PURPOSE_REPLACE, PURPOSE_HOLD, PURPOSE_LIST, PURPOSE_LOCK };

struct puzzle {
	/* Set these, then call puzzle_start(). */
	struct report *report;
	const struct catalog *catalog;
	enum purpose purpose;
	const char *file;   /* of a list */
	const bool *mended; /* flags the missing members of the base to find another copy for */
	bool retries;       /* named packs try again for the recommendations that they lack */
	bool clings; /* a list keeps each loaded choice that it can, ahead of what is listed */
	bool deep;   /* choices reach into what fixed packs depend on */

	struct arena *arena;
	struct roster homes[HOME_COUNT];
	LIST(struct goal) goals;
	LIST(struct wish) wishes;
	struct map with; /* the names of the extras to load; the value is 1 once one has matched */
	struct node *root; /* the request */
	node_list nodes, unexpanded;
	LIST(struct family *) families;
	LIST(struct group *) groups;
	struct map family_index, group_index, path_index, want_index;
	bool weighs_parents;
	uint32_t stamp;

	clause_list skipped; /* recommendations and extras that cannot be loaded */
	clause_list guessed; /* rules for an alias that took the lowest id */
	bool met_cycle;
	LIST(struct doubt) doubts;
};

/* `previous` may be NULL. */
void puzzle_start(struct puzzle *puzzle, const struct state *base, const struct state *previous);
/* Makes room, before the first goal: an arena keeps every array that a list has outgrown. */
void puzzle_expect(struct puzzle *puzzle, size_t goals);
struct family *puzzle_family(struct puzzle *puzzle, const struct name *id);
struct node *puzzle_node(struct puzzle *puzzle, const struct pack *pack);
/* The node of the pack around this one, if the puzzle has it. */
struct node *puzzle_parent(struct puzzle *puzzle, const struct node *node);
/* Also adds the want's extras to those that the puzzle loads. */
const struct choices *puzzle_choices(struct puzzle *puzzle, const struct want *want,
                                     enum manner manner);
/* An alias or a choice that has been asked for before means what it meant then, so that repeating a
 * command does nothing. Sets the goal's `meant`. */
void puzzle_recall(struct puzzle *puzzle, struct goal *goal);
void puzzle_wish(struct puzzle *puzzle, struct node *node, bool follows_parent);
/* Has the node's rules take part, though no goal may lead to it. */
void puzzle_reach(struct puzzle *puzzle, struct node *node);
/* Builds all that the goals lead to. */
void puzzle_finish(struct puzzle *puzzle);

static inline bool puzzle_is_list(const struct puzzle *puzzle)
{
	return puzzle->purpose == PURPOSE_LIST || puzzle->purpose == PURPOSE_LOCK;
}

static inline bool node_is_seated(const struct node *node)
{
	return node->family->seated == node;
}

/* A bit for each home that excuses the node. Two that share one may conflict. */
static inline unsigned node_company(const struct node *node)
{
	return (node->was[HOME_BASE] != MAP_NONE ? 1U : 0U) |
	       (node->was[HOME_PREVIOUS] != MAP_NONE ? 2U : 0U);
}

static inline const struct goal *clause_goal(const struct puzzle *puzzle,
                                             const struct clause *clause)
{
	return clause->owner == puzzle->root ? &puzzle->goals.at[clause - puzzle->root->clauses.at]
	                                     : NULL;
}

#endif
