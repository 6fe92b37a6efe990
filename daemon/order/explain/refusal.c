/* A proof that a request cannot be met, in words. */
#include "daemon/order/explain/explain.h"

enum { MOST_CAUSES = 4 };

/* A proof, sorted for telling. */
struct causes {
	struct formula *formula;
	struct arena *arena;
	clause_list chain;          /* the requirements, depth first from the request */
	const struct clause *unmet; /* the first of them that nothing in the catalog satisfies */
	fact_list clashes;
	candidate_list fixed;
	const struct cycle *cycle;                 /* the one that came up first */
	const struct goal *first_goal, *last_goal; /* NULL if it cites none */
};

static void trace_from(struct causes *causes, struct clause *first, uint32_t cited)
{
	clause_list pending = { 0 };
	LIST_ADD(causes->arena, &pending, first);
	while (pending.count) {
		struct clause *clause = pending.at[--pending.count];
		if (clause->stamp != cited)
			continue;
		clause->stamp = 0;
		struct providers *providers = clause->providers;
		if (!clause->owner->proxy_for)
			LIST_ADD(causes->arena, &causes->chain, clause);
		if (!providers->options.count && !causes->unmet)
			causes->unmet = clause;
		for (size_t i = providers->stamp == cited ? 0 : providers->options.count;
		     i-- > 0;) {
			struct candidate *option = providers->options.at[i].candidate;
			for (size_t j = option->stamp == cited ? 0 : option->clauses.count;
			     j-- > 0;)
				LIST_ADD(causes->arena, &pending, &option->clauses.at[j]);
			option->stamp = cited;
		}
		providers->stamp = cited;
	}
}

static void add_clash(struct causes *causes, const struct fact *clash)
{
	LIST_EACH (told, &causes->clashes)
		if (told->clause == clash->clause &&
		    (!told->clause ? told->candidate->copies == clash->candidate->copies
		                   : told->candidate == clash->candidate ||
		                             told->candidate == clash->other))
			return;
	if (causes->clashes.count < MOST_CAUSES)
		LIST_ADD(causes->arena, &causes->clashes, *clash);
}

static struct causes sort_proof(struct formula *formula, const fact_list *proof)
{
	struct causes causes = { .formula = formula, .arena = formula->arena };
	const uint32_t cited = ++formula->stamp;
	LIST_EACH (fact, proof) {
		if (fact->cycle)
			causes.cycle = causes.cycle && causes.cycle->number < fact->cycle->number
			                       ? causes.cycle
			                       : fact->cycle;
		else if (fact->other)
			add_clash(&causes, fact);
		else if (fact->clause)
			fact->clause->stamp = cited;
		else if (is_fixed(fact->candidate) && causes.fixed.count < MOST_CAUSES)
			LIST_ADD(causes.arena, &causes.fixed, fact->candidate);
	}
	LIST_EACH (clause, &formula->root->clauses) {
		if (clause->stamp != cited)
			continue;
		causes.last_goal = clause_goal(formula, clause);
		causes.first_goal = causes.first_goal ? causes.first_goal : causes.last_goal;
		trace_from(&causes, clause, cited);
	}
	LIST_EACH (fact, proof)
		if (fact->clause && fact->clause->stamp == cited)
			trace_from(&causes, fact->clause, cited);
	return causes;
}

/* Why the catalog has no copy for one alternative of a spec. */
struct unavailable {
	const char *cause;  /* a phrase */
	const char *hint;   /* further lines, each after a line feed; may be "" */
	const char *detail; /* those, and any that only a refusal has room for */
	const char *remedy;
};

