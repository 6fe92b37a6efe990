/* Which option meets one clause. */
#include "daemon/order/resolve/choose.h"

/* What speaks against an option, the gravest highest. */
enum drawback {
	NOT_CURRENT = 1 << 0,
	NOT_FORMER = 1 << 1,
	NOT_LISTED = 1 << 2,
	NOT_CHOSEN = 1 << 3,
	NOT_PICKED = 1 << 4,
	MAKES_CYCLE = 1 << 5,
	NO_MERIT = MAKES_CYCLE - 1
};

struct ranked {
	const struct option *option;
	unsigned drawbacks;
	uint32_t run; /* the same for the copies of one id */
	bool outside_parent;
};

/* Of two chosen options. The latest is the one that provides an alias; the earliest forces nothing
 * to a later place. */
static bool serves_better(const struct formula *formula, const struct option *option,
                          const struct option *best)
{
	const struct id_copies *own = option->candidate->copies, *other = best->candidate->copies;
	if (formula->prefers_earliest)
		return own->line != other->line ? own->line < other->line
		                                : own->place < other->place;
	if (!own->held_at != !other->held_at)
		return other->held_at;
	if (option->term != best->term)
		return option->term < best->term;
	return own->held_at ? own->held_at > other->held_at : own->place >= other->place;
}

void prefer_chosen(struct walk *walk, struct candidate *candidate)
{
	if (candidate->copies->chosen)
		return;
	WALK_SET(walk, candidate->copies->chosen, candidate);
	for (const struct option *option = candidate->options; option; option = option->next)
		if (!option->providers->best ||
		    serves_better(walk->formula, option, option->providers->best))
			WALK_SET(walk, option->providers->best, option);
}

bool is_stranded(struct formula *formula, const struct candidate *candidate)
{
	const struct candidate *parent = formula_parent(formula, candidate);
	return parent && is_current(parent) && parent->truth == OUT;
}

static bool has_name(const struct map *names, const struct name *name)
{
	return map_get(names, name->key, name->hash) != MAP_NONE;
}

static const struct name *term_among(const struct map *names, const struct term *term)
{
	if (has_name(names, &term->word))
		return &term->word;
	return term->stem.text && has_name(names, &term->stem) ? &term->stem : NULL;
}

static bool is_left_out(const struct clause *clause, const struct option *option)
{
	const struct map *without = &clause->owner->choices->without;
	return clause->kind != RULE_REQUIRES && without->count &&
	       (has_name(without, option->candidate->copies->id) ||
	        term_among(without, &clause->providers->spec->terms[option->term]));
}

static bool note_picked(struct formula *formula, const struct name *name)
{
	if (!name || !has_name(&formula->with, name))
		return false;
	*map_at(formula->arena, &formula->with, name->key) = 1;
	return true;
}

/* Whether a --with names the rule or one of its options. */
static bool is_picked(struct formula *formula, const struct clause *clause)
{
	if (!formula->with.count || !clause->rule)
		return false;
	bool picked = false;
	for (size_t i = 0; i < clause->rule->spec.count; i++)
		picked |= note_picked(formula,
		                      term_among(&formula->with, &clause->rule->spec.terms[i]));
	struct providers *providers = clause->providers;
	if (providers && !providers->with_checked) {
		LIST_EACH (option, &providers->options)
			providers->is_picked |= note_picked(formula, option->candidate->copies->id);
		providers->with_checked = true;
	}
	return picked || (providers && providers->is_picked);
}

/* Whether --without leaves none of the rule's alternatives. To decline the provider that an alias
 * would get is to decline the alias, not to ask for the next. */
static bool is_declined(const struct formula *formula, const struct clause *clause, bool picked)
{
	const struct map *without = &clause->owner->choices->without;
	if (!clause->providers && clause->former && has_name(without, clause->former->id))
		return true;
	if (!without->count || !clause->rule)
		return false;
	for (size_t i = 0; i < clause->rule->spec.count; i++) {
		const struct term *term = &clause->rule->spec.terms[i];
		const struct pack_run packs = term_match(formula->catalog, term).packs;
		if (!term_among(without, term) &&
		    (picked || !packs.count || !has_name(without, &packs.at[0]->id)))
			return false;
	}
	return true;
}

static bool keeps_all(const struct candidate *owner)
{
	return owner->policy != RECOMMENDS_AFRESH && owner->policy != RECOMMENDS_TRIM;
}

/* Whether a recommendation or an extra is to be loaded, if it can be. */
static bool is_taken(const struct formula *formula, const struct clause *clause, bool picked)
{
	const struct candidate *owner = clause->owner;
	if (clause->former && keeps_all(owner))
		return true;
	if (is_declined(formula, clause, picked))
		return false;
	/* An extra also comes along when its pack is switched to another version. */
	if (picked || clause->kind == RULE_EXTRAS)
		return picked || (clause->former && (owner->policy == RECOMMENDS_TRIM ||
		                                     owner->copies->place != MAP_NONE));
	return !owner->choices->no_recommends &&
	       (clause->former || owner->policy == RECOMMENDS_AFRESH ||
	        owner->policy == RECOMMENDS_RETRY);
}

static bool makes_cycle(const struct clause *clause, const struct candidate *candidate)
{
	return clause->kind == RULE_REQUIRES && candidate->depth &&
	       candidate->depth >= clause->owner->required_from;
}

static bool take(struct walk *walk, const struct clause *clause, struct candidate *candidate)
{
	if (clause->required && clause->required != clause->providers)
		LIST_EACH (option, &clause->required->options)
			if (option->candidate->proxy_for == candidate)
				return solver_try(walk->solver, option->candidate);
	return solver_try(walk->solver, candidate);
}

