#include "daemon/order/request.h"

#include "daemon/order/advice.h"
#include "daemon/order/state/wants.h"
#include "libpack/common/glob.h"

struct load {
	const struct situation *asked_in, *now; /* the latter has the named packs enabled */
	const struct load_request *request;
	goal_list goals;
	bool mends_only_broken; /* a named pack whose own rules hold is left as it is */
	struct plan plan;
	uint32_t anchor; /* the place of --before or --after, or MAP_NONE */
};

static void add_goal(struct load *load, struct spec spec, struct arena *arena)
{
	struct goal goal = { load->request->choices, spec,
		             .verb = load->request->only_enables ? "enable" : load->request->verb };
	goal.want.spec = spec.text;
	LIST_ADD(arena, &load->goals, goal);
}

static bool add_glob(struct load *load, const char *glob, struct report *report)
{
	const struct catalog *catalog = load->now->catalog;
	struct arena *arena = report->arena;
	const char *pattern = name_of(arena, glob).key;
	struct tally tally = { report, "invalid packs were left out; see packctl check", 0 };
	const size_t before = load->goals.count;
	for (size_t i = 0; i < catalog->packs.count; i++) {
		const struct pack *pack = catalog->packs.at[i];
		if ((i && name_same(&catalog->packs.at[i - 1]->id, &pack->id)) ||
		    !(glob_match(pattern, pack->id.key) || strcmp(pattern, pack->id.key) == 0))
			continue;
		if (!pack->invalid)
			add_goal(load, spec_of_id(arena, &pack->id), arena);
		else
			tally_notice(&tally, "left out %s, which is invalid: %s", pack->id.text,
			             invalid_text(arena, pack));
	}
	tally_finish(&tally);
	return load->goals.count > before ||
	       report_fail(report, PACK_ERROR_REFUSED, "no %spack matches %s\n  try: packctl list",
	                   tally.count ? "valid " : "", glob);
}

static bool read_goals(struct load *load, struct report *report)
{
	LIST_EACH (text, &load->request->specs) {
		const bool is_glob = glob_has_wildcard(*text);
		struct spec spec;
		if (is_glob ? !add_glob(load, *text, report)
		            : !spec_read(load->now->catalog, *text, &spec, report))
			return false;
		if (!is_glob)
			add_goal(load, spec, report->arena);
	}
	return true;
}

/* The needs that a pack still has a rule for, which their target does not break. */
static need_list live_needs(const struct formula *formula, uint32_t place)
{
	const struct member *member = &formula->base.state->members.at[place];
	const struct rule **rules = needs_rules(&formula->base, member);
	need_list live = { 0 };
	for (size_t i = 0; i < member->needs.count; i++)
		if (rules[i])
			LIST_ADD(formula->arena, &live, member->needs.at[i]);
	return live;
}

static bool is_broken(struct formula *formula, uint32_t place)
{
	const struct pack *pack = formula->base.state->members.at[place].pack;
	for (size_t i = 0; pack && i < pack->rules.count; i++)
		if (rule_offender(&formula->base, place, &pack->rules.at[i]) != MAP_NONE)
			return true;
	return !pack;
}

/* A loaded pack that is asked for again has its choices brought up to date and its rules mended.
 * What only its outdated needs keep is about to leave, and so is in nobody's way. */