static struct unavailable why_unavailable(const struct formula *formula,
                                          const struct clause *clause, const struct term *term)
{
	struct arena *arena = formula->arena;
	const struct match match = term_match(formula->catalog, term);
	const struct goal *goal = clause_goal(formula, clause);
	const char *name = match.name->text;
	const char *place = !goal        ? rule_place(arena, clause->owner->pack, clause->rule)
	                    : goal->line ? arena_printf(arena, "%s:%u", formula->file, goal->line)
	                                 : NULL;
	const struct pack *invalid = match_invalid_copy(&match);
	const uint32_t missing = index_find(&formula->base, match.name);
	struct unavailable why = { .hint = "" };
	const struct patch_item *game =
		goal ? NULL : conflict_with_game(formula->catalog, clause->rule);
	if (game) {
		why.cause = arena_printf(arena, "%s conflicts with %s, and %s",
		                         pack_label(arena, clause->owner->pack), clause->text,
		                         provided_text(arena, game));
		why.remedy = arena_printf(arena, "change the rule at %s", place);
	} else if (invalid) {
		why.cause = arena_printf(arena, "%s is invalid", invalid->id.text);
		why.hint = arena_printf(arena, "\n  %s",
		                        problem_text(arena, invalid->site.path, invalid->invalid));
		why.remedy = arena_printf(
			arena, "mend %s",
			origin_text(arena, invalid->site.path, invalid->invalid->origin));
	} else if (match.packs.count) {
		why.cause = arena_printf(arena, "no version of %s fits %s", name,
		                         clause->providers->spec->count == 1 ? clause->text
		                                                             : "the bounds given");
		why.hint = arena_printf(arena, "\n  available: %s", match_versions(arena, &match));
		why.remedy = arena_printf(arena, "install a version of %s that fits, or %s %s",
		                          name, place ? "change" : "ask for",
		                          place ? place : "one that is there");
	} else if (missing != MAP_NONE) {
		const struct member *member = &formula->base.state->members.at[missing];
		why.cause = missing_text(arena, formula->catalog, member);
		why.remedy = arena_printf(arena, "put it back, or packctl unload %s --cascade",
		                          shell_word(arena, member->id.text));
	} else {
		const char *text = catalog_unknown(arena, formula->catalog, match.name);
		why.cause = arena_slice(arena, text, strcspn(text, "\n"));
		why.hint = catalog_hints(arena, formula->catalog, match.name);
		why.detail = text + strlen(why.cause);
		why.remedy = place ? arena_printf(arena, "install %s, or correct %s", name, place)
		                   : "packctl list";
	}
	why.detail = arena_printf(
		arena, "%s%s", why.detail ? why.detail : why.hint,
		game ? "" : provided_hints(arena, formula->catalog, &(struct spec){ "", term, 1 }));
	return why;
}

/* Of its alternatives, one that is invalid says more than one that is absent. */
static struct unavailable why_unmet(const struct causes *causes)
{
	const struct spec *spec = causes->unmet->providers->spec;
	for (size_t i = 0; i < spec->count; i++)
		if (term_match(causes->formula->catalog, &spec->terms[i]).packs.count)
			return why_unavailable(causes->formula, causes->unmet, &spec->terms[i]);
	return why_unavailable(causes->formula, causes->unmet, spec->terms);
}

static const char *label(struct arena *arena, const struct candidate *candidate)
{
	return candidate->pack ? pack_label(arena, candidate->pack)
	                       : member_label(arena, candidate->copies->member);
}

static const char *main_cause(const struct causes *causes)
{
	struct arena *arena = causes->arena;
	const struct fact *clash = causes->clashes.at;
	if (!clash)
		return causes->unmet   ? why_unmet(causes).cause
		       : causes->cycle ? cycle_summary(arena, causes->cycle)
		                       : "its rules cannot all be kept";
	const struct candidate *one = clash->candidate, *other = clash->other;
	if (clash->clause)
		return arena_printf(arena, "%s conflicts with %s",
		                    label(arena, clash->clause->owner),
		                    label(arena, clash->clause->owner == one ? other : one));
	if (!one->pack || !other->pack)
		return missing_text(arena, causes->formula->catalog, one->copies->member);
	const struct pack *lower = (one->position > other->position ? one : other)->pack;
	const struct pack *higher = (one->position > other->position ? other : one)->pack;
	if (strcmp(lower->version_text, higher->version_text) == 0)
		return arena_printf(arena, "only one copy of %s can be loaded, not both %s and %s",
		                    lower->id.text, higher->site.path, lower->site.path);
	return arena_printf(arena, "only one version of %s can be loaded, not both %s and %s",
	                    lower->id.text, lower->version_text, higher->version_text);
}

const char *explain_cause(struct formula *formula, const fact_list *proof)
{
	const struct causes causes = sort_proof(formula, proof ? proof : &(fact_list){ 0 });
	const char *cause = main_cause(&causes);
	const struct clause *conflict = causes.clashes.count ? causes.clashes.at->clause : NULL;
	if (conflict)
		return arena_printf(
			causes.arena, "%s (%s)", cause,
			rule_place(causes.arena, conflict->owner->pack, conflict->rule));
	const char *hint = causes.unmet && !causes.clashes.count ? why_unmet(&causes).hint : "";
	hint += strspn(hint, "\n ");
	return *hint ? arena_printf(causes.arena, "%s; %.*s", cause, (int)strcspn(hint, "\n"), hint)
	             : cause;
}

