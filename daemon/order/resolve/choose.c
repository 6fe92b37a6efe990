#include "daemon/order/resolve/choose.h"

#include "daemon/order/resolve/prefer.h"

struct walk {
	struct logic *logic;
	struct puzzle *puzzle;
	node_list *visited;
	LIST(struct frame) stack;
	const struct goal *goal;
};

static enum manner manner_of(const struct puzzle *puzzle, const struct node *node,
                             const struct frame *above)
{
	const struct family *family = node->family;
	if (!node_is_seated(node))
		return MANNER_FRESH;
	if (family->home == &puzzle->homes[HOME_PREVIOUS])
		return node->pack ? MANNER_TRIM : MANNER_KEEP;
	if (family->choices)
		return family->choices->manner;
	if (puzzle_is_list(puzzle))
		return above->manner;
	if (puzzle->purpose == PURPOSE_HOLD)
		return MANNER_KEEP;
	/* Choices never take from a pack that is wanted in its own right. */
	return above->manner == MANNER_TRIM && !family->member->wants.count ? MANNER_TRIM
	                                                                    : MANNER_KEEP;
}

static const struct choices *choices_of(const struct puzzle *puzzle, const struct node *node,
                                        const struct frame *above)
{
	const struct choices *own = node->family->choices;
	/* A list's line that would keep a pack as it is says nothing about another version. */
	const bool is_void = own && own->manner == MANNER_KEEP && puzzle_is_list(puzzle) &&
	                     !node_is_seated(node);
	return own && !is_void ? own : above->choices;
}

static void enter(struct walk *walk, struct node *node, const struct frame *above, bool is_soft)
{
	struct puzzle *puzzle = walk->puzzle;
	prefer_loaded(puzzle, node);
	if (node->visit)
		return;
	LIST_ADD(puzzle->arena, walk->visited, node);
	node->visit = (uint32_t)walk->visited->count;
	node->visitor = walk->goal;
	if (!node->expanded)
		return;
	node->depth = (uint32_t)walk->stack.count + 1;
	const struct frame frame = {
		.node = node,
		.choices = choices_of(puzzle, node, above),
		.manner = manner_of(puzzle, node, above),
		.chain = is_soft ? node->depth : above->chain,
	};
	LIST_ADD(puzzle->arena, &walk->stack, frame);
}

static void descend(struct walk *walk, struct node *node, const struct frame *start)
{
	enter(walk, node, start, true);
	while (walk->stack.count && !walk->logic->stuck) {
		struct frame *frame = &walk->stack.at[walk->stack.count - 1];
		if (frame->next == frame->node->clauses.count) {
			frame->node->depth = 0;
			walk->stack.count--;
			continue;
		}
		struct clause *clause = &frame->node->clauses.at[frame->next++];
		if (clause->kind != RULE_CONFLICTS)
			clause->met = prefer_option(walk->logic, frame, clause);
		if (!clause->met)
			continue;
		/* A recommended pack with a line of its own makes its choices when that comes. */
		const bool is_soft = clause->kind != RULE_REQUIRES;
		if (!is_soft || !clause->met->family->line)
			enter(walk, clause->met, frame, is_soft);
	}
}

static void forget_choices(struct walk *walk)
{
	struct puzzle *puzzle = walk->puzzle;
	walk->visited->count = walk->stack.count = 0;
	puzzle->skipped.count = puzzle->guessed.count = 0;
	LIST_EACH (group, &puzzle->groups) {
		(*group)->best.node = NULL;
		(*group)->unlocked = 0;
	}
	LIST_EACH (node, &puzzle->nodes) {
		(*node)->visit = (*node)->depth = 0;
		(*node)->family->chosen = NULL;
		LIST_EACH (clause, &(*node)->clauses)
			clause->met = NULL;
	}
}

static void grant_wishes(struct walk *walk)
{
	struct puzzle *puzzle = walk->puzzle;
	LIST_EACH (node, &puzzle->nodes)
		if ((*node)->fixed)
			prefer_loaded(puzzle, *node);
	LIST_EACH (wish, &puzzle->wishes)
		if (!(wish->follows_parent && prefer_is_stranded(puzzle, wish->node)) &&
		    logic_assume(walk->logic, wish->node))
			prefer_loaded(puzzle, wish->node);
}

/* Loaded packs that no goal led to may still have to choose again, when what they needed has gone.
 */
static void revisit_loaded(struct walk *walk)
{
	static const struct choices none = { .manner = MANNER_KEEP };
	const struct frame start = { .choices = &none, .manner = MANNER_KEEP };
	const struct puzzle *puzzle = walk->puzzle;
	walk->goal = NULL;
	LIST_EACH (each, &puzzle->families) {
		const struct family *family = *each;
		struct node *node = family->chosen;
		if (node && family->place != MAP_NONE && !walk->logic->stuck &&
		    (node->fixed ? node->expanded : family->member->wants.count > 0))
			descend(walk, node, &start);
	}
}

static void walk_all(struct walk *walk)
{
	struct puzzle *puzzle = walk->puzzle;
	forget_choices(walk);
	grant_wishes(walk);
	for (size_t i = 0; i < puzzle->goals.count && !walk->logic->stuck; i++) {
		struct clause *clause = &puzzle->root->clauses.at[i];
		walk->goal = &puzzle->goals.at[i];
		const struct frame start = { .node = puzzle->root, .choices = walk->goal->choices };
		clause->met = prefer_option(walk->logic, &start, clause);
		if (clause->met)
			descend(walk, clause->met, &start);
	}
	if (!puzzle_is_list(puzzle))
		revisit_loaded(walk);
}

/* A walk that comes to its end has found a solution, so every option that it took did leave the
 * rest solvable, and no solver had to say so. */
const fact_list *choose_all(struct logic *logic, node_list *visited)
{
	struct walk walk = { .logic = logic, .puzzle = logic->puzzle, .visited = visited };
	logic->verdicts.count = logic->solvable = 0;
	for (;;) {
		const fact_list *proof = logic_restart(logic);
		if (proof)
			return proof;
		walk_all(&walk);
		if (!logic->stuck)
			return NULL;
		proof = logic_recover(logic);
		if (proof)
			return proof;
	}
}
