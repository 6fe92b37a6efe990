#include "daemon/order/resolve/puzzle.h"

#include "daemon/order/resolve/audit.h"

static struct node *add_node(struct puzzle *puzzle, struct family *family, const struct pack *pack)
{
	struct node *node = NEW(puzzle->arena, struct node);
	node->pack = pack;
	node->family = family;
	node->sibling = family->first;
	node->number = (uint32_t)puzzle->nodes.count;
	node->was[HOME_BASE] = node->was[HOME_PREVIOUS] = MAP_NONE;
	family->first = node;
	LIST_ADD(puzzle->arena, &puzzle->nodes, node);
	if (pack)
		*map_slot(puzzle->arena, &puzzle->path_index, pack->site.path,
		          hash_text(pack->site.path)) = node->number;
	return node;
}

void puzzle_start(struct puzzle *puzzle, const struct state *base, const struct state *previous)
{
	static const struct state nothing;
	struct arena *arena = puzzle->arena = puzzle->report->arena;
	puzzle->homes[HOME_BASE] = roster_of(arena, puzzle->catalog, base);
	puzzle->homes[HOME_PREVIOUS] =
		roster_of(arena, puzzle->catalog, previous ? previous : &nothing);
	struct family *request = NEW(arena, struct family);
	request->place = MAP_NONE;
	puzzle->root = add_node(puzzle, request, NULL);
}

void puzzle_expect(struct puzzle *puzzle, size_t goals)
{
	puzzle->goals.at = NEW_ARRAY(puzzle->arena, struct goal, goals);
	puzzle->goals.room = goals;
	map_reserve(puzzle->arena, &puzzle->family_index, goals);
	map_reserve(puzzle->arena, &puzzle->path_index, goals);
}

static bool is_mended(const struct puzzle *puzzle, const struct family *family)
{
	return puzzle->mended && family->place != MAP_NONE && puzzle->mended[family->place];
}

static void seat(struct puzzle *puzzle, struct family *family)
{
	const uint32_t places[HOME_COUNT] = { roster_find(&puzzle->homes[HOME_BASE], family->id),
		                              roster_find(&puzzle->homes[HOME_PREVIOUS],
		                                          family->id) };
	const int home = places[HOME_BASE] != MAP_NONE ? HOME_BASE : HOME_PREVIOUS;
	family->place = places[HOME_BASE];
	if (places[home] == MAP_NONE)
		return;
	family->home = &puzzle->homes[home];
	family->member = &family->home->state->members.at[places[home]];
	const struct pack *pack = family->member->pack;
	if (!pack && (puzzle_is_list(puzzle) || is_mended(puzzle, family)))
		return;
	struct node *node = family->seated = add_node(puzzle, family, pack);
	if (puzzle_is_list(puzzle))
		return;
	node->fixed = home == HOME_BASE && puzzle->purpose != PURPOSE_REPLACE;
	for (int i = 0; i < HOME_COUNT; i++)
		if (places[i] != MAP_NONE &&
		    puzzle->homes[i].state->members.at[places[i]].pack == pack)
			node->was[i] = places[i];
}

struct family *puzzle_family(struct puzzle *puzzle, const struct name *id)
{
	uint32_t *slot = map_slot(puzzle->arena, &puzzle->family_index, id->key, id->hash);
	if (*slot != MAP_NONE)
		return puzzle->families.at[*slot];
	*slot = (uint32_t)puzzle->families.count;
	struct family *family = NEW(puzzle->arena, struct family);
	family->id = id;
	LIST_ADD(puzzle->arena, &puzzle->families, family);
	seat(puzzle, family);
	return family;
}

static struct node *find_path(const struct puzzle *puzzle, const char *path)
{
	const uint32_t number = map_get(&puzzle->path_index, path, hash_text(path));
	return number == MAP_NONE ? NULL : puzzle->nodes.at[number];
}

