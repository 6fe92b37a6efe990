#include "daemon/order/resolve/explain.h"

#include "daemon/order/resolve/lack.h"
#include "daemon/order/resolve/resolve.h"
#include "daemon/order/resolve/wording.h"

enum { MOST_CAUSES = 4 };

/* A proof, sorted for telling. */
struct story {
	struct puzzle *puzzle;
	struct arena *arena;
	struct buffer *out;
	clause_list chain; /* the demands, depth first from the request */
	clause_list unmet; /* those of them that nothing in the catalog satisfies */
	fact_list clashes;
	node_list loaded, barred;
	LIST(const struct goal *) goals;
};

static void trace_from(struct story *story, struct clause *first, uint32_t cited)
{
	clause_list pending = { 0 };
	LIST_ADD(story->arena, &pending, first);
	while (pending.count) {
		struct clause *clause = pending.at[--pending.count];
		if (clause->stamp != cited)
			continue;
		clause->stamp = 0;
		LIST_ADD(story->arena, &story->chain, clause);
		struct group *group = clause->group;
		if (!group->options.count)
			LIST_ADD(story->arena, &story->unmet, clause);
		for (size_t i = group->stamp == cited ? 0 : group->options.count; i-- > 0;) {
			struct node *node = group->options.at[i].node;
			for (size_t j = node->stamp == cited ? 0 : node->clauses.count; j-- > 0;)
				if (node->clauses.at[j].stamp == cited)
					LIST_ADD(story->arena, &pending, &node->clauses.at[j]);
			node->stamp = cited;
		}
		group->stamp = cited;
	}
}

static bool is_told(const fact_list *clashes, const struct fact *clash)
{
	LIST_EACH (told, clashes)
		if (told->clause == clash->clause &&
		    (!told->clause ? told->node->family == clash->node->family
		                   : told->node == clash->node || told->node == clash->other))
			return true;
	return false;
}

static struct story sort_proof(struct puzzle *puzzle, const fact_list *proof)
{
	struct story story = { .puzzle = puzzle, .arena = puzzle->arena };
	const uint32_t cited = ++puzzle->stamp;
	LIST_EACH (fact, proof) {
		if (fact->other) {
			if (story.clashes.count < MOST_CAUSES && !is_told(&story.clashes, fact))
				LIST_ADD(story.arena, &story.clashes, *fact);
		} else if (fact->clause) {
			fact->clause->stamp = cited;
		} else if (fact->node->cycle) {
			LIST_ADD(story.arena, &story.barred, fact->node);
		} else if (fact->node->fixed && story.loaded.count < MOST_CAUSES) {
			LIST_ADD(story.arena, &story.loaded, fact->node);
		}
	}
	LIST_EACH (clause, &puzzle->root->clauses) {
		if (clause->stamp != cited)
			continue;
		LIST_ADD(story.arena, &story.goals, clause_goal(puzzle, clause));
		trace_from(&story, clause, cited);
	}
	LIST_EACH (fact, proof)
		if (fact->clause && fact->clause->stamp == cited)
			trace_from(&story, fact->clause, cited);
	return story;
}

static const char *node_label(const struct story *story, const struct node *node)
{
	return node->pack ? pack_label(story->arena, node->pack)
	                  : member_label(story->arena, node->family->member);
}

/* The alternative to tell of: one that is invalid rather than one that is absent. */
static struct lack first_lack(const struct story *story)
{
	const struct clause *clause = story->unmet.at[0];
	const struct spec *spec = clause->group->spec;
	for (size_t i = 0; i < spec->count; i++)
		if (term_read(story->puzzle->catalog, &spec->terms[i]).packs.count)
			return lack_of(story->puzzle, clause, &spec->terms[i]);
	return lack_of(story->puzzle, clause, spec->terms);
}

static const char *clash_cause(const struct story *story, const struct fact *clash)
{
	const struct node *one = clash->node, *other = clash->other;
	if (clash->clause) {
		const struct node *owner = clash->clause->owner;
		return arena_printf(story->arena, "%s conflicts with %s", node_label(story, owner),
		                    node_label(story, owner == one ? other : one));
	}
	if (!one->pack || !other->pack)
		return missing_text(story->arena, story->puzzle->catalog, one->family->member);
	const bool is_lower = compare_packs(&one->pack, &other->pack) > 0;
	const struct pack *lower = is_lower ? one->pack : other->pack;
	const struct pack *higher = is_lower ? other->pack : one->pack;
	if (strcmp(lower->version_text, higher->version_text) == 0)
		return arena_printf(story->arena,
		                    "only one copy of %s can be loaded, not both %s and %s",
		                    lower->id.text, higher->site.path, lower->site.path);
	return arena_printf(story->arena,
	                    "only one version of %s can be loaded, not both %s and %s",
	                    lower->id.text, lower->version_text, higher->version_text);
}

