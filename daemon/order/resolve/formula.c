#include "daemon/order/resolve/formula.h"

#include <stdlib.h>

enum { CALLS_BETWEEN_POLLS = 256, STEPS_BETWEEN_POLLS = 1 << 16 };

bool formula_spend(struct formula *formula, uint64_t steps)
{
	formula->steps += steps;
	formula->unpolled += steps + STEPS_BETWEEN_POLLS / CALLS_BETWEEN_POLLS;
	if (formula->unpolled >= STEPS_BETWEEN_POLLS && !formula->cancelled) {
		formula->unpolled = 0;
		formula->cancelled = !report_progress(formula->report, "solving", 0, 0);
	}
	return !formula->cancelled && formula->steps < STEP_BUDGET;
}

static struct candidate *add_candidate(struct formula *formula, struct id_copies *copies,
                                       size_t position)
{
	struct candidate *candidate = copies->candidates[position] =
		NEW(formula->arena, struct candidate);
	candidate->pack = position < copies->packs.count ? copies->packs.at[position] : NULL;
	candidate->copies = copies;
	candidate->position = (uint32_t)position;
	candidate->number = (uint32_t)formula->candidates.count;
	LIST_ADD(formula->arena, &formula->candidates, candidate);
	return candidate;
}

static struct id_copies *new_copies(struct formula *formula, const struct name *id,
                                    struct pack_run packs)
{
	struct id_copies *copies = NEW(formula->arena, struct id_copies);
	*copies = (struct id_copies){ .id = id, .packs = packs, .place = MAP_NONE };
	copies->candidates = NEW_ARRAY(formula->arena, struct candidate *, packs.count + 1);
	return copies;
}

/* One that is no pack. */
static struct candidate *add_virtual(struct formula *formula)
{
	return add_candidate(formula, new_copies(formula, NULL, (struct pack_run){ 0 }), 0);
}

void formula_start(struct formula *formula, const struct catalog *catalog, const struct state *base,
                   size_t placed, struct report *report)
{
	struct arena *arena = arena_child(report->arena);
	*formula = (struct formula){ .report = report,
		                     .arena = arena,
		                     .catalog = catalog,
		                     .base = index_state(arena, catalog, base),
		                     .placed = placed,
		                     .treatments = NEW_ARRAY(arena, struct treatment,
		                                             base->members.count) };
	formula->root = add_virtual(formula);
}

struct treatment *formula_excuse(struct formula *formula, uint32_t place)
{
	/* Choices never take from a pack that is wanted in its own right. */
	const bool is_wanted = formula->base.state->members.at[place].wants.count;
	formula->treatments[place] =
		(struct treatment){ .policy = is_wanted ? RECOMMENDS_KEEP : RECOMMENDS_INHERIT,
		                    .excused_in = &formula->base,
		                    .was = place };
	return &formula->treatments[place];
}

static size_t position_of(struct pack_run packs, const struct pack *pack)
{
	const struct pack *const *found =
		packs.count == 1
			? packs.at
			: bsearch(&pack, packs.at, packs.count, sizeof *packs.at, compare_packs);
	return (size_t)(found - packs.at);
}

struct id_copies *formula_copies(struct formula *formula, const struct name *id)
{
	uint32_t *slot = map_slot(formula->arena, &formula->id_index, id->key, id->hash);
	if (*slot != MAP_NONE)
		return formula->ids.at[*slot];
	*slot = (uint32_t)formula->ids.count;
	struct id_copies *copies = new_copies(formula, id, catalog_copies(formula->catalog, id));
	LIST_ADD(formula->arena, &formula->ids, copies);
	const uint32_t place = index_find(&formula->base, id);
	if (place == MAP_NONE)
		return copies;
	copies->member = &formula->base.state->members.at[place];
	copies->treatment = formula->treatments[place];
	copies->place = place < formula->placed ? place : MAP_NONE;
	if (copies->member->pack)
		copies->current = add_candidate(formula, copies,
		                                position_of(copies->packs, copies->member->pack));
	else if (copies->treatment.excused_in || copies->treatment.frozen)
		copies->current = add_candidate(formula, copies, copies->packs.count);
	return copies;
}

static struct candidate *candidate_at(struct formula *formula, struct id_copies *copies,
                                      size_t position)
{
	return copies->candidates[position] ? copies->candidates[position]
	                                    : add_candidate(formula, copies, position);
}

struct candidate *formula_candidate(struct formula *formula, const struct pack *pack)
{
	struct id_copies *copies = formula_copies(formula, &pack->id);
	return candidate_at(formula, copies, position_of(copies->packs, pack));
}