/* Whether what met the clause before goes ahead of other chosen packs, leaving things as they are.
 */
static bool keeps_former(const struct formula *formula, const struct clause *clause)
{
	const struct id_copies *former = clause->former;
	const struct candidate *owner = clause->owner;
	if (!former || !former->current || !option_of(former->current, clause->providers) ||
	    (!excuses(owner) && makes_cycle(clause, former->current)))
		return false;
	const bool is_there = former->chosen || former->treatment.sticky;
	if (owner == formula->root)
		return is_there || !clause->providers->best;
	if (clause->kind == RULE_REQUIRES)
		return is_there && former->line <= owner->copies->line;
	return (is_there || former->line) &&
	       (keeps_all(owner) || !has_name(&owner->choices->without, former->id));
}

static struct ranked rank(struct formula *formula, const struct clause *clause,
                          const struct option *option, uint32_t run)
{
	const struct candidate *candidate = option->candidate;
	const struct id_copies *copies = candidate->copies;
	const struct candidate *parent =
		copies->packs.count > 1 ? formula_parent(formula, candidate) : NULL;
	unsigned drawbacks = NO_MERIT;
	const bool was_disabled = copies->member && copies->member->disabled &&
	                          strcmp(copies->member->source, candidate->pack->site.path) == 0;
	if ((is_current(candidate) || was_disabled) && !is_stranded(formula, candidate))
		drawbacks -= NOT_CURRENT;
	if (copies == clause->former)
		drawbacks -= NOT_FORMER;
	if (copies->line)
		drawbacks -= NOT_LISTED;
	if (copies->chosen == candidate)
		drawbacks -= NOT_CHOSEN;
	if (clause->kind != RULE_REQUIRES && has_name(&formula->with, copies->id))
		drawbacks -= NOT_PICKED;
	if (makes_cycle(clause, candidate))
		drawbacks += MAKES_CYCLE;
	return (struct ranked){ option, drawbacks, run,
		                !parent || parent->copies->chosen != parent };
}

static int compare_ranked(const void *a, const void *b)
{
	const struct ranked *left = a, *right = b;
	if (left->drawbacks != right->drawbacks)
		return left->drawbacks < right->drawbacks ? -1 : 1;
	if (left->run != right->run)
		return left->run < right->run ? -1 : 1;
	if (left->outside_parent != right->outside_parent)
		return left->outside_parent ? 1 : -1;
	return (left->option > right->option) - (left->option < right->option);
}

static struct candidate *take_best(struct walk *walk, struct clause *clause)
{
	const struct providers *providers = clause->providers;
	uint32_t run = 0;
	walk->ranked.count = 0;
	LIST_EACH (option, &providers->options) {
		run += option == providers->options.at ||
		       option->candidate->copies != option[-1].candidate->copies;
		if (option->candidate->truth != OUT && !is_left_out(clause, option))
			LIST_ADD(walk->solver->arena, &walk->ranked,
			         rank(walk->formula, clause, option, run));
	}
	LIST_SORT(&walk->ranked, compare_ranked);
	LIST_EACH (ranked, &walk->ranked) {
		if (!take(walk, clause, ranked->option->candidate))
			continue;
		if (ranked->option->by_alias && ranked->drawbacks == NO_MERIT && run > 1)
			LIST_ADD(walk->solver->arena, &walk->plan->guessed, clause);
		return ranked->option->candidate;
	}
	return NULL;
}

/* For an excused clause: whichever copy of that id is loaded. */
static struct candidate *take_former(struct walk *walk, const struct clause *clause)
{
	const struct id_copies *former = clause->former;
	if (former->current)
		solver_try(walk->solver, former->current);
	for (size_t i = 0; i <= former->packs.count; i++) {
		struct candidate *copy = former->candidates[i];
		if (!copy || copy->truth != IN)
			continue;
		/* Another copy in place of a missing or disabled one may not be what was
		 * recommended. */
		const bool is_unfit =
			clause->kind != RULE_REQUIRES && clause->rule && copy->pack &&
			!former->member->pack &&
			!spec_allows(walk->formula->catalog, &clause->rule->spec, copy->pack);
		return is_unfit ? NULL : copy;
	}
	return NULL;
}

/* A recommended pack that stays disabled is not replaced by another. */
static bool stays_disabled(const struct clause *clause)
{
	const struct id_copies *former = clause->former;
	return former && former->member->disabled && former->current &&
	       former->current->truth == IN &&
	       (keeps_all(clause->owner) ||
	        !has_name(&clause->owner->choices->without, former->id));
}

struct candidate *prefer_option(struct walk *walk, struct clause *clause)
{
	const struct providers *providers = clause->providers;
	const bool is_soft = clause->kind != RULE_REQUIRES;
	/* A recommendation that its own pack satisfies is no need. */
	if (is_soft && providers && option_of(clause->owner, providers))
		return NULL;
	const bool picked = is_soft && is_picked(walk->formula, clause);
	if (is_soft && !is_taken(walk->formula, clause, picked))
		return NULL;
	if (!providers)
		return clause->former ? take_former(walk, clause) : NULL;
	if (is_soft && stays_disabled(clause))
		return clause->former->current;
	if (!picked && keeps_former(walk->formula, clause) &&
	    take(walk, clause, clause->former->current))
		return clause->former->current;
	const struct option *best = providers->best;
	if (!picked && best && !is_left_out(clause, best) &&
	    !makes_cycle(clause, best->candidate) && take(walk, clause, best->candidate))
		return best->candidate;
	struct candidate *met = providers->open ? take_best(walk, clause) : NULL;
	if (is_soft && !providers->open)
		LIST_ADD(walk->solver->arena, &walk->plan->skipped, clause);
	return met;
}
