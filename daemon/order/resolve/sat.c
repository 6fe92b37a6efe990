/* The formula in PicoSAT. Besides a variable for each candidate, an id with several has a ladder:
 * "it is this copy or a preferred one". That allows one copy at most, and makes a range of versions
 * two bounds. */
#include "daemon/order/resolve/solver.h"

#include <picosat/picosat.h>

enum { SIZE_CLASSES = 64, SMALLEST_BLOCK = 16 };

struct sat {
	struct formula *formula;
	struct arena *arena;
	PicoSAT *picosat;
	void *free_blocks[SIZE_CLASSES];
	uint64_t steps;
	int last_variable;
	int *at_least; /* by candidate: its rung of the ladder */
	int *above;    /* by candidate: the rung before that, or the constant false */
	bool *model;   /* by candidate: whether the latest solution has it */
	bool *refuted; /* by candidate: no solution has it */
	/* To find the rules that clash, each is a fact here, with a variable that turns it on. */
	fact_list *guarded;
	LIST(int) guards;
};

/* PicoSAT's memory is the arena's, so that a lack of it fails just the request. It frees and grows
 * blocks all the time, so they are used again, by powers of two. */
static unsigned size_class(size_t size)
{
	unsigned class = 0;
	while ((size_t)SMALLEST_BLOCK << class < size)
		class ++;
	return class;
}

static void *allocate(void *context, size_t size)
{
	struct sat *sat = context;
	const unsigned class = size_class(size);
	void *block = sat->free_blocks[class];
	if (!block)
		return arena_alloc(sat->arena, 1, (size_t)SMALLEST_BLOCK << class);
	memcpy(&sat->free_blocks[class], block, sizeof block);
	return block;
}

static void release(void *context, void *block, size_t size)
{
	void **first = &((struct sat *)context)->free_blocks[size_class(size)];
	if (block) {
		memcpy(block, first, sizeof block);
		*first = block;
	}
}

static void *resize(void *context, void *block, size_t old_size, size_t size)
{
	if (block && size && size_class(size) == size_class(old_size))
		return block;
	void *moved = size ? allocate(context, size) : NULL;
	if (block && moved)
		memcpy(moved, block, old_size < size ? old_size : size);
	release(context, block, old_size);
	return moved;
}

static int must_stop(void *context)
{
	struct sat *sat = context;
	const uint64_t before = sat->steps;
	sat->steps = picosat_propagations(sat->picosat) + picosat_visits(sat->picosat);
	return !formula_spend(sat->formula, sat->steps - before);
}

/* Variable 1 is the constant true. */
enum { ALWAYS = 1, NEVER = -1, FIRST_CANDIDATE = 2 };

static int variable(const struct candidate *candidate)
{
	return FIRST_CANDIDATE + (int)candidate->number;
}

/* The clause "a, or b, or c". */
static void add(struct sat *sat, int a, int b, int c)
{
	const int literals[] = { a, b, c };
	if (a == ALWAYS || b == ALWAYS || c == ALWAYS)
		return;
	for (size_t i = 0; i < COUNT_OF(literals); i++)
		if (literals[i] != NEVER)
			picosat_add(sat->picosat, literals[i]);
	picosat_add(sat->picosat, 0);
}

/* A literal that is true if one of these is. */
static int either(struct sat *sat, int a, int b)
{
	if (a == NEVER)
		return b;
	add(sat, -a, ++sat->last_variable, NEVER);
	add(sat, -b, sat->last_variable, NEVER);
	return sat->last_variable;
}

/* The literal under which the clauses of `fact` hold. */
static int guard(struct sat *sat, struct fact fact)
{
	if (!sat->guarded)
		return ALWAYS;
	LIST_ADD(sat->arena, sat->guarded, fact);
	LIST_ADD(sat->arena, &sat->guards, ++sat->last_variable);
	return sat->last_variable;
}

static void add_ladder(struct sat *sat, const struct id_copies *copies)
{
	int above = NEVER, on = 0;
	for (size_t i = 0; i <= copies->packs.count; i++) {
		struct candidate *candidate = copies->candidates[i];
		if (!candidate)
			continue;
		const int is = variable(candidate), at_least = either(sat, above, is);
		if (above != NEVER) {
			on = on ? on
			        : guard(sat, (struct fact){ NULL, candidate, candidate, NULL });
			add(sat, -on, -is, -above);
			add(sat, -at_least, above, is);
		}
		sat->above[candidate->number] = above;
		sat->at_least[candidate->number] = above = at_least;
	}
}

/* Two literals that are both true if one of the options is IN, and only then. */
struct bounds {
	int lower, upper;
};

/* Takes the next run of neighbouring copies. Without its ladder a run means nothing, so where
 * ladders can be turned off, each copy is a run. */
static struct bounds next_run(const struct sat *sat, const struct providers *providers,
                              size_t *next)
{
	const struct option *options = providers->options.at;
	const struct candidate *first = options[(*next)++].candidate, *last = first;
	for (; !sat->guarded && *next < providers->options.count &&
	       options[*next].candidate->copies == first->copies &&
	       options[*next].candidate->position == last->position + 1;
	     ++*next)
		last = options[*next].candidate;
	return first == last
	               ? (struct bounds){ variable(first), ALWAYS }
	               : (struct bounds){ sat->at_least[last->number], -sat->above[first->number] };
}