const char *goal_text(const struct formula *formula, const struct goal *goal)
{
	if (goal->hold)
		return arena_printf(formula->arena, "%s %s %s", goal->hold->holder,
		                    goal->standing ? "holds" : "asks for", goal->spec.text);
	if (goal->line)
		return arena_printf(formula->arena, "%s:%u lists %s", formula->file, goal->line,
		                    goal->spec.text);
	return arena_printf(formula->arena, "you asked for %s", goal->spec.text);
}

const char *goal_headline(const struct formula *formula, const struct goal *goal, const char *cause)
{
	struct arena *arena = formula->arena;
	if (goal->standing)
		return arena_printf(arena, "this would break the hold of %s on %s: %s",
		                    goal->hold->holder, goal->spec.text, cause);
	if (goal->line)
		return arena_printf(arena, "%s:%u: cannot load %s: %s", formula->file, goal->line,
		                    goal->spec.text, cause);
	return arena_printf(arena, "cannot %s %s: %s", goal->verb ? goal->verb : "load",
	                    goal->spec.text, cause);
}

/* The last one asked for; if the proof has none, a loaded pack that was named has a broken rule. */
static const struct goal *refused_goal(const struct causes *causes)
{
	const struct formula *formula = causes->formula;
	if (causes->last_goal)
		return causes->last_goal;
	LIST_EACH (fixed, &causes->fixed)
		LIST_EACH (clause, &formula->root->clauses)
			if (clause->providers && option_of(*fixed, clause->providers))
				return clause_goal(formula, clause);
	return formula->goals.at;
}

static void write_chain(const struct causes *causes, const char *cause, struct buffer *out)
{
	const struct formula *formula = causes->formula;
	const size_t count = causes->chain.count;
	for (size_t i = 0; i < count; i = next_shown(out, "\n  ", i, count)) {
		const struct clause *clause = causes->chain.at[i];
		const struct goal *goal = clause_goal(formula, clause);
		const struct spec *spec = clause->providers->spec;
		if (!goal || count > 1 || goal->hold || causes->clashes.count)
			buffer_printf(
				out, "\n  %s",
				goal ? goal_text(formula, goal)
				     : rule_text(causes->arena, clause->owner->pack, clause->rule));
		for (size_t j = 0; j < spec->count && j < MOST_CAUSES; j++) {
			if (spec_candidates(causes->arena, formula->catalog,
			                    &(struct spec){ "", &spec->terms[j], 1 })
			            .count)
				continue;
			const struct unavailable why =
				why_unavailable(formula, clause, &spec->terms[j]);
			if (spec->count > 1 || i + 1 < count || strcmp(why.cause, cause) != 0)
				buffer_printf(out, "\n  %s", why.cause);
			buffer_add_text(out, why.detail);
		}
	}
	struct map said = { 0 };
	LIST_EACH (clash, &causes->clashes) {
		const struct clause *clause = clash->clause;
		const char *line =
			clause ? rule_text(causes->arena, clause->owner->pack, clause->rule) : NULL;
		if (line && map_add(causes->arena, &said, line))
			buffer_printf(out, "\n  %s", line);
	}
}

/* Of the packs that need a loaded one, the one to blame is one that its rival would not do for. */
static const struct trail *trails_to(const struct causes *causes, const struct candidate *fixed)
{
	const struct state *base = causes->formula->base.state;
	const uint32_t place = fixed->copies->place;
	const struct pack *rival = NULL;
	LIST_EACH (clash, &causes->clashes)
		if (!clash->clause && clash->candidate->copies == fixed->copies)
			rival = (clash->candidate == fixed ? clash->other : clash->candidate)->pack;
	struct trail *around = state_trails(causes->arena, base, place);
	const user_list users = state_users(causes->arena, base)[place];
	LIST_EACH (user, &users) {
		const bool is_reached = around[user->member].from != MAP_NONE ||
		                        base->members.at[user->member].wants.count;
		if (rival && is_reached && user->need->kind == RULE_REQUIRES &&
		    !text_allows(causes->arena, causes->formula->catalog, user->need->spec,
		                 rival)) {
			around[place] = (struct trail){ user->member, user->need };
			break;
		}
	}
	return around;
}

/* Returns a loaded pack that is in the way, or NULL. */
static const struct candidate *write_fixed(const struct causes *causes, const struct goal *goal,
                                           struct buffer *out)
{
	const struct candidate *obstacle = NULL;
	LIST_EACH (fixed, &causes->fixed) {
		/* One that nothing excuses is the very pack that was named. */
		if (!excuses(*fixed) && !causes->last_goal)
			continue;
		obstacle = *fixed;
		buffer_printf(out, "\n  but %s %s, because", label(causes->arena, obstacle),
		              !obstacle->pack  ? "keeps its place"
		              : goal->standing ? "would be loaded"
		                               : "is loaded");
		trail_write(causes->arena, out, "\n    ", causes->formula->base.state,
		            trails_to(causes, obstacle), obstacle->copies->place);
	}
	return obstacle;
}