static void name_member(const struct load *load, struct formula *formula, uint32_t place,
                        bool mends, struct state *pruned)
{
	const struct want *choices = &load->request->choices;
	const struct member *member = &load->now->saved->members.at[place];
	const struct want old =
		member->wants.count ? *member->wants.at : (struct want){ .spec = "" };
	const struct want merged = want_merge(formula->arena, &old, choices);
	struct treatment *treatment = &formula->treatments[place];
	treatment->excused_in = mends ? NULL : treatment->excused_in;
	treatment->choices = formula_choices(formula, &merged);
	/* A load that can unload would, if repeated, fill the room that it has made. */
	const bool retries = !want_has_choices(choices) && !load->request->replace &&
	                     !load->request->only_enables;
	treatment->policy = !want_same(&old, &merged) ? RECOMMENDS_TRIM
	                    : retries                 ? RECOMMENDS_RETRY
	                                              : RECOMMENDS_KEEP;
	const need_list live = mends ? live_needs(formula, place) : member->needs;
	if (live.count == member->needs.count)
		return;
	if (!pruned->members.count)
		*pruned = state_copy(formula->arena, load->now->saved, 0);
	pruned->members.at[place].needs = live;
}

static void treat_members(const struct load *load, struct formula *formula, bool are_fixed)
{
	const struct state *saved = load->now->saved;
	struct treatment *treatments = formula->treatments;
	for (uint32_t i = 0; i < saved->members.count; i++)
		formula_excuse(formula, i)->fixed = are_fixed;
	struct state pruned = { 0 };
	index_list named = { 0 };
	/* Whichever pack meets its spec in the end, one that was enabled for it has to fit. */
	for (uint32_t i = 0; i < saved->members.count; i++) {
		if (load->asked_in->saved->members.at[i].disabled &&
		    !saved->members.at[i].disabled) {
			name_member(load, formula, i, true, &pruned);
			LIST_ADD(formula->arena, &named, i);
		}
	}
	for (size_t i = 0; saved->members.count && i < formula->goals.count; i++) {
		const struct goal *goal = &formula->goals.at[i];
		const uint32_t place = goal->former ? (uint32_t)(goal->former - saved->members.at)
		                                    : index_meant(&formula->base, &goal->spec);
		if (place == MAP_NONE || !treatments[place].excused_in)
			continue;
		/* An alias or a choice that has been asked for before is met already, by whatever
		 * pack. */
		const bool mends =
			!goal->former && (!load->mends_only_broken || is_broken(formula, place));
		name_member(load, formula, place, mends, &pruned);
		LIST_ADD(formula->arena, &named, place);
	}
	const bool *stays =
		pruned.members.count ? state_reach(formula->arena, &pruned, NULL) : NULL;
	for (size_t i = 0; i < pruned.members.count; i++)
		treatments[i].fixed &= stays[i] || !treatments[i].excused_in;
	bool mends_missing = false;
	LIST_EACH (place, &named) {
		mends_missing |= !saved->members.at[*place].pack;
		treatments[*place].fixed &= saved->members.at[*place].pack != NULL;
		if (saved->members.at[*place].pack)
			formula_reach(formula,
			              formula_candidate(formula, saved->members.at[*place].pack));
	}
	/* What needed a missing copy has a say in the next. */
	for (size_t i = 0; mends_missing && i < saved->members.count; i++) {
		const struct pack *user = saved->members.at[i].pack;
		LIST_EACH (need, &saved->members.at[i].needs)
			if (user && !saved->members.at[need->member].pack &&
			    !treatments[need->member].excused_in)
				formula_reach(formula, formula_candidate(formula, user));
	}
}

static void keep_other_versions(struct formula *formula, const struct member *member)
{
	struct id_copies *copies = formula_copies(formula, &member->id);
	if (!copies->treatment.choices && want_has_choices(member->wants.at)) {
		struct want declined = member->wants.at[0];
		declined.with.count = 0;
		copies->treatment.choices = formula_choices(formula, &declined);
	}
	for (size_t i = 0; i < copies->packs.count; i++) {
		const struct pack *pack = copies->packs.at[i];
		if (pack != member->pack && !pack->invalid &&
		    wants_met(formula->arena, formula->catalog, &member->wants, pack).count)
			formula_keep_pack(formula, pack);
	}
}