static struct bounds encode_options(struct sat *sat, const struct providers *providers)
{
	LIST(int) runs = { 0 };
	for (size_t next = 0; next < providers->options.count;) {
		const struct bounds run = next_run(sat, providers, &next);
		if (!runs.count && next == providers->options.count)
			return run;
		const int literal = run.upper == ALWAYS ? run.lower : ++sat->last_variable;
		if (literal != run.lower) {
			add(sat, -literal, run.lower, NEVER);
			add(sat, -literal, run.upper, NEVER);
		}
		LIST_ADD(sat->arena, &runs, literal);
	}
	picosat_add(sat->picosat, -++sat->last_variable);
	LIST_EACH (literal, &runs)
		picosat_add(sat->picosat, *literal);
	picosat_add(sat->picosat, 0);
	return (struct bounds){ sat->last_variable, ALWAYS };
}

static void require(struct sat *sat, struct clause *clause, int owner, struct bounds bounds)
{
	const int on = guard(sat, (struct fact){ .clause = clause });
	add(sat, -on, -owner, bounds.lower);
	add(sat, -on, -owner, bounds.upper);
}

/* A pack does not conflict with itself, so each rule excludes the options before its owner and
 * those after it. */
static void add_conflicts(struct sat *sat, const struct providers *providers)
{
	const size_t count = providers->options.count;
	int *before = NEW_ARRAY(sat->arena, int, count + 2),
	    *after = NEW_ARRAY(sat->arena, int, count + 2);
	before[0] = after[count] = after[count + 1] = NEVER;
	for (size_t i = 0, j = count; j-- > 0; i++) {
		before[i + 1] =
			either(sat, before[i], variable(providers->options.at[i].candidate));
		after[j] = either(sat, after[j + 1], variable(providers->options.at[j].candidate));
	}
	LIST_EACH (each, &providers->conflicts) {
		struct candidate *owner = (*each)->owner;
		const struct option *own = option_of(owner, providers);
		const size_t at = own ? (size_t)(own - providers->options.at) : count;
		const int on = guard(sat, (struct fact){ *each, owner, owner, NULL });
		add(sat, -on, -variable(owner), -before[at]);
		add(sat, -on, -variable(owner), -after[at + 1]);
	}
}

static void add_cycle(struct sat *sat, const struct cycle *cycle)
{
	picosat_add(sat->picosat, -guard(sat, (struct fact){ .cycle = cycle }));
	LIST_EACH (choice, &cycle->choices)
		picosat_add(sat->picosat, -variable(*choice));
	picosat_add(sat->picosat, 0);
}

static struct sat *encode(struct formula *formula, struct arena *arena, fact_list *guarded)
{
	const size_t count = formula->candidates.count;
	struct sat *sat = NEW(arena, struct sat);
	*sat = (struct sat){ .formula = formula,
		             .arena = arena,
		             .guarded = guarded,
		             .last_variable = (int)count + 1,
		             .at_least = NEW_ARRAY(arena, int, count),
		             .above = NEW_ARRAY(arena, int, count),
		             .model = NEW_ARRAY(arena, bool, count),
		             .refuted = NEW_ARRAY(arena, bool, count) };
	sat->picosat = picosat_minit(sat, allocate, resize, release);
	picosat_set_interrupt(sat->picosat, sat, must_stop);
	picosat_set_plain(sat->picosat, true);
	picosat_set_global_default_phase(sat->picosat, 0);
	picosat_adjust(sat->picosat, sat->last_variable);
	picosat_add_arg(sat->picosat, ALWAYS, 0);
	LIST_EACH (copies, &formula->ids)
		add_ladder(sat, *copies);
	for (size_t i = 0; i < formula->specs.count && formula_spend(formula, 1); i++) {
		const struct providers *providers = formula->specs.at[i];
		if (providers->conflicts.count)
			add_conflicts(sat, providers);
		const struct bounds bounds = providers->requirements.count
		                                     ? encode_options(sat, providers)
		                                     : (struct bounds){ 0 };
		LIST_EACH (clause, &providers->requirements)
			if ((*clause)->required == providers)
				require(sat, *clause, variable((*clause)->owner), bounds);
	}
	LIST_EACH (each, &formula->candidates)
		LIST_EACH (cycle, &(*each)->cycles)
			if ((*cycle)->choices.at[0] == *each)
				add_cycle(sat, *cycle);
	return sat;
}

struct sat *sat_create(struct solver *solver)
{
	struct sat *sat = encode(solver->formula, solver->arena, NULL);
	LIST_EACH (each, &solver->trail)
		add(sat, (*each)->truth == IN ? variable(*each) : -variable(*each), NEVER, NEVER);
	return sat;
}

