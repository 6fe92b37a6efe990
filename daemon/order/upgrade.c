/* The newest versions that fit. Every wanted pack is a goal, and newer copies are what to keep. */
#include "daemon/order/request.h"

#include "daemon/order/state/wants.h"

static bool is_newer(const struct pack *pack, const struct member *member)
{
	return member->pack && !pack->invalid &&
	       version_compare(&pack->version, &member->pack->version) > 0;
}

static bool breaks(struct arena *arena, const struct catalog *catalog, const char *spec,
                   const struct member *member, const struct pack *pack)
{
	return text_allows(arena, catalog, spec, member->pack) &&
	       !text_allows(arena, catalog, spec, pack);
}

static bool may_replace(struct arena *arena, const struct catalog *catalog,
                        const struct member *member, const struct pack *pack)
{
	LIST_EACH (want, &member->wants)
		if (breaks(arena, catalog, want->spec, member, pack))
			return false;
	LIST_EACH (hold, &member->holds)
		if (breaks(arena, catalog, hold->want.spec, member, pack))
			return false;
	/* A nested pack may follow its parent with the version that it has. */
	return is_newer(pack, member) ||
	       (pack->site.depth && version_compare(&pack->version, &member->pack->version) == 0);
}

static const struct catalog *catalog_without(struct arena *arena, const struct catalog *catalog,
                                             const pack_array *dropped)
{
	if (!dropped->count)
		return catalog;
	const struct catalog *smaller = catalog_create(catalog, dropped, NULL, &catalog->config);
	arena_own_catalog(arena, smaller);
	return smaller;
}

static const struct catalog *without_skipped(struct arena *arena, const struct situation *now,
                                             const text_list *paths)
{
	const struct state_index loaded = index_state(arena, NULL, now->order);
	struct map skipped = { 0 };
	pack_array dropped = { 0 };
	LIST_EACH (path, paths)
		map_add(arena, &skipped, *path);
	for (size_t i = 0; paths->count && i < now->catalog->packs.count; i++) {
		const struct pack *pack = now->catalog->packs.at[i];
		if (map_has(&skipped, pack->site.path) &&
		    index_find_pack(&loaded, pack) == MAP_NONE)
			LIST_ADD(arena, &dropped, pack);
	}
	return catalog_without(arena, now->catalog, &dropped);
}

/* Without the copies that are older than the loaded ones, or not what those were asked for as. */
static const struct catalog *without_downgrades(struct arena *arena, const struct catalog *catalog,
                                                const struct situation *now)
{
	pack_array dropped = { 0 };
	const struct state_index saved = index_state(arena, catalog, now->saved);
	LIST_EACH (member, &now->order->members) {
		const uint32_t place = index_find(&saved, &member->id);
		const struct pack_run copies = catalog_copies(catalog, &member->id);
		for (size_t i = 0; member->pack && place != MAP_NONE && i < copies.count; i++)
			if (copies.at[i] != member->pack &&
			    copies.at[i] != now->saved->members.at[place].pack &&
			    !may_replace(arena, catalog, member, copies.at[i]))
				LIST_ADD(arena, &dropped, copies.at[i]);
	}
	return catalog_without(arena, catalog, &dropped);
}

/* Adds the places of the loaded packs that `pack` could depend on. */
static void add_dependencies(struct formula *formula, const struct pack *pack, index_list *places)
{
	LIST_EACH (rule, &pack->rules) {
		if (rule->kind > RULE_RECOMMENDS)
			break;
		const pack_array needed =
			spec_candidates(formula->arena, formula->catalog, &rule->spec);
		LIST_EACH (each, &needed) {
			const uint32_t place = index_find(&formula->base, &(*each)->id);
			if (place != MAP_NONE)
				LIST_ADD(formula->arena, places, place);
		}
	}
}

/* Flags the named packs, and the loaded ones that they depend on now or in a newer version. */
static const bool *flag_switchable(struct formula *formula, const index_list *named)
{
	bool *flags = NEW_ARRAY(formula->arena, bool, formula->base.state->members.count);
	index_list queue = { 0 };
	LIST_EACH (place, named)
		LIST_ADD(formula->arena, &queue, *place);
	for (size_t next = 0; next < queue.count; next++) {
		const struct member *member = &formula->base.state->members.at[queue.at[next]];
		if (flags[queue.at[next]])
			continue;
		flags[queue.at[next]] = true;
		LIST_EACH (need, &member->needs)
			LIST_ADD(formula->arena, &queue, need->member);
		const struct pack_run copies = catalog_copies(formula->catalog, &member->id);
		for (size_t i = 0; i < copies.count && is_newer(copies.at[i], member); i++)
			add_dependencies(formula, copies.at[i], &queue);
	}
	return flags;
}

static void keep_current(struct formula *formula, const struct member *member)
{
	struct candidate *current = formula_copies(formula, &member->id)->current;
	if (current)
		formula_keep(formula,
		             (struct keep){ current, .follows_parent = member->pack != NULL });
}

static void keep_newest(struct formula *formula, const struct member *member, bool may_switch)
{
	const struct pack_run copies = catalog_copies(formula->catalog, &member->id);
	for (size_t i = 0; may_switch && i < copies.count && is_newer(copies.at[i], member); i++)
		formula_keep_pack(formula, copies.at[i]);
	if (!member->pack || !member->pack->site.depth)
		keep_current(formula, member);
}