/* The rule that an author could give up: a conflict, or else the last one that names versions. */
static const struct clause *clause_to_edit(const struct causes *causes)
{
	const struct clause *found = NULL;
	LIST_EACH (clause, &causes->chain)
		if ((*clause)->rule && (!found || (*clause)->rule->spec.terms->bound_count ||
		                        (*clause)->rule->spec.terms->exact))
			found = *clause;
	LIST_EACH (clash, &causes->clashes)
		found = clash->clause ? clash->clause : found;
	return found;
}

static const char *proof_refusal(const struct causes *causes)
{
	struct arena *arena = causes->arena;
	struct buffer *out = arena_buffer(arena);
	const struct goal *goal = refused_goal(causes),
			  *first = causes->first_goal ? causes->first_goal : goal;
	const char *cause = main_cause(causes);
	buffer_add_text(out, goal_headline(causes->formula, goal, cause));
	write_chain(causes, cause, out);
	const struct candidate *obstacle = write_fixed(causes, goal, out);
	if (first->standing)
		buffer_printf(out, "\n  try: %s", hold_remedy(arena, first->hold));
	else if (obstacle && obstacle->copies->member->disabled)
		buffer_printf(out, "\n  try: packctl enable %s",
		              shell_word(arena, obstacle->copies->id->text));
	else if (obstacle && goal->hold)
		buffer_printf(out, "\n  try: packctl unload --cascade %s",
		              shell_word(arena, obstacle->copies->id->text));
	else if (obstacle)
		buffer_printf(out, "\n  try: packctl load --replace %s",
		              shell_word(arena, goal->spec.text));
	else if (first != goal)
		buffer_printf(out, "\n  try: leave out %s or %s", first->spec.text,
		              goal->spec.text);
	const struct clause *edit = causes->unmet ? causes->unmet : clause_to_edit(causes);
	if (obstacle && obstacle->copies->member->disabled && !causes->unmet)
		edit = NULL;
	if (causes->unmet)
		buffer_printf(out, "\n  try: %s", why_unmet(causes).remedy);
	else if (edit)
		buffer_printf(out, "\n  try: change the rule at %s",
		              rule_place(arena, edit->owner->pack, edit->rule));
	if (edit && edit->rule)
		buffer_add_text(out, advise_patch(arena, causes->formula->catalog,
		                                  edit->owner->pack, edit->rule, true));
	return buffer_text(out);
}

static void add_ids(struct formula *formula, struct providers *providers, struct map *ids)
{
	for (size_t i = 0; providers->stamp != formula->stamp && i < providers->options.count; i++)
		if (providers->options.at[i].candidate->reached)
			map_add(formula->arena, ids,
			        providers->options.at[i].candidate->copies->id->key);
	providers->stamp = formula->stamp;
}

/* The packs that make it hard are those of the dead end that backjumping could not get out of, and
 * their rivals. */
static const char *budget_refusal(struct formula *formula, const fact_list *dead_end)
{
	struct arena *arena = formula->arena;
	const fact_list facts = dead_end ? *dead_end : (fact_list){ 0 };
	const struct causes causes = sort_proof(formula, &facts);
	struct map hard = { 0 };
	formula->stamp++;
	LIST_EACH (fact, &facts)
		if (fact->clause)
			add_ids(formula, fact->clause->providers, &hard);
	text_list ids = { 0 };
	LIST_EACH (copies, &formula->ids)
		if (!hard.count || map_has(&hard, (*copies)->id->key))
			LIST_ADD(arena, &ids, (*copies)->id->text);
	return arena_printf(
		arena,
		"%s\n  what makes it hard are the rules among %s\n  try: leave out some of those, "
		"or ask for exact versions of them",
		goal_headline(formula, refused_goal(&causes),
	                      "the search for packs that fit together ran out of steps"),
		texts_join(arena, &ids, ", ", 2 * MOST_NAMED));
}

bool explain_refusal(struct plan *plan)
{
	struct formula *formula = &plan->formula;
	if (formula->cancelled)
		return false;
	if (!plan->refutation)
		return report_fail(formula->report, PACK_ERROR_REFUSED, "%s",
		                   budget_refusal(formula, plan->solver.dead_end));
	const struct causes causes = sort_proof(formula, plan->refutation);
	return report_fail(formula->report, PACK_ERROR_REFUSED, "%s",
	                   causes.cycle ? cycle_refusal(formula, causes.cycle)
	                                : proof_refusal(&causes));
}
