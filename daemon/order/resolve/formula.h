/* A request as a formula: a candidate for each copy that it could load, and a clause for each rule
 * of those. Only the part of the catalog that the request can reach is built.
 *
 * A command fills in the goals, how to treat each loaded pack, and what to keep if possible. Then
 * solver.c and sat.c tell what is possible, choose.c takes what is preferred, and plan.c and
 * arrange.c make an order of that. None of them knows which command it serves. */
#ifndef RESOLVE_FORMULA_H
#define RESOLVE_FORMULA_H

#include "daemon/order/state/index.h"

/* What a want declines, for its pack and those below it. */
struct choices {
	struct map without;
	bool no_recommends;
};

/* What becomes of the recommendations and extras of a pack that is loaded already. */
enum recommends_policy {
	RECOMMENDS_AFRESH,      /* they are chosen as for a new pack */
	RECOMMENDS_TRIM,        /* it keeps those that its choices do not decline */
	RECOMMENDS_KEEP,        /* it keeps those that it has */
	RECOMMENDS_RETRY,       /* it keeps them, and tries again for those that it lacks */
	RECOMMENDS_INHERIT,     /* TRIM below a pack that trims, else KEEP */
	RECOMMENDS_WHILE_LISTED /* KEEP, unless it comes to require a pack that no line lists */
};

/* How a request treats one loaded pack. All zero lets it go, and binds it to every rule. */
struct treatment {
	bool fixed;  /* it has to stay */
	bool frozen; /* it also keeps its needs, and its place among the other frozen ones */
	bool sticky; /* it goes on meeting the rules that it met, ahead of other packs */
	enum recommends_policy policy;
	const struct choices *choices; /* its own, which go before those of whoever needs it */
	/* An order that it was in, at the place `was`. What edits have broken there may stay
	 * broken. */
	struct state_index *excused_in;
	uint32_t was;
};

/* A spec of the request. Goal N is clause N of the formula's root. */
struct goal {
	struct want want;
	struct spec spec;
	const struct choices *choices;
	const struct pack *pinned;   /* the only copy that will do, or NULL */
	const struct member *former; /* what met it before, or NULL */
	bool excused;                /* it binds nothing, and keeps what it had */
	/* Who asks, for messages: */
	const char *verb; /* NULL for "load" */
	const struct hold *hold;
	bool standing; /* a hold that has been granted already */
	unsigned line; /* of a list; 0 if none */
};

typedef LIST(struct goal) goal_list;

/* The candidates of one id. At most one is IN. */
struct id_copies {
	const struct name *id;
	struct pack_run packs;
	struct candidate *
		*candidates; /* one for each of `packs` or NULL, then for a missing member */
	const struct member *member; /* of the base, or NULL */
	struct treatment treatment;
	uint32_t place;   /* in the order that the request changes, or MAP_NONE */
	uint32_t held_at; /* its place among the held packs, from 1, if it is only held; else 0 */
	unsigned line;    /* of the list that names it; 0 if none */
	struct candidate *current; /* the copy that serves `member` */
	struct candidate *chosen;
};

enum truth { OPEN, IN, OUT };

/* One step of a proof. With `cycle`, that cycle; with `other`, it and `candidate` clash, by the
 * conflict `clause` or else as copies of an id; with only `clause`, that requirement; and with only
 * `candidate`, its value is a premise. */
struct fact {
	struct clause *clause;
	struct candidate *candidate, *other;
	const struct cycle *cycle;
};

typedef LIST(struct fact) fact_list;
typedef LIST(struct candidate *) candidate_list;
typedef LIST(struct clause *) clause_list;

/* That a candidate satisfies a spec. */
struct option {
	struct candidate *candidate;
	struct providers *providers;
	uint32_t term; /* which alternative */
	bool by_alias;
	struct option *next; /* of the same candidate */
};

/* The candidates that satisfy a spec, the preferred first. Rules with the same spec share them, so
 * an alias costs its users plus its providers. */
struct providers {
	const struct spec *spec;
	LIST(struct option) options;
	clause_list requirements, conflicts;
	const struct candidate *last_user;
	uint32_t number, stamp;
	bool reached, with_checked, is_picked;

	/* The solver's. With one option left that is not OUT, the sum is that one's number. */
	uint32_t open, open_sum;
	const struct candidate *options_excluded_by, *conflicts_excluded_by;

	const struct option *best; /* of those that are chosen */
};

struct clause {
	enum rule_kind kind;
	uint32_t stamp;
	struct candidate *owner;
	const char *text;
	const struct rule *rule; /* NULL for a goal, and for a need that no rule stands behind */
	struct providers *providers; /* NULL if it is excused: it then keeps what it had */
	/* What the solver needs one of: `providers` for a requirement, but with a proxy in place of
	 * each option that has led to a cycle. NULL for other rules. */
	struct providers *required;
	struct id_copies *former; /* what met it before, or NULL */
	struct candidate *met;
};

struct candidate {
	const struct pack *pack; /* NULL for a missing member, a proxy and the root */
	struct id_copies *copies;
	uint32_t number;
	uint32_t position; /* in copies->candidates */
	bool reached;
	bool expanded; /* it has clauses for all its rules; else at most for its conflicts */
	bool kept;     /* it is among the formula's `keeps` */
	LIST(struct clause) clauses;
	struct option *options, *last_option;
	struct candidate *proxy_for; /* it stands for "this one clause is met by that candidate" */
	LIST(struct cycle *) cycles;