/* Of each loaded pack in this member, keeps the copy inside whichever copy of the member is chosen.
 */
static void keep_inside(struct formula *formula, const struct member *member)
{
	const struct pack_run copies = catalog_copies(formula->catalog, &member->id);
	for (size_t i = 0; i < copies.count; i++) {
		if (copies.at[i] == member->pack)
			continue;
		const pack_array nested =
			catalog_nested(formula->arena, formula->catalog, copies.at[i]);
		LIST_EACH (inner, &nested) {
			if ((*inner)->invalid ||
			    index_find(&formula->base, &(*inner)->id) == MAP_NONE)
				continue;
			struct candidate *kept = formula_candidate(formula, *inner);
			formula_keep(formula,
			             (struct keep){ kept, .user = formula_candidate(
								  formula, copies.at[i]) });
		}
	}
}

/* A nested pack follows the pack around it, so it is settled after that one. */
static void keep_nested(struct formula *formula)
{
	for (unsigned depth = 0; depth <= PACK_DEPTH_LIMIT; depth++) {
		LIST_EACH (member, &formula->base.state->members) {
			if (!member->pack || member->pack->site.depth != depth)
				continue;
			if (depth)
				keep_current(formula, member);
			keep_inside(formula, member);
		}
	}
}

static void pose(struct formula *formula, const index_list *named)
{
	const struct state *saved = formula->base.state;
	for (uint32_t i = 0; i < saved->members.count; i++) {
		const struct member *member = &saved->members.at[i];
		struct want choices = wants_line(formula->arena, &member->wants, &member->id);
		choices.with.count = 0; /* loaded extras come along by themselves */
		formula_excuse(formula, i)->choices =
			member->wants.count ? formula_choices(formula, &choices) : NULL;
		if (member->wants.count && member->pack)
			LIST_ADD(formula->arena, &formula->goals,
			         (struct goal){ choices, spec_of_id(formula->arena, &member->id),
			                        .choices = formula->treatments[i].choices,
			                        .former = member });
	}
	const bool *may_switch = flag_switchable(formula, named);
	/* The rest stay as they are; then those that were named go first, and their dependencies
	 * last. */
	for (size_t i = 0; i < saved->members.count; i++)
		if (!may_switch[i] || !saved->members.at[i].pack)
			keep_newest(formula, &saved->members.at[i], false);
	LIST_EACH (place, named)
		keep_newest(formula, &saved->members.at[*place], true);
	for (size_t i = saved->members.count; i-- > 0;)
		keep_newest(formula, &saved->members.at[i], may_switch[i]);
	keep_nested(formula);
}

/* A new dependency goes just before the first pack that needs it, as it would in a load. */
static void place_dependencies(struct plan *plan)
{
	struct placing *placings = plan->draft.placings;
	LIST_EACH (each, &plan->visited) {
		const uint32_t place = plan->places[(*each)->number];
		LIST_EACH (need, &plan->draft.state.members.at[place].needs)
			if (!placings[need->member].stays &&
			    placings[need->member].slot > placings[place].slot)
				placings[need->member].slot = placings[place].slot;
	}
}

/* Of the ids in `named`, or of all if that is empty. */
static void tell_held_back(const struct catalog *catalog, const struct state *result,
                           const struct map *named, struct report *report)
{
	text_list ids = { 0 };
	LIST_EACH (member, &result->members)
		if (member->pack && (!named->count || map_has(named, member->id.key)) &&
		    is_newer(catalog_copies(catalog, &member->id).at[0], member))
			LIST_ADD(report->arena, &ids, member->id.text);
	if (ids.count)
		report_notice(report,
		              "newer versions do not fit the rules, or the spec that was loaded: "
		              "%s\n  try: packctl outdated",
		              texts_join(report->arena, &ids, ", ", MOST_NAMED));
}

bool resolve_upgrade(const struct situation *now, const struct upgrade_request *request,
                     struct state *result, struct report *report)
{
	const text_list *ids = &request->ids;
	const struct catalog *catalog = without_skipped(report->arena, now, &request->skipped);
	index_list named = { 0 };
	if (!find_all_saved(now, ids, &named, report))
		return false;
	struct map named_ids = { 0 };
	LIST_EACH (place, &named) {
		const struct member *member = &now->saved->members.at[*place];
		map_add(report->arena, &named_ids, member->id.key);
		if (member->disabled)
			report_notice(
				report,
				"%s is disabled, and stays as it is\n  try: packctl enable %s",
				member_label(report->arena, member),
				shell_word(report->arena, member->id.text));
	}
	for (uint32_t i = 0; !ids->count && i < now->saved->members.count; i++)
		if (now->saved->members.at[i].wants.count)
			LIST_ADD(report->arena, &named, i);
	struct plan plan = { .annotate = place_dependencies };
	formula_start(&plan.formula, without_downgrades(report->arena, catalog, now), now->saved,
	              now->saved->members.count, report);
	pose(&plan.formula, &named);
	if (!request_solve(&plan, result))
		return false;
	tell_held_back(catalog, result, &named_ids, report);
	return request_finish(&plan, result);
}