struct candidate *formula_parent(struct formula *formula, const struct candidate *candidate)
{
	if (!candidate->pack || !candidate->pack->site.parent_length)
		return NULL;
	if (!formula->path_index.count)
		LIST_EACH (each, &formula->candidates)
			if ((*each)->pack)
				*map_at(formula->arena, &formula->path_index,
				        (*each)->pack->site.path) = (*each)->number;
	const struct pack_site *site = &candidate->pack->site;
	const uint32_t number = map_find(
		&formula->path_index, arena_slice(formula->arena, site->path, site->parent_length));
	return number == MAP_NONE ? NULL : formula->candidates.at[number];
}

const struct choices *formula_choices(struct formula *formula, const struct want *want)
{
	static const struct choices none;
	if (!want_has_choices(want))
		return &none;
	struct choices *choices = NEW(formula->arena, struct choices);
	choices->no_recommends = want->no_recommends;
	LIST_EACH (text, &want->without)
		map_add(formula->arena, &choices->without, name_of(formula->arena, *text).key);
	LIST_EACH (text, &want->with)
		map_add(formula->arena, &formula->with, name_of(formula->arena, *text).key);
	return choices;
}

/* `wants` maps each spec that a member is wanted by to its place, once that is needed. */
static const struct member *recall(struct formula *formula, struct map *wants,
                                   const struct spec *spec)
{
	const struct state *base = formula->base.state;
	if (!base->members.count ||
	    (spec->count == 1 && !term_match(formula->catalog, spec->terms).is_alias))
		return NULL;
	if (!wants->count)
		for (uint32_t i = 0; i < base->members.count; i++)
			LIST_EACH (want, &base->members.at[i].wants)
				*map_at(formula->arena, wants, want->spec) = i;
	const uint32_t place = map_find(wants, spec->text);
	const struct pack *pack = place == MAP_NONE ? NULL : base->members.at[place].pack;
	return pack && spec_allows(formula->catalog, spec, pack) ? &base->members.at[place] : NULL;
}

void formula_set_goals(struct formula *formula, const goal_list *goals)
{
	struct arena *arena = formula->arena;
	struct map wants = { 0 };
	formula->goals = *goals;
	map_reserve(arena, &formula->id_index, goals->count);
	map_reserve(arena, &formula->spec_indexes[0], goals->count);
	LIST_EACH (goal, goals) {
		const bool shares = goal > goals->at &&
		                    goal->want.with.at == goal[-1].want.with.at &&
		                    goal->want.without.at == goal[-1].want.without.at &&
		                    goal->want.no_recommends == goal[-1].want.no_recommends;
		goal->choices = shares ? goal[-1].choices : formula_choices(formula, &goal->want);
		goal->former = recall(formula, &wants, &goal->spec);
	}
}

void formula_reach(struct formula *formula, struct candidate *candidate)
{
	if (!candidate->reached)
		LIST_ADD(formula->arena, &formula->reached, candidate);
	candidate->reached = true;
}

void formula_keep(struct formula *formula, struct keep keep)
{
	LIST_ADD(formula->arena, &formula->keeps, keep);
	keep.candidate->kept = true;
	formula_reach(formula, keep.candidate);
}

void formula_keep_pack(struct formula *formula, const struct pack *pack)
{
	formula_keep(formula, (struct keep){ .candidate = formula_candidate(formula, pack) });
}

/* What a fixed pack needs is there already, and its other copies can never be loaded. */
static void reach_if_open(struct formula *formula, struct candidate *candidate)
{
	const struct candidate *current = candidate->copies->current;
	if (!current || !is_fixed(current) || (candidate == current && formula->expands_fixed))
		formula_reach(formula, candidate);
}

/* Candidates point at their options, so there has to be room for all from the start. */
static struct providers *new_providers(struct formula *formula, const struct spec *spec,
                                       size_t room)
{
	struct providers *providers = NEW(formula->arena, struct providers);
	providers->spec = spec;
	providers->number = (uint32_t)formula->specs.count;
	providers->options.at = NEW_ARRAY(formula->arena, struct option, room);
	LIST_ADD(formula->arena, &formula->specs, providers);
	return providers;
}

static void add_option(struct providers *providers, struct candidate *candidate, uint32_t term,
                       bool by_alias)
{
	struct option *last = candidate->last_option;
	if (last && last->providers == providers)
		return;
	struct option *option = &providers->options.at[providers->options.count++];
	*option = (struct option){ candidate, providers, term, by_alias, NULL };
	*(last ? &last->next : &candidate->options) = candidate->last_option = option;
}