struct node *puzzle_node(struct puzzle *puzzle, const struct pack *pack)
{
	struct family *family = puzzle_family(puzzle, &pack->id);
	struct node *node = family->first ? find_path(puzzle, pack->site.path) : NULL;
	return node && node->pack == pack ? node : add_node(puzzle, family, pack);
}

struct node *puzzle_parent(struct puzzle *puzzle, const struct node *node)
{
	if (!node->pack || !node->pack->site.parent_length)
		return NULL;
	const struct pack_site *site = &node->pack->site;
	return find_path(puzzle, arena_slice(puzzle->arena, site->path, site->parent_length));
}

static void add_names(struct arena *arena, struct map *set, const text_list *texts)
{
	LIST_EACH (text, texts) {
		const struct name name = name_of(arena, *text);
		*map_slot(arena, set, name.key, name.hash) = 0;
	}
}

const struct choices *puzzle_choices(struct puzzle *puzzle, const struct want *want,
                                     enum manner manner)
{
	static const struct choices plain = { .manner = MANNER_FRESH };
	if (manner == MANNER_FRESH && !want_has_choices(want))
		return &plain;
	struct choices *choices = NEW(puzzle->arena, struct choices);
	choices->no_recommends = want->no_recommends;
	choices->manner = manner;
	add_names(puzzle->arena, &choices->without, &want->without);
	add_names(puzzle->arena, &puzzle->with, &want->with);
	return choices;
}

void puzzle_recall(struct puzzle *puzzle, struct goal *goal)
{
	const struct state *base = puzzle->homes[HOME_BASE].state;
	struct map *wants = &puzzle->want_index;
	if (goal->spec.count == 1 && !term_read(puzzle->catalog, goal->spec.terms).is_alias)
		return;
	if (!wants->slots) {
		map_reserve(puzzle->arena, wants, base->members.count);
		for (uint32_t i = 0; i < base->members.count; i++)
			LIST_EACH (want, &base->members.at[i].wants)
				*map_slot(puzzle->arena, wants, want->spec, hash_text(want->spec)) =
					i;
	}
	const uint32_t place = map_get(wants, goal->spec.text, hash_text(goal->spec.text));
	const struct member *member = place == MAP_NONE ? NULL : &base->members.at[place];
	if (member && member->pack && spec_allows(puzzle->catalog, &goal->spec, member->pack))
		goal->meant = member;
}

void puzzle_reach(struct puzzle *puzzle, struct node *node)
{
	if (!node->queued)
		LIST_ADD(puzzle->arena, &puzzle->unexpanded, node);
	node->queued = true;
}

void puzzle_wish(struct puzzle *puzzle, struct node *node, bool follows_parent)
{
	LIST_ADD(puzzle->arena, &puzzle->wishes, (struct wish){ node, follows_parent });
	node->wished = true;
	puzzle_reach(puzzle, node);
}

/* What a fixed pack needs is there already, and its other copies can never be loaded. */
static void reach_if_open(struct puzzle *puzzle, struct node *node)
{
	const struct node *seated = node->family->seated;
	if (!seated || !seated->fixed || (node == seated && puzzle->deep))
		puzzle_reach(puzzle, node);
}

static struct group *new_group(struct puzzle *puzzle, const struct spec *spec)
{
	struct group *group = NEW(puzzle->arena, struct group);
	group->spec = spec;
	group->number = (uint32_t)puzzle->groups.count;
	LIST_ADD(puzzle->arena, &puzzle->groups, group);
	return group;
}

static void add_option(struct puzzle *puzzle, struct group *group, const struct pack *pack,
                       uint32_t term, bool by_alias)
{
	struct node *node = puzzle_node(puzzle, pack);
	const size_t count = node->memberships.count;
	if (count && node->memberships.at[count - 1].group == group)
		return;
	LIST_ADD(puzzle->arena, &node->memberships, (struct membership){ group, term });
	LIST_ADD(puzzle->arena, &group->options, (struct option){ node, term, by_alias });
	puzzle->weighs_parents |= pack->site.parent_length && node->family->first->sibling;
}