static const char *main_cause(const struct story *story)
{
	if (story->clashes.count)
		return clash_cause(story, story->clashes.at);
	if (story->unmet.count)
		return first_lack(story).cause;
	return story->barred.count ? story->barred.at[0]->cycle : "its rules cannot all be kept";
}

const char *explain_cause(struct puzzle *puzzle, const fact_list *proof)
{
	const struct story story = sort_proof(puzzle, proof);
	const char *cause = main_cause(&story);
	const struct clause *ban = story.clashes.count ? story.clashes.at->clause : NULL;
	if (ban)
		return arena_printf(story.arena, "%s (%s)", cause,
		                    rule_place(story.arena, ban->owner->pack, ban->rule));
	if (story.clashes.count || !story.unmet.count)
		return cause;
	const char *detail = first_lack(&story).detail;
	detail += strspn(detail, "\n ");
	if (!*detail || strncmp(detail, "searched", strlen("searched")) == 0)
		return cause;
	return arena_printf(story.arena, "%s; %.*s", cause, (int)strcspn(detail, "\n"), detail);
}

const char *goal_text(const struct puzzle *puzzle, const struct goal *goal)
{
	if (goal->hold)
		return arena_printf(puzzle->arena, "%s %s %s", goal->hold->holder,
		                    goal->standing ? "holds" : "asks for", goal->spec.text);
	if (goal->line)
		return arena_printf(puzzle->arena, "%s:%u lists %s", puzzle->file, goal->line,
		                    goal->pinned ? pack_label(puzzle->arena, goal->pinned)
		                                 : goal->spec.text);
	return arena_printf(puzzle->arena, "you asked for %s", goal->spec.text);
}

const char *goal_headline(const struct puzzle *puzzle, const struct goal *goal, const char *cause)
{
	struct arena *arena = puzzle->arena;
	if (goal->standing)
		return arena_printf(arena, "this would break the hold of %s on %s: %s",
		                    goal->hold->holder, goal->spec.text, cause);
	if (goal->line)
		return arena_printf(arena, "%s:%u: cannot load %s: %s", puzzle->file, goal->line,
		                    goal->spec.text, cause);
	return arena_printf(arena, "cannot %s %s: %s", goal->hold ? "hold" : "load",
	                    goal->spec.text, cause);
}

/* The last one asked for; if the proof has none, a loaded pack that was named has a broken rule. */
static const struct goal *refused_goal(const struct story *story)
{
	const struct puzzle *puzzle = story->puzzle;
	if (story->goals.count)
		return story->goals.at[story->goals.count - 1];
	LIST_EACH (node, &story->loaded)
		LIST_EACH (membership, &(*node)->memberships)
			LIST_EACH (demand, &membership->group->demands)
				if ((*demand)->owner == puzzle->root)
					return clause_goal(puzzle, *demand);
	return puzzle->goals.at;
}

static void write_lacks(const struct story *story, const struct clause *clause, const char *cause)
{
	const struct spec *spec = clause->group->spec;
	const bool ends_chain =
		spec->count == 1 && story->chain.at[story->chain.count - 1] == clause;
	for (size_t i = 0; i < spec->count && i < MOST_CAUSES; i++) {
		if (term_candidates(story->arena, story->puzzle->catalog, &spec->terms[i]).count)
			continue;
		const struct lack lack = lack_of(story->puzzle, clause, &spec->terms[i]);
		if (!ends_chain || strcmp(lack.cause, cause) != 0)
			buffer_printf(story->out, "\n  %s", lack.cause);
		buffer_add_text(story->out, lack.detail);
	}
}

static void write_chain(const struct story *story, const char *cause)
{
	const size_t count = story->chain.count;
	for (size_t i = 0; i < count; i = next_shown(story->out, "\n  ", i, count)) {
		const struct clause *clause = story->chain.at[i];
		const struct goal *goal = clause_goal(story->puzzle, clause);
		if (!goal)
			buffer_printf(story->out, "\n  %s",
			              rule_text(story->arena, clause->owner->pack, clause->rule));
		else if (count > 1 || goal->hold || story->clashes.count)
			buffer_printf(story->out, "\n  %s", goal_text(story->puzzle, goal));
		write_lacks(story, clause, cause);
	}
	LIST_EACH (clash, &story->clashes)
		if (clash->clause)
			buffer_printf(story->out, "\n  %s",
			              rule_text(story->arena, clash->clause->owner->pack,
			                        clash->clause->rule));
}

