#include "daemon/order/resolve/prefer.h"

/* What speaks against an option, the gravest highest. */
enum drawback {
	NOT_LOADED_BEFORE = 1 << 0,
	NOT_FORMER = 1 << 1,
	NOT_LISTED = 1 << 2,
	NOT_CHOSEN = 1 << 3,
	NOT_PICKED = 1 << 4,
	MAKES_CYCLE = 1 << 5,
	PLAIN = MAKES_CYCLE - 1
};

struct candidate {
	const struct option *option;
	unsigned drawbacks;
	uint32_t run; /* the same for the copies of one id */
	bool outside_parent;
};

static unsigned line_of(const struct node *node)
{
	return node->family->line ? node->family->line->line : 0;
}

static bool is_only_held(const struct node *node)
{
	return node->wished && node->family->place == MAP_NONE;
}

/* Of two loaded options. The latest is the one that provides an alias; but a list's line and a held
 * pack go by the earliest, so as to force nothing to a later place. A lock's packs are
 * in order already, and a dependency is most often just before its user. */
static bool serves_better(const struct puzzle *puzzle, const struct option *option,
                          const struct option *best)
{
	const uint32_t place = option->node->family->place, best_place = best->node->family->place;
	if (puzzle->purpose == PURPOSE_LOCK)
		return line_of(option->node) > line_of(best->node);
	if (puzzle_is_list(puzzle))
		return line_of(option->node) < line_of(best->node);
	if (puzzle->purpose == PURPOSE_HOLD)
		return place < best_place;
	if (is_only_held(option->node) != is_only_held(best->node))
		return is_only_held(best->node);
	return option->term != best->term ? option->term < best->term : place >= best_place;
}

void prefer_loaded(struct puzzle *puzzle, struct node *node)
{
	if (node->family->chosen)
		return;
	node->family->chosen = node;
	LIST_EACH (membership, &node->memberships) {
		const struct option option = { .node = node, .term = membership->term };
		struct option *best = &membership->group->best;
		if (!best->node || serves_better(puzzle, &option, best))
			*best = option;
	}
}

bool prefer_is_stranded(struct puzzle *puzzle, const struct node *node)
{
	const struct node *parent = puzzle_parent(puzzle, node);
	return parent && node_is_seated(parent) && parent->truth == OUT;
}

static bool has_name(const struct map *set, const struct name *name)
{
	return map_get(set, name->key, name->hash) != MAP_NONE;
}

static const struct name *term_name(const struct map *set, const struct term *term)
{
	if (has_name(set, &term->word))
		return &term->word;
	return term->stem.text && has_name(set, &term->stem) ? &term->stem : NULL;
}

static bool names_option(const struct map *set, const struct group *group,
                         const struct option *option)
{
	return set->count && (has_name(set, option->node->family->id) ||
	                      term_name(set, &group->spec->terms[option->term]));
}

static bool note_picked(struct puzzle *puzzle, const struct name *name)
{
	if (!name || !has_name(&puzzle->with, name))
		return false;
	*map_slot(puzzle->arena, &puzzle->with, name->key, name->hash) = 1;
	return true;
}

/* Whether a --with names the rule or one of its options. */
static bool is_picked(struct puzzle *puzzle, const struct clause *clause)
{
	if (!puzzle->with.count || !clause->rule)
		return false;
	bool picked = false;
	const struct spec *spec = &clause->rule->spec;
	for (size_t i = 0; i < spec->count; i++)
		picked |= note_picked(puzzle, term_name(&puzzle->with, &spec->terms[i]));
	struct group *group = clause->group;
	if (!group)
		return picked;
	if (!group->with_checked)
		LIST_EACH (option, &group->options)
			group->is_picked |= note_picked(puzzle, option->node->family->id);
	group->with_checked = true;
	return picked || group->is_picked;
}

/* Whether --without leaves none of the rule's alternatives. To decline the provider that an alias
 * would get is to decline the alias, not to ask for the next. */