static void keep_loaded(struct formula *formula, bool wanted)
{
	LIST_EACH (member, &formula->base.state->members) {
		struct candidate *current = formula_copies(formula, &member->id)->current;
		if (current && (member->wants.count > 0) == wanted)
			formula_keep(formula, (struct keep){ .candidate = current,
			                                     .follows_parent = !wanted });
	}
}

/* With --replace nothing is fixed, but as much as can be is kept: what is wanted as it is, else in
 * another version, and then the dependencies. */
static void keep_most(struct formula *formula)
{
	keep_loaded(formula, true);
	LIST_EACH (member, &formula->base.state->members)
		if (member->wants.count && member->pack)
			keep_other_versions(formula, member);
	keep_loaded(formula, false);
}

/* Held packs are in no saved state, but a choice that goes along with them is the better one. */
static void keep_held(struct formula *formula, const struct state *order)
{
	bool *seen = NEW_ARRAY(formula->arena, bool, order->members.count);
	LIST(struct held {
		uint32_t place;
		const struct candidate *user;
	}) queue = { 0 };
	for (uint32_t i = 0; i < order->members.count; i++)
		if (order->members.at[i].holds.count)
			LIST_ADD(formula->arena, &queue, (struct held){ i, NULL });
	for (size_t i = 0; i < queue.count; i++) {
		const struct held next = queue.at[i];
		const struct member *member = &order->members.at[next.place];
		struct candidate *kept = member->held && member->pack
		                                 ? formula_candidate(formula, member->pack)
		                                 : NULL;
		if (kept) {
			kept->copies->held_at = next.place + 1;
			formula_keep(formula,
			             (struct keep){ .candidate = kept, .user = next.user });
		}
		for (size_t j = 0; !seen[next.place] && j < member->needs.count; j++)
			LIST_ADD(formula->arena, &queue,
			         (struct held){ member->needs.at[j].member, kept });
		seen[next.place] = true;
	}
}

static void add_want(struct arena *arena, struct member *member, const struct goal *goal)
{
	const bool is_id = spec_is_id(&goal->spec, &member->id);
	struct want want = member->wants.count ? member->wants.at[0] : goal->want;
	want.spec = is_id ? member->id.text : goal->spec.text;
	member->wants = wants_merge(arena, &member->wants, &goal->want);
	LIST_EACH (old, &member->wants)
		if (is_id || strcmp(old->spec, want.spec) == 0)
			return;
	LIST_ADD(arena, &member->wants, want_merge(arena, &want, &goal->want));
}

static void place_by_anchor(struct load *load)
{
	struct draft *draft = &load->plan.draft;
	const uint32_t anchor = load->anchor;
	const bool is_before = load->request->before;
	const uint32_t slot = is_before ? anchor : anchor + 1;
	for (size_t i = 0; i < draft->state.members.count; i++)
		if (!draft->placings[i].stays)
			draft->placings[i].slot = slot;
	LIST_EACH (root, &draft->roots) {
		struct placing *placing = &draft->placings[*root];
		if (*root == anchor)
			continue;
		if (placing->stays && (placing->slot < anchor) != is_before) {
			placing->stays = false;
			draft->state.members.at[*root].moves++;
			placing->slot = slot;
		}
		LIST_ADD(load->plan.solver.arena, &draft->edges,
		         (struct edge){ .earlier = is_before ? *root : anchor,
		                        .later = is_before ? anchor : *root,
		                        .kind = EDGE_ASKED });
	}
}

static void annotate(struct plan *plan)
{
	struct load *load = plan->context;
	const struct formula *formula = &plan->formula;
	struct arena *arena = plan->solver.arena;
	LIST_EACH (each, &plan->visited) {
		struct member *member =
			&plan->draft.state.members.at[plan->places[(*each)->number]];
		const want_list old = member->wants;
		if (excuses(*each))
			continue;
		member->wants = wants_met(arena, formula->catalog, &old, member->pack);
		/* The choices outlive a spec that the new copy does not fit. */
		if (old.count && !member->wants.count && (*each)->copies->treatment.choices) {
			LIST_ADD(arena, &member->wants, old.at[0]);
			member->wants.at[0].spec = member->id.text;
		}
	}
	for (size_t i = 0; !load->request->only_enables && i < formula->goals.count; i++)
		add_want(arena, &plan->draft.state.members.at[plan_goal_place(plan, i)],
		         &formula->goals.at[i]);
	if (load->request->only_enables)
		plan_want_unreached(plan);
	if (load->anchor != MAP_NONE)
		place_by_anchor(load);
}