static struct group *group_of(struct puzzle *puzzle, const struct spec *spec)
{
	uint32_t *slot =
		map_slot(puzzle->arena, &puzzle->group_index, spec->text, hash_text(spec->text));
	if (*slot != MAP_NONE)
		return puzzle->groups.at[*slot];
	*slot = (uint32_t)puzzle->groups.count;
	struct group *group = new_group(puzzle, spec);
	for (uint32_t term = 0; term < spec->count; term++) {
		const struct reading reading = term_read(puzzle->catalog, &spec->terms[term]);
		for (size_t i = 0; i < reading.packs.count; i++)
			if (reading_allows(&reading, reading.packs.at[i]))
				add_option(puzzle, group, reading.packs.at[i], term,
				           reading.is_alias);
	}
	const struct spec *misnamed =
		group->options.count ? NULL
				     : spec_of_misnamed(puzzle->arena, puzzle->catalog, spec->text);
	if (misnamed)
		group->spec = misnamed;
	return group;
}

static void reserve_clauses(struct puzzle *puzzle, struct node *node, size_t count)
{
	node->clauses.at = NEW_ARRAY(puzzle->arena, struct clause, count);
	node->clauses.room = count;
}

/* The owner has room for it: groups point at their clauses, so those never move. */
static void add_clause(struct puzzle *puzzle, struct clause model)
{
	struct clause *clause = &model.owner->clauses.at[model.owner->clauses.count++];
	struct group *group = model.group;
	*clause = model;
	if (!group) {
		if (clause->former && clause->former->seated)
			reach_if_open(puzzle, clause->former->seated);
		return;
	}
	if (clause->kind == RULE_CONFLICTS) {
		LIST_ADD(puzzle->arena, &group->bans, clause);
		return;
	}
	if (clause->kind == RULE_REQUIRES)
		LIST_ADD(puzzle->arena, &group->demands, clause);
	if (!group->queued)
		LIST_EACH (option, &group->options)
			reach_if_open(puzzle, option->node);
	group->queued = true;
}

static struct family *need_target(struct puzzle *puzzle, const struct family *family,
                                  const struct need *need)
{
	return puzzle_family(puzzle, &family->home->state->members.at[need->member].id);
}

/* Whether a rule of a loaded pack is left as it stands: its target is missing, or an edit has added
 * or broken it. */
static bool is_excused(struct puzzle *puzzle, const struct node *node, const struct rule *rule,
                       const struct family *former)
{
	const bool is_hard = rule->kind == RULE_REQUIRES, is_lenient = node_company(node);
	if (former && former->seated && !former->seated->pack)
		return is_lenient || !is_hard;
	if (!is_lenient || (former ? is_mended(puzzle, former) : !is_hard))
		return false;
	struct roster *home = node->family->home;
	if (!former)
		return node->fixed ||
		       rule_offender(home, roster_find(home, node->family->id), rule) != MAP_NONE;
	const struct pack *had = home->state->members.at[roster_find(home, former->id)].pack;
	return !had || !spec_allows(puzzle->catalog, &rule->spec, had);
}

/* Keeps the needs that no rule stands behind, because the pack is missing or has been edited. */
static void keep_needs(struct puzzle *puzzle, struct node *node, const need_list *needs,
                       const bool *has_rule)
{
	LIST_EACH (need, needs)
		if (!has_rule || !has_rule[need - needs->at])
			add_clause(puzzle, (struct clause){ .kind = need->kind,
			                                    .excused = true,
			                                    .owner = node,
			                                    .text = need->spec,
			                                    .former = need_target(
								    puzzle, node->family, need) });
}