static bool is_declined(struct puzzle *puzzle, const struct map *without,
                        const struct clause *clause, bool picked)
{
	if (!without->count)
		return false;

	if (!clause->rule)
		return false;
	const struct spec *spec = &clause->rule->spec;
	for (size_t i = 0; i < spec->count; i++) {
		const struct reading reading = term_read(puzzle->catalog, &spec->terms[i]);
		const struct name *first = reading.packs.count ? &reading.packs.at[0]->id : NULL;
		if (!term_name(without, &spec->terms[i]) &&
		    (picked || !first || !has_name(without, first)))
			return false;
	}
	return true;
}

static struct node *loaded_copy(const struct family *family)
{
	struct node *node = family->first;
	while (node && node->truth != IN)
		node = node->sibling;
	return node;
}

/* A lock loads nothing by recommendation; such rules only tell why its own packs are there. */
static struct node *locked_option(const struct puzzle *puzzle, const struct clause *clause)
{
	struct group *group = clause->group;
	const struct goal *former = clause->former ? clause->former->line : NULL;
	if (former && spec_allows(puzzle->catalog, group->spec, former->pinned))
		return loaded_copy(clause->former);
	if (node_is_seated(clause->owner) || clause->kind != RULE_RECOMMENDS)
		return NULL;
	for (; group->unlocked < group->options.count; group->unlocked++) {
		struct node *node = group->options.at[group->unlocked].node;
		if (node->truth == IN && node->family->line)
			return node;
	}
	return NULL;
}

static bool is_taken(struct puzzle *puzzle, const struct frame *frame, const struct clause *clause)
{
	const bool picked = is_picked(puzzle, clause);
	const bool had = clause->former && frame->manner != MANNER_FRESH;
	if (had && frame->manner == MANNER_KEEP)
		return true;
	const struct map *without = &frame->choices->without;
	if (is_declined(puzzle, without, clause, picked) ||
	    (clause->excused && had && has_name(without, clause->former->id)))
		return false;
	if (clause->kind == RULE_EXTRAS && puzzle->purpose == PURPOSE_HOLD)
		return picked;
	/* An extra also comes along when --replace switches its pack to another version. */
	if (picked || clause->kind == RULE_EXTRAS)
		return picked || had || (clause->former && puzzle->purpose == PURPOSE_REPLACE);
	const bool retries = clause->owner->named && puzzle->retries;
	return !frame->choices->no_recommends && (had || frame->manner == MANNER_FRESH || retries);
}

static bool makes_cycle(const struct frame *frame, const struct clause *clause,
                        const struct node *node)
{
	return clause->kind == RULE_REQUIRES && node->depth && node->depth >= frame->chain;
}

/* Whether what met the clause before goes ahead of other loaded packs, leaving things as they are.
 */
static bool keeps_former(struct puzzle *puzzle, const struct clause *clause, struct node *former)
{
	if (former->truth == OUT || !former->pack ||
	    !spec_allows(puzzle->catalog, clause->group->spec, former->pack))
		return false;
	if (!puzzle_is_list(puzzle) || puzzle->clings)
		return former->family->chosen || puzzle->purpose == PURPOSE_HOLD;
	if (clause->owner == puzzle->root)
		return former->family->chosen || !clause->group->best.node;
	if (clause->kind != RULE_REQUIRES)
		return former->family->chosen || former->family->line;
	return former->family->chosen && line_of(former) <= line_of(clause->owner);
}

static struct candidate weigh(struct puzzle *puzzle, const struct frame *frame,
                              const struct clause *clause, const struct option *option)
{
	const struct node *node = option->node;
	const struct family *family = node->family;
	const struct node *parent = family->first->sibling ? puzzle_parent(puzzle, node) : NULL;
	unsigned drawbacks = PLAIN;
	if (node_is_seated(node) && !prefer_is_stranded(puzzle, node))
		drawbacks -= NOT_LOADED_BEFORE;
	if (family == clause->former)
		drawbacks -= NOT_FORMER;
	if (family->line)
		drawbacks -= NOT_LISTED;
	if (family->chosen == node)
		drawbacks -= NOT_CHOSEN;
	if (clause->kind != RULE_REQUIRES && has_name(&puzzle->with, family->id))
		drawbacks -= NOT_PICKED;
	if (makes_cycle(frame, clause, node))
		drawbacks += MAKES_CYCLE;
	return (struct candidate){ option, drawbacks, 0,
		                   !parent || parent->family->chosen != parent };
}