	/* The solver's. */
	enum truth truth;
	uint32_t level; /* how many decisions had been made when it got its value */
	uint32_t stamp;
	struct fact reason;
	const fact_list *refutation; /* in place of a reason, if it was tried */

	/* The walk's. */
	uint32_t visit;          /* from 1, in the walk's order; 0 if it has not come here */
	uint32_t depth;          /* from 1, while the walk is below it; else 0 */
	uint32_t required_from;  /* the depth from which only requirements have led here */
	struct clause *via;      /* what led here, or NULL */
	const struct goal *goal; /* under which the walk came here, or NULL */
	const struct choices *choices;
	enum recommends_policy policy;
};

/* Choices that cannot all be made, because no order would keep their rules. */
struct cycle {
	candidate_list choices;
	size_t unmade; /* how many of them are not IN */
	LIST(struct cycle_step) steps;
	struct candidate *last_choice; /* the pack that is passed over, or NULL */
	const struct candidate *entry; /* where the request came to it, or NULL */
	const struct goal *goal;
	size_t number;
};

/* A candidate to keep if that leaves the rest solvable. */
struct keep {
	struct candidate *candidate;
	const struct candidate *user; /* only if this is IN; may be NULL */
	bool follows_parent;          /* not if the pack around it is switched */
};

struct formula {
	/* Set by formula_start(). */
	struct report *report;
	struct arena *arena;
	const struct catalog *catalog;
	struct state_index base;
	size_t placed;
	struct candidate *root; /* the request */

	/* For the command to fill in; the treatments before it asks for any candidate. */
	struct treatment *treatments; /* one for each member of the base */
	goal_list goals;              /* in the order of choice */
	LIST(struct keep) keeps; /* the most important first; they go before the goals' choices */
	bool expands_fixed;      /* choices reach into what fixed packs depend on */
	bool prefers_earliest;   /* of two chosen providers; else the latest meets a rule */
	const char *file;        /* of a list, for messages */

	struct map with; /* the names of the extras to load; the value is 1 once one has matched */
	candidate_list candidates, reached;
	size_t expanded; /* so many of the reached ones are */
	LIST(struct id_copies *) ids;
	LIST(struct providers *) specs;
	struct map id_index, spec_indexes[4], path_index;
	LIST(struct option) found; /* working memory */
	bool weighs_parents;
	uint32_t stamp;
	uint64_t steps, unpolled;
	bool cancelled; /* the report has failed */
};

/* What a request may spend on search, in steps that are the same on every machine. */
enum { STEP_BUDGET = 250000000 };

/* `base` has the loaded packs. The first `placed` of them have their places in the result, and any
 * other is placed like a new pack. The formula has a child of the report's arena. */
void formula_start(struct formula *formula, const struct catalog *catalog, const struct state *base,
                   size_t placed, struct report *report);
/* Takes the goals, and gives each its `choices`. An alias or a choice of alternatives that
 * a member of the base is wanted by, and still satisfies, gets that member as its `former`. */
void formula_set_goals(struct formula *formula, const goal_list *goals);
/* Treats a member of the base as staying as it is, with whatever edits have broken. */
struct treatment *formula_excuse(struct formula *formula, uint32_t place);
struct id_copies *formula_copies(struct formula *formula, const struct name *id);
struct candidate *formula_candidate(struct formula *formula, const struct pack *pack);
struct providers *formula_providers(struct formula *formula, const struct spec *spec);
/* The candidate of the pack around this one, if the finished formula has it. */
struct candidate *formula_parent(struct formula *formula, const struct candidate *candidate);
/* Also adds the want's extras to those that are loaded. */
const struct choices *formula_choices(struct formula *formula, const struct want *want);
void formula_keep(struct formula *formula, struct keep keep);
/* The same for a copy, whatever else is chosen. */
void formula_keep_pack(struct formula *formula, const struct pack *pack);
/* Has the candidate's rules take part, though no goal may lead to it. */
void formula_reach(struct formula *formula, struct candidate *candidate);
/* Adds the clauses of all that has been reached, and of all that they lead to. */
void formula_expand(struct formula *formula);
/* Builds all that the goals lead to. */
void formula_finish(struct formula *formula);
/* Gives a requirement a proxy for the option that meets it now. */
struct candidate *formula_proxy(struct formula *formula, struct clause *clause);
/* Counts steps of search, and asks now and then whether anybody still waits. False means stop. */
bool formula_spend(struct formula *formula, uint64_t steps);

static inline bool is_current(const struct candidate *candidate)
{
	return candidate->copies->current == candidate;
}

static inline bool is_fixed(const struct candidate *candidate)
{
	return is_current(candidate) && candidate->copies->treatment.fixed;
}

/* A bit for each state that had the candidate. Two that share one may conflict, as they did there.
 */
static inline unsigned excuses(const struct candidate *candidate)
{
	const struct treatment *treatment = &candidate->copies->treatment;
	return is_current(candidate)
	               ? (treatment->excused_in ? 1U : 0U) | (treatment->frozen ? 2U : 0U)
	               : 0;
}

/* How the candidate is among `providers`, or NULL. */
static inline const struct option *option_of(const struct candidate *candidate,
                                             const struct providers *providers)
{
	const struct option *option = candidate->options;
	while (option && option->providers != providers)
		option = option->next;
	return option;
}

static inline struct providers *clause_options(const struct clause *clause)
{
	return clause->required ? clause->required : clause->providers;
}

static inline const struct goal *clause_goal(const struct formula *formula,
                                             const struct clause *clause)
{
	return clause->owner == formula->root
	               ? &formula->goals.at[clause - formula->root->clauses.at]
	               : NULL;
}

#endif
