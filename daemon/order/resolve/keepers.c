/* Each dependency needs a clause of its own to keep it, with no ring of packs that only keep each
 * other. That is as hard as finding a Hamiltonian path, so the search is a bounded one: a pack
 * without a keeper takes a free clause if it can, and else ousts another pack, which goes next. */
#include "daemon/order/resolve/keepers.h"

#include "daemon/order/resolve/prefer.h"

enum { STEPS_AT_LEAST = 1 << 16, STEPS_A_CLAUSE = 64 };

struct tie {
	struct clause *keeper; /* NULL if the pack is wanted, or has none yet */
	uint32_t kept;         /* how many packs its own clauses keep */
};

/* The clauses of locked packs that share a group. */
struct users {
	clause_list clauses;
	size_t next; /* where the last free one was found */
};

struct change {
	struct node *node;
	struct clause *keeper;
};

struct search {
	struct puzzle *puzzle;
	struct tie *ties;       /* by node */
	struct users *users;    /* by group */
	struct node **holders;  /* by clause: the pack that it keeps */
	uint32_t *first_clause; /* by node: where its clauses start in `holders` */
	node_list pending;
	LIST(struct change) changes; /* to take back, if the attempt fails */
	size_t steps, most_steps;
	uint64_t seed;
};

static bool is_locked(const struct node *node)
{
	return node->visit && node->family->line;
}

static bool is_loose(const struct search *search, const struct node *node)
{
	return is_locked(node) && node->family->line->dependency &&
	       !search->ties[node->number].keeper;
}

static struct node **holder_of(const struct search *search, const struct clause *clause)
{
	const struct node *owner = clause->owner;
	return &search->holders[search->first_clause[owner->number] + (clause - owner->clauses.at)];
}

static void set_keeper(struct search *search, struct node *node, struct clause *keeper)
{
	struct tie *tie = &search->ties[node->number];
	if (tie->keeper) {
		*holder_of(search, tie->keeper) = NULL;
		search->ties[tie->keeper->owner->number].kept--;
	}
	tie->keeper = keeper;
	if (keeper) {
		*holder_of(search, keeper) = node;
		search->ties[keeper->owner->number].kept++;
	}
}

static void change_keeper(struct search *search, struct node *node, struct clause *keeper)
{
	struct arena *arena = search->puzzle->arena;
	LIST_ADD(arena, &search->changes,
	         (struct change){ node, search->ties[node->number].keeper });
	set_keeper(search, node, keeper);
	if (!keeper)
		LIST_ADD(arena, &search->pending, node);
}

/* The same on every machine, as the outcome has to be. */
static size_t roll(struct search *search, size_t limit)
{
	search->seed = search->seed * 6364136223846793005U + 1442695040888963407U;
	return (size_t)(search->seed >> 32) % limit;
}

static struct node *above(const struct search *search, const struct node *node)
{
	const struct clause *keeper = search->ties[node->number].keeper;
	return keeper ? keeper->owner : NULL;
}

/* How many packs the ring would have besides `node`, if the clause kept it; 0 for no ring. */
static size_t ring_size(struct search *search, const struct clause *clause, const struct node *node)
{
	if (!search->ties[node->number].kept)
		return 0;
	size_t size = 0;
	const struct node *at = clause->owner;
	for (; at && at != node; at = above(search, at))
		size++;
	search->steps += size;
	return at ? size : 0;
}

static bool can_keep(const struct clause *clause, const struct node *node)
{
	return clause->kind != RULE_REQUIRES ||
	       node->family->line->line < clause->owner->family->line->line;
}

/* A free clause that makes no ring; else any that can keep the node; else NULL. */
static struct clause *pick_keeper(struct search *search, const struct node *node)
{
	struct clause *any = NULL;
	size_t seen = 0;
	LIST_EACH (membership, &node->memberships) {
		struct users *users = &search->users[membership->group->number];
		for (size_t i = 0; i < users->clauses.count; i++, search->steps++) {
			const size_t at = (users->next + i) % users->clauses.count;
			struct clause *clause = users->clauses.at[at];
			if (!can_keep(clause, node))
				continue;
			if (!*holder_of(search, clause) && !ring_size(search, clause, node)) {
				users->next = at;
				return clause;
			}
			if (roll(search, ++seen) == 0)
				any = clause;
		}
	}
	return any;
}