/* Less the candidates that share one of `excused`. */
static struct providers *providers_of(struct formula *formula, const struct spec *spec,
                                      unsigned excused)
{
	uint32_t *slot = map_at(formula->arena, &formula->spec_indexes[excused], spec->text);
	if (*slot != MAP_NONE)
		return formula->specs.at[*slot];
	*slot = (uint32_t)formula->specs.count;
	formula->found.count = 0;
	for (uint32_t term = 0; term < spec->count; term++) {
		const struct match match = term_match(formula->catalog, &spec->terms[term]);
		struct id_copies *copies = NULL;
		for (size_t i = 0; i < match.packs.count; i++) {
			const struct pack *pack = match.packs.at[i];
			if (!match_allows(&match, pack))
				continue;
			copies = copies && !match.is_alias ? copies
			                                   : formula_copies(formula, &pack->id);
			struct candidate *candidate =
				candidate_at(formula, copies,
			                     match.is_alias ? position_of(copies->packs, pack) : i);
			formula->weighs_parents |=
				pack->site.parent_length && copies->packs.count > 1;
			if (!(excuses(candidate) & excused))
				LIST_ADD(formula->arena, &formula->found,
				         (struct option){ .candidate = candidate,
				                          .term = term,
				                          .by_alias = match.is_alias });
		}
	}
	const struct spec *misnamed =
		formula->found.count
			? NULL
			: spec_of_misnamed(formula->arena, formula->catalog, spec->text);
	struct providers *providers =
		new_providers(formula, misnamed ? misnamed : spec, formula->found.count);
	LIST_EACH (option, &formula->found)
		add_option(providers, option->candidate, option->term, option->by_alias);
	return providers;
}

struct providers *formula_providers(struct formula *formula, const struct spec *spec)
{
	return providers_of(formula, spec, 0);
}

static struct providers *only_provider(struct formula *formula, const struct spec *spec,
                                       struct candidate *candidate)
{
	struct providers *providers = new_providers(formula, spec, 1);
	add_option(providers, candidate, 0, false);
	return providers;
}

/* Providers point at their clauses, so the owner has to have room for all from the start. */
static void add_clause(struct formula *formula, struct clause model)
{
	struct clause *clause = &model.owner->clauses.at[model.owner->clauses.count++];
	struct providers *providers = model.providers;
	*clause = model;
	if (!providers) {
		if (clause->former && clause->former->current)
			reach_if_open(formula, clause->former->current);
	} else if (clause->kind == RULE_CONFLICTS) {
		LIST_ADD(formula->arena, &providers->conflicts, clause);
	} else {
		clause->required = clause->kind == RULE_REQUIRES ? providers : NULL;
		if (clause->required)
			LIST_ADD(formula->arena, &providers->requirements, clause);
		for (size_t i = 0; !providers->reached && i < providers->options.count; i++)
			reach_if_open(formula, providers->options.at[i].candidate);
		providers->reached = true;
		providers->last_user = clause->owner;
	}
}

struct candidate *formula_proxy(struct formula *formula, struct clause *clause)
{
	const struct providers *old = clause->required;
	LIST_EACH (option, &old->options)
		if (option->candidate->proxy_for == clause->met)
			return option->candidate;
	struct candidate *proxy = add_virtual(formula);
	proxy->proxy_for = clause->met;
	proxy->clauses.at = NEW(formula->arena, struct clause);
	add_clause(formula,
	           (struct clause){ .owner = proxy,
	                            .providers = only_provider(formula, old->spec, clause->met) });
	clause->required = new_providers(formula, old->spec, old->options.count);
	LIST_EACH (option, &old->options)
		add_option(clause->required,
		           option->candidate == clause->met ? proxy : option->candidate, 0, false);
	LIST_ADD(formula->arena, &clause->required->requirements, clause);
	return proxy;
}

/* Whether a rule of a loaded pack is left as it stands: its target is missing, or an edit has added
 * or broken it. */
static bool is_excused(const struct formula *formula, const struct clause *clause)
{
	const struct id_copies *former = clause->former;
	const struct treatment *treatment = &clause->owner->copies->treatment;
	const bool is_hard = clause->kind == RULE_REQUIRES;
	if (former && former->current && !former->current->pack)
		return excuses(clause->owner) || (!is_hard && !former->member->disabled);
	if (!excuses(clause->owner) || (former ? !former->current : !is_hard))
		return false;
	const struct state_index *order =
		treatment->frozen ? &formula->base : treatment->excused_in;
	if (!former)
		return treatment->fixed || rule_offender(treatment->excused_in, treatment->was,
		                                         clause->rule) != MAP_NONE;
	const struct pack *had = order->state->members.at[index_find(order, former->id)].pack;
	return !had || !spec_allows(formula->catalog, &clause->rule->spec, had);
}