static int compare_candidates(const void *a, const void *b)
{
	const struct candidate *left = a, *right = b;
	if (left->drawbacks != right->drawbacks)
		return left->drawbacks < right->drawbacks ? -1 : 1;
	if (left->run != right->run)
		return left->run < right->run ? -1 : 1;
	if (left->outside_parent != right->outside_parent)
		return left->outside_parent ? 1 : -1;
	return (left->option > right->option) - (left->option < right->option);
}

static struct node *take_best(struct logic *logic, const struct frame *frame, struct clause *clause,
                              const struct map *without)
{
	struct puzzle *puzzle = logic->puzzle;
	const struct group *group = clause->group;
	LIST(struct candidate) candidates = { 0 };
	uint32_t run = 0;
	LIST_EACH (option, &group->options) {
		run += option == group->options.at ||
		       option->node->family != option[-1].node->family;
		if (option->node->truth == OUT || names_option(without, group, option))
			continue;
		LIST_ADD(puzzle->arena, &candidates, weigh(puzzle, frame, clause, option));
		candidates.at[candidates.count - 1].run = run;
	}
	LIST_SORT(&candidates, compare_candidates);
	LIST_EACH (candidate, &candidates) {
		if (!logic_assume(logic, candidate->option->node))
			continue;
		if (candidate->option->by_alias && candidate->drawbacks == PLAIN && run > 1)
			LIST_ADD(puzzle->arena, &puzzle->guessed, clause);
		return candidate->option->node;
	}
	return NULL;
}

bool prefer_meets_itself(const struct clause *clause)
{
	LIST_EACH (membership, &clause->owner->memberships)
		if (membership->group == clause->group)
			return true;
	return false;
}

static struct node *take_former(struct logic *logic, const struct family *former)
{
	if (former->seated)
		logic_assume(logic, former->seated);
	return loaded_copy(former);
}

/* A loaded pack that will do without weighing every option, or NULL. */
static struct node *loaded_option(const struct frame *frame, const struct clause *clause,
                                  const struct map *without)
{
	const struct option *best = &clause->group->best;
	return best->node && !names_option(without, clause->group, best) &&
	                       !makes_cycle(frame, clause, best->node)
	               ? best->node
	               : NULL;
}

struct node *prefer_option(struct logic *logic, const struct frame *frame, struct clause *clause)
{
	static const struct map no_names;
	struct puzzle *puzzle = logic->puzzle;
	const bool is_soft = clause->kind != RULE_REQUIRES;
	if (is_soft && prefer_meets_itself(clause))
		return NULL;
	if (is_soft && puzzle->purpose == PURPOSE_LOCK)
		return locked_option(puzzle, clause);
	if (is_soft && !is_taken(puzzle, frame, clause))
		return NULL;
	if (clause->excused)
		return clause->former ? take_former(logic, clause->former) : NULL;
	struct node *former = clause->former ? clause->former->seated : NULL;
	const bool picked = is_soft && is_picked(puzzle, clause);
	const struct map *without = is_soft ? &frame->choices->without : &no_names;
	if (former && frame->manner != MANNER_KEEP && has_name(without, former->family->id))
		former = NULL;
	if (former && !picked && keeps_former(puzzle, clause, former) &&
	    (node_company(clause->owner) || !makes_cycle(frame, clause, former)) &&
	    logic_assume(logic, former))
		return former;
	struct node *node = picked ? NULL : loaded_option(frame, clause, without);
	if (!node && clause->group->open)
		node = take_best(logic, frame, clause, without);
	if (!node && is_soft && !clause->group->open)
		LIST_ADD(puzzle->arena, &puzzle->skipped, clause);
	return node;
}