static bool pose_and_solve(struct load *load, bool may_unload, struct state *result,
                           struct report *report)
{
	const struct situation *now = load->now;
	struct formula *formula = &load->plan.formula;
	load->plan = (struct plan){ .annotate = annotate, .context = load };
	formula_start(formula, now->catalog, now->saved, now->saved->members.count, report);
	formula->expands_fixed = want_has_choices(&load->request->choices);
	formula_set_goals(formula, &load->goals);
	treat_members(load, formula, !may_unload);
	/* What is asked for declines nothing on behalf of a loaded pack that leads to it first. */
	for (size_t i = 0;
	     now->saved->members.count && formula->goals.count > 1 && i < formula->goals.count; i++)
		LIST_EACH (option, &formula_providers(formula, &formula->goals.at[i].spec)->options)
			if (!option->candidate->copies->member)
				option->candidate->copies->treatment.choices =
					formula->goals.at[i].choices;
	if (now->holds.count)
		keep_held(formula, now->order);
	if (may_unload)
		keep_most(formula);
	return plan_solve(&load->plan, result);
}

/* Flags the other providers of the named packs' aliases, but for those that the named packs
 * require, by rules that edits have added too. */
static bool *find_rivals(const struct formula *formula, const struct state *result)
{
	struct arena *arena = formula->arena;
	struct state_index index = index_state(arena, formula->catalog, result);
	const struct state linked = state_relink(&index, false);
	struct map aliases = { 0 };
	index_list pending = { 0 };
	LIST_EACH (goal, &formula->root->clauses) {
		LIST_ADD(arena, &pending, index_find(&index, goal->met->copies->id));
		LIST_EACH (offer, &goal->met->pack->offers)
			if (offer->kind == NAME_ALIAS)
				map_add(arena, &aliases, offer->name.key);
	}
	bool *spared = NEW_ARRAY(arena, bool, result->members.count),
	     *rivals = NEW_ARRAY(arena, bool, result->members.count);
	while (pending.count) {
		const uint32_t place = pending.at[--pending.count];
		LIST_EACH (need, &linked.members.at[place].needs)
			if (!spared[place] && need->kind == RULE_REQUIRES)
				LIST_ADD(arena, &pending, need->member);
		spared[place] = true;
	}
	for (size_t i = 0; i < result->members.count; i++)
		if (!spared[i] && result->members.at[i].pack)
			LIST_EACH (offer, &result->members.at[i].pack->offers)
				rivals[i] |= map_has(&aliases, offer->name.key);
	return rivals;
}

static bool check_usage(const struct load_request *request, struct report *report)
{
	const struct want none = { 0 }, only_with = { .with = request->choices.with };
	const char *fault = NULL;
	if (want_merge(report->arena, &none, &request->choices).with.count !=
	    want_merge(report->arena, &none, &only_with).with.count)
		fault = "--with and --without name the same pack\n  try: leave one of them out";
	else if (request->before && request->after)
		fault = "--before and --after do not go together\n  try: leave one of them out";
	else if (!request->specs.count)
		fault = "no pack was named\n  try: packctl list";
	return !fault || report_fail(report, PACK_ERROR_USAGE, "%s", fault);
}