/* Of the packs that need a loaded one, the one to blame is one that its rival would not do for. */
static void blame_user(const struct story *story, const struct node *node, struct trail *trails)
{
	const struct state *base = story->puzzle->homes[HOME_BASE].state;
	const uint32_t place = node->family->place;
	const struct pack *rival = NULL;
	LIST_EACH (clash, &story->clashes)
		if (!clash->clause && clash->node->family == node->family)
			rival = (clash->node == node ? clash->other : clash->node)->pack;
	if (!rival)
		return;
	const struct trail *around = state_trails(story->arena, base, place);
	const user_list users = state_users(story->arena, base)[place];
	LIST_EACH (user, &users) {
		const bool is_reached = around[user->member].from != MAP_NONE ||
		                        base->members.at[user->member].wants.count;
		if (!is_reached || user->need->kind != RULE_REQUIRES ||
		    text_allows(story->arena, story->puzzle->catalog, user->need->spec, rival))
			continue;
		memcpy(trails, around, base->members.count * sizeof *trails);
		trails[place] = (struct trail){ user->member, user->need };
		return;
	}
}

/* Returns a loaded pack that is in the way, or NULL. */
static const struct node *write_loaded(const struct story *story, const struct goal *goal)
{
	const struct state *base = story->puzzle->homes[HOME_BASE].state;
	const struct node *obstacle = NULL;
	LIST_EACH (each, &story->loaded) {
		const struct node *node = *each;
		if (node->named && !story->goals.count)
			continue;
		obstacle = node;
		struct trail *trails = state_trails(story->arena, base, MAP_NONE);
		blame_user(story, node, trails);
		buffer_printf(story->out, "\n  but %s %s, because", node_label(story, node),
		              !node->pack      ? "keeps its place"
		              : goal->standing ? "would be loaded"
		                               : "is loaded");
		trail_write(story->arena, story->out, "\n    ", base, trails, node->family->place);
	}
	return obstacle;
}

/* The rule that an author could give up: a conflict, or else the last one that names versions. */
static const char *place_to_edit(const struct story *story)
{
	const struct clause *found = NULL;
	LIST_EACH (clause, &story->chain)
		if ((*clause)->rule && (!found || (*clause)->rule->spec.terms->bound_count ||
		                        (*clause)->rule->spec.terms->exact))
			found = *clause;
	LIST_EACH (clash, &story->clashes)
		found = clash->clause ? clash->clause : found;
	return found ? rule_place(story->arena, found->owner->pack, found->rule) : NULL;
}

static void write_remedies(const struct story *story, const struct goal *goal,
                           const struct node *obstacle)
{
	struct arena *arena = story->arena;
	struct buffer *out = story->out;
	const struct goal *first = story->goals.count ? story->goals.at[0] : goal;
	if (first->standing)
		buffer_printf(out, "\n  try: %s", hold_remedy(arena, first->hold));
	else if (obstacle && goal->hold)
		buffer_printf(out, "\n  try: packctl unload --cascade %s",
		              shell_word(arena, obstacle->family->id->text));
	else if (obstacle)
		buffer_printf(out, "\n  try: packctl load --replace %s",
		              shell_word(arena, goal->spec.text));
	else if (first != goal)
		buffer_printf(out, "\n  try: leave out %s or %s", first->spec.text,
		              goal->spec.text);
	if (story->unmet.count)
		buffer_printf(out, "\n  try: %s", first_lack(story).remedy);
	else if (place_to_edit(story))
		buffer_printf(out, "\n  try: change the rule at %s", place_to_edit(story));
}

const char *explain_refusal(struct puzzle *puzzle, const fact_list *proof)
{
	struct story story = sort_proof(puzzle, proof);
	story.out = arena_buffer(story.arena);
	const struct goal *goal = refused_goal(&story);
	const char *cause = main_cause(&story);
	buffer_add_text(story.out, goal_headline(puzzle, goal, cause));
	write_chain(&story, cause);
	write_remedies(&story, goal, write_loaded(&story, goal));
	return buffer_text(story.out);
}