static void take(struct search *search, struct node *node, struct clause *clause)
{
	struct node *holder = *holder_of(search, clause);
	const size_t ring = ring_size(search, clause, node);
	if (holder)
		change_keeper(search, holder, NULL);
	if (ring) {
		struct node *cut = clause->owner;
		for (size_t steps = roll(search, ring); steps > 0; steps--)
			cut = above(search, cut);
		change_keeper(search, cut, NULL);
	}
	change_keeper(search, node, clause);
}

/* Finds the node a keeper and leaves every other pack with one that had one, or changes nothing. It
 * may use half of the steps that are left, so that a hopeless pack leaves some to the others. */
static void tie_up(struct search *search, struct node *node)
{
	search->most_steps += STEPS_A_CLAUSE;
	const size_t limit = search->steps / 2 + search->most_steps / 2;
	search->changes.count = search->pending.count = 0;
	LIST_ADD(search->puzzle->arena, &search->pending, node);
	while (search->pending.count && search->steps <= limit) {
		node = search->pending.at[search->pending.count - 1];
		struct clause *clause = pick_keeper(search, node);
		if (!clause)
			break;
		search->pending.count--;
		search->steps++;
		take(search, node, clause);
	}
	while (search->pending.count && search->changes.count) {
		const struct change *change = &search->changes.at[--search->changes.count];
		set_keeper(search, change->node, change->keeper);
	}
}

/* Starts from the clauses as they are met. Returns whether any pack is left without a keeper. */
static bool tie_reached(struct search *search)
{
	struct arena *arena = search->puzzle->arena;
	node_list *pending = &search->pending;
	size_t loose = 0;
	LIST_EACH (node, &search->puzzle->nodes) {
		if (is_loose(search, *node))
			loose++;
		else if (is_locked(*node))
			LIST_ADD(arena, pending, *node);
	}
	while (pending->count) {
		const struct node *owner = pending->at[--pending->count];
		LIST_EACH (clause, &owner->clauses) {
			if (!clause->met || !is_loose(search, clause->met))
				continue;
			set_keeper(search, clause->met, clause);
			LIST_ADD(arena, pending, clause->met);
			loose--;
		}
	}
	return loose > 0;
}

static void index_users(struct search *search)
{
	const struct puzzle *puzzle = search->puzzle;
	search->users = NEW_ARRAY(puzzle->arena, struct users, puzzle->groups.count);
	LIST_EACH (goal, &puzzle->root->clauses) {
		LIST_EACH (clause, &goal->met->clauses) {
			const bool is_need = clause->kind == RULE_REQUIRES
			                             ? clause->met && is_locked(clause->met)
			                             : clause->kind != RULE_CONFLICTS &&
			                                       !prefer_meets_itself(clause);
			if (is_need)
				LIST_ADD(puzzle->arena,
				         &search->users[clause->group->number].clauses, clause);
		}
	}
}

void keepers_find(struct puzzle *puzzle)
{
	struct search search = {
		.puzzle = puzzle,
		.ties = NEW_ARRAY(puzzle->arena, struct tie, puzzle->nodes.count),
		.first_clause = NEW_ARRAY(puzzle->arena, uint32_t, puzzle->nodes.count),
	};
	size_t clauses = 0;
	LIST_EACH (node, &puzzle->nodes) {
		search.first_clause[(*node)->number] = (uint32_t)clauses;
		clauses += (*node)->clauses.count;
	}
	search.holders = NEW_ARRAY(puzzle->arena, struct node *, clauses);
	search.most_steps = STEPS_AT_LEAST + STEPS_A_CLAUSE * clauses;
	if (!tie_reached(&search))
		return;
	index_users(&search);
	LIST_EACH (goal, &puzzle->root->clauses)
		if (is_loose(&search, goal->met))
			tie_up(&search, goal->met);
	LIST_EACH (node, &puzzle->nodes)
		if (search.ties[(*node)->number].keeper)
			search.ties[(*node)->number].keeper->met = *node;
}