/* Where --replace would not help either, the cause that it would meet is the one to give. */
static bool refuse(struct load *load, struct report *report)
{
	struct load_request replacing = *load->request;
	replacing.replace = true;
	const bool may_help = load->plan.refutation && load->now->saved->members.count &&
	                      !load->request->replace && !load->request->only_enables;
	const char *refusal = may_help && !load->request->without_advice
	                              ? load_refusal(report->arena, load->asked_in, &replacing)
	                              : NULL;
	return refusal ? report_fail(report, PACK_ERROR_REFUSED, "%s", refusal)
	               : explain_refusal(&load->plan);
}

static bool solve(struct load *load, struct state *result, struct report *report)
{
	const struct load_request *request = load->request;
	const char *anchor = request->before ? request->before : request->after;
	struct plan *plan = &load->plan;
	if (anchor && !find_saved(load->now, anchor, &load->anchor, report))
		return false;
	bool solved = pose_and_solve(load, false, result, report);
	if (!solved && plan->refutation && request->replace)
		solved = pose_and_solve(load, true, result, report);
	/* An edit or a stand-in may have given another pack a rule of order that cannot be kept. */
	if (!solved && plan->refutation && plan->cycles.count && !anchor &&
	    load->now->saved->members.count && !load->mends_only_broken) {
		load->mends_only_broken = true;
		return solve(load, result, report);
	}
	if (!(solved ? explain_choices(plan, result) : refuse(load, report)))
		return false;
	if (request->replace)
		*result =
			state_evict(load->now, result, find_rivals(&plan->formula, result), report);
	return true;
}

/* Two things follow from a load that it cannot foresee: a missing pack may get a stand-in, and a
 * held pack that a recommendation was skipped for may leave. If so, the load is made once more. */
static void follow_up(const struct load *load, struct state *result, struct report *report)
{
	const struct situation *now = load->now;
	const struct plan *plan = &load->plan;
	bool may_differ = plan->skipped.count && now->holds.count, differs = false;
	LIST_EACH (member, &result->members)
		may_differ |= !is_at_source(member) && !member->disabled;
	if (!may_differ)
		return;
	struct report quiet = report_for_thread(report, report->arena);
	const struct state saved = state_bind(report->arena, result, now->catalog);
	struct state order, more;
	if (!resolve_holds(now->catalog, &saved, &now->holds, now->order, &order, &quiet))
		return;
	const struct state_index index = index_state(report->arena, NULL, &order);
	LIST_EACH (keep, &plan->formula.keeps)
		differs |= keep->candidate->copies->held_at && keep->candidate->pack &&
		           index_find_pack(&index, keep->candidate->pack) == MAP_NONE;
	for (size_t i = 0; i < saved.members.count; i++)
		differs |= saved.members.at[i].pack != result->members.at[i].pack;
	const struct situation then = { now->catalog, &saved, &order, now->holds };
	struct load again = { &then, &then, load->request, load->goals, .anchor = MAP_NONE };
	if (differs && solve(&again, &more, &quiet) &&
	    resolve_holds(now->catalog, &more, &now->holds, now->order, &order, &quiet))
		*result = more;
}

bool resolve_load(const struct situation *now, const struct load_request *request,
                  struct state *result, struct report *report)
{
	struct load load = { now, now, request, .anchor = MAP_NONE };
	if (!check_usage(request, report) || !read_goals(&load, report))
		return false;
	const struct state enabled =
		state_enable(report->arena, now->catalog, now->saved, &load.goals);
	load.now = &(struct situation){ now->catalog, &enabled, now->order, now->holds };
	if (!solve(&load, result, report))
		return false;
	follow_up(&load, result, report);
	if (!request->without_advice && !request->only_enables)
		tell_of_named(now, &load.plan.formula, result);
	return request_finish(&load.plan, result);
}

bool resolve_fresh(const struct catalog *catalog, const text_list *specs, struct state *result,
                   struct report *report)
{
	const struct situation now = situation_fresh(catalog);
	return resolve_load(&now, &(struct load_request){ *specs, .without_advice = true }, result,
	                    report);
}