/* Whether the pack depends on this very spec already. */
static bool is_repeat(const struct clause *clause)
{
	if (!clause->group || clause->kind == RULE_CONFLICTS)
		return false;
	const bool repeats = clause->group->last_user == clause->owner;
	clause->group->last_user = clause->owner;
	return repeats;
}

static void add_rules(struct puzzle *puzzle, struct node *node)
{
	static const need_list none;
	const struct member *member = node->family->member;
	const need_list *needs = member && node->expanded ? &member->needs : &none;
	bool *has_rule = NEW_ARRAY(puzzle->arena, bool, needs->count);
	struct map by_spec = { 0 };
	for (uint32_t i = 0; i < needs->count; i++)
		*map_slot(puzzle->arena, &by_spec, needs->at[i].spec,
		          hash_text(needs->at[i].spec)) = i;
	reserve_clauses(puzzle, node, node->pack->rules.count + needs->count);
	LIST_EACH (rule, &node->pack->rules) {
		struct clause clause = {
			.kind = rule->kind, .owner = node, .text = rule->spec.text, .rule = rule
		};
		if (rule->kind != RULE_CONFLICTS) {
			if (rule->kind > RULE_CONFLICTS || !node->expanded)
				continue;
			const uint32_t had = map_get(&by_spec, clause.text, hash_text(clause.text));
			if (had < needs->count) {
				has_rule[had] = true;
				clause.former = need_target(puzzle, node->family, &needs->at[had]);
			}
			clause.excused = is_excused(puzzle, node, rule, clause.former);
		}
		clause.group = clause.excused ? NULL : group_of(puzzle, &rule->spec);
		if (!is_repeat(&clause))
			add_clause(puzzle, clause);
	}
	if (node_company(node))
		keep_needs(puzzle, node, needs, has_rule);
}

static void expand(struct puzzle *puzzle, struct node *node)
{
	node->expanded = true;
	if (node->pack) {
		add_rules(puzzle, node);
	} else if (node->family->member) {
		const need_list *needs = &node->family->member->needs;
		reserve_clauses(puzzle, node, needs->count);
		keep_needs(puzzle, node, needs, NULL);
	}
}

static void add_goals(struct puzzle *puzzle)
{
	reserve_clauses(puzzle, puzzle->root, puzzle->goals.count);
	LIST_EACH (goal, &puzzle->goals) {
		struct clause clause = { .kind = RULE_REQUIRES,
			                 .excused = goal->excused,
			                 .owner = puzzle->root,
			                 .text = goal->spec.text };
		if (goal->meant)
			clause.former = puzzle_family(puzzle, &goal->meant->id);
		if (goal->pinned) {
			clause.group = new_group(puzzle, &goal->spec);
			add_option(puzzle, clause.group, goal->pinned, 0, false);
		} else if (!goal->excused) {
			clause.group = group_of(puzzle, &goal->spec);
		}
		add_clause(puzzle, clause);
	}
}

static bool has_conflicts(const struct pack *pack)
{
	size_t count = pack->rules.count;
	while (count && pack->rules.at[count - 1].kind > RULE_CONFLICTS)
		count--;
	return count && pack->rules.at[count - 1].kind == RULE_CONFLICTS;
}

void puzzle_finish(struct puzzle *puzzle)
{
	add_goals(puzzle);
	while (puzzle->unexpanded.count)
		expand(puzzle, puzzle->unexpanded.at[--puzzle->unexpanded.count]);
	/* Of the other loaded packs, only those matter that can forbid or favour a new one. */
	const bool weighs_parents = puzzle->weighs_parents;
	LIST_EACH (member, &puzzle->homes[HOME_BASE].state->members) {
		const bool forbids = member->pack && has_conflicts(member->pack);
		if (!forbids && !weighs_parents)
			continue;
		struct node *node = puzzle_family(puzzle, &member->id)->seated;
		if (forbids && node->fixed && !node->expanded)
			add_rules(puzzle, node);
	}
}