static void add_dependency(struct formula *formula, struct clause clause, bool may_repeat)
{
	if (clause.rule && !is_excused(formula, &clause))
		clause.providers = providers_of(formula, &clause.rule->spec, 0);
	if (may_repeat || !clause.providers || clause.providers->last_user != clause.owner)
		add_clause(formula, clause);
}

/* A need that is no rule's first: the pack is missing or was edited, or a lock gave a rule two. */
static void add_leftover(struct formula *formula, struct candidate *owner, const struct need *need)
{
	const struct member *needed = &formula->base.state->members.at[need->member];
	struct clause clause = { .kind = need->kind,
		                 .owner = owner,
		                 .text = need->spec,
		                 .rule = need_rule(owner->copies->member, need),
		                 .former = formula_copies(formula, &needed->id) };
	if (clause.rule && needed->pack &&
	    !spec_allows(formula->catalog, &clause.rule->spec, needed->pack))
		clause.rule = NULL;
	if (clause.rule || excuses(owner))
		add_dependency(formula, clause, true);
}

static void add_rules(struct formula *formula, struct candidate *owner)
{
	static const struct pack no_rules;
	const struct pack *pack = owner->pack ? owner->pack : &no_rules;
	const struct member *member = owner->expanded ? owner->copies->member : NULL;
	const need_list needs = member ? member->needs : (need_list){ 0 };
	bool *has_rule = NEW_ARRAY(formula->arena, bool, needs.count);
	struct map by_spec = { 0 };
	for (uint32_t i = (uint32_t)needs.count; i-- > 0;)
		*map_at(formula->arena, &by_spec, needs.at[i].spec) = i;
	owner->clauses.at =
		NEW_ARRAY(formula->arena, struct clause, pack->rules.count + needs.count);
	LIST_EACH (rule, &pack->rules) {
		struct clause clause = {
			.kind = rule->kind, .owner = owner, .text = rule->spec.text, .rule = rule
		};
		if (!excuses(owner) && conflict_with_game(formula->catalog, rule)) {
			/* It rules its pack out, as a requirement with no options does. */
			clause.kind = RULE_REQUIRES;
			clause.providers = new_providers(formula, &rule->spec, 0);
			add_clause(formula, clause);
		} else if (rule->kind == RULE_CONFLICTS) {
			clause.providers = providers_of(formula, &rule->spec, excuses(owner));
			add_clause(formula, clause);
		} else if (rule->kind < RULE_CONFLICTS && owner->expanded) {
			const uint32_t had =
				needs.count ? map_find(&by_spec, clause.text) : MAP_NONE;
			if (had < needs.count) {
				has_rule[had] = true;
				clause.former = formula_copies(
					formula,
					&formula->base.state->members.at[needs.at[had].member].id);
			}
			add_dependency(formula, clause, false);
		}
	}
	for (size_t i = 0; is_current(owner) && i < needs.count; i++)
		if (!has_rule[i])
			add_leftover(formula, owner, &needs.at[i]);
}

void formula_expand(struct formula *formula)
{
	while (formula->expanded < formula->reached.count && formula_spend(formula, 0)) {
		struct candidate *candidate = formula->reached.at[formula->expanded++];
		candidate->expanded = true;
		add_rules(formula, candidate);
	}
}

static bool has_conflicts(const struct pack *pack)
{
	size_t count = pack->rules.count;
	while (count && pack->rules.at[count - 1].kind > RULE_CONFLICTS)
		count--;
	return count && pack->rules.at[count - 1].kind == RULE_CONFLICTS;
}

void formula_finish(struct formula *formula)
{
	formula->root->clauses.at = NEW_ARRAY(formula->arena, struct clause, formula->goals.count);
	LIST_EACH (goal, &formula->goals) {
		struct clause clause = { .owner = formula->root, .text = goal->spec.text };
		if (goal->former)
			clause.former = formula_copies(formula, &goal->former->id);
		if (goal->pinned)
			clause.providers = only_provider(formula, &goal->spec,
			                                 formula_candidate(formula, goal->pinned));
		else if (!goal->excused)
			clause.providers = providers_of(formula, &goal->spec, 0);
		add_clause(formula, clause);
	}
	formula_expand(formula);
	/* Of the other fixed packs, only those matter that can forbid or favour a new one. */
	const bool weighs_parents = formula->weighs_parents;
	for (size_t i = 0; i < formula->placed; i++) {
		const struct member *member = &formula->base.state->members.at[i];
		const bool forbids = member->pack && has_conflicts(member->pack);
		struct candidate *current = forbids || weighs_parents
		                                    ? formula_copies(formula, &member->id)->current
		                                    : NULL;
		if (forbids && current && is_fixed(current) && !current->expanded)
			add_rules(formula, current);
	}
}