/* Whether a solution has both literals. If not, that is learned. */
static bool solve(struct sat *sat, int a, int b)
{
	if (must_stop(sat) || picosat_deref_toplevel(sat->picosat, a) < 0)
		return false;
	picosat_assume(sat->picosat, a);
	picosat_assume(sat->picosat, b);
	const int answer = picosat_sat(sat->picosat, -1);
	if (answer == PICOSAT_UNSATISFIABLE)
		add(sat, -a, -b, NEVER);
	for (size_t i = 0; answer == PICOSAT_SATISFIABLE && i < sat->formula->candidates.count; i++)
		sat->model[i] = picosat_deref(sat->picosat, FIRST_CANDIDATE + (int)i) > 0;
	return answer == PICOSAT_SATISFIABLE;
}

/* The first copy from `position` on that the latest solution has; else one past the last. */
static size_t modelled_from(const struct sat *sat, const struct id_copies *copies, size_t position)
{
	while (position < copies->packs.count &&
	       !(copies->candidates[position] && sat->model[copies->candidates[position]->number]))
		position++;
	return position;
}

/* The copies of an id are asked for from the best down. So if the latest solution has a worse one,
 * the best that any has is found by halving, which answers for all between. */
static void search(struct sat *sat, struct candidate *candidate)
{
	const struct id_copies *copies = candidate->copies;
	size_t low = candidate->position, high = modelled_from(sat, copies, low);
	picosat_reset_phases(sat->picosat);
	if (high >= copies->packs.count) {
		solve(sat, variable(candidate), ALWAYS);
		return;
	}
	while (low < high) {
		const size_t middle = (low + high) / 2;
		size_t rung = middle;
		while (!copies->candidates[rung])
			rung--;
		if (solve(sat, sat->at_least[copies->candidates[rung]->number],
		          -sat->above[candidate->number]))
			high = modelled_from(sat, copies, low);
		else
			for (; low <= middle; low++)
				if (copies->candidates[low])
					sat->refuted[copies->candidates[low]->number] = true;
	}
}

bool sat_take(struct sat *sat, struct candidate *candidate)
{
	if (!sat->model[candidate->number] && !sat->refuted[candidate->number])
		search(sat, candidate);
	const bool fits = sat->model[candidate->number];
	add(sat, fits ? variable(candidate) : -variable(candidate), NEVER, NEVER);
	return fits;
}

/* A guard tells which rule or id clashes, but not between which copies: they are found among those
 * that the proof's requirements and premises involve, which have `stamp`. */
static void name_rivals(struct fact *clash, uint32_t stamp)
{
	const struct id_copies *copies = clash->candidate->copies;
	clash->other = NULL;
	if (clash->clause) {
		LIST_EACH (option, &clash->clause->providers->options)
			if (!clash->other && option->candidate->stamp == stamp &&
			    option->candidate->copies != copies)
				clash->other = option->candidate;
		return;
	}
	for (size_t i = 0; i <= copies->packs.count; i++)
		if (copies->candidates[i] && copies->candidates[i]->stamp == stamp)
			*(clash->other ? &clash->candidate : &clash->other) = copies->candidates[i];
}

static const fact_list *read_core(const struct sat *sat, struct arena *arena)
{
	const uint32_t stamp = ++sat->formula->stamp;
	fact_list core = { 0 }, *proof = NEW(arena, fact_list);
	/* Backwards, so that conflicts are told before the ladders, which a core has all too often.
	 */
	for (size_t i = sat->guards.count; i-- > 0;) {
		const struct fact *fact = &sat->guarded->at[i];
		if (!picosat_failed_assumption(sat->picosat, sat->guards.at[i]))
			continue;
		LIST_ADD(sat->arena, &core, *fact);
		if (fact->candidate && !fact->other)
			fact->candidate->stamp = stamp;
		else if (fact->clause && !fact->other)
			LIST_EACH (option, &clause_options(fact->clause)->options)
				option->candidate->stamp = stamp;
	}
	LIST_EACH (fact, &core) {
		const bool is_clash = fact->other;
		if (is_clash)
			name_rivals(fact, stamp);
		if (!is_clash || (fact->other && fact->other != fact->candidate))
			LIST_ADD(arena, proof, *fact);
	}
	return proof;
}

const fact_list *sat_refute(struct solver *solver, struct clause *clause)
{
	struct formula *formula = solver->formula;
	if (!formula_spend(formula, 0))
		return NULL;
	struct arena *arena = arena_child(solver->arena);
	struct sat *sat = encode(formula, arena, NEW(arena, fact_list));
	LIST_EACH (each, &solver->trail)
		if ((*each)->truth == IN && (*each)->reason.candidate == *each)
			add(sat, -guard(sat, (struct fact){ .candidate = *each }), variable(*each),
			    NEVER);
	if (clause)
		require(sat, clause, ALWAYS, encode_options(sat, clause->providers));
	LIST_EACH (on, &sat->guards)
		picosat_assume(sat->picosat, *on);
	const bool is_refuted =
		!must_stop(sat) && picosat_sat(sat->picosat, -1) == PICOSAT_UNSATISFIABLE;
	const fact_list *proof = is_refuted ? read_core(sat, solver->arena) : NULL;
	arena_free(arena);
	return proof;
}
