/* Rules that cannot be met. Solving for each pack would take quadratic time, so the graph settles
 * what it can, and the resolver is asked only where packs may rule each other out. */
#include "daemon/inspect/check/graph.h"

#include "daemon/order/resolve/resolve.h"
#include "daemon/order/state/match.h"
#include "daemon/support/suggest.h"

#include <inttypes.h>

enum {
	SUGGESTION_BUDGET = 2000000, /* names compared */
	SOLVING_BUDGET = 2000000, /* edges that the resolver is given, and more for each vertex */
	SOLVING_PER_VERTEX = 16
};

struct inquiry {
	struct checker *checker;
	struct graph graph;
	size_t compared;
	struct arena *scratch;
	size_t budget;
	uint32_t *seen_by; /* one more than the last subject whose requirements led here */
	bool *proven;
	size_t unsolved;
};

static const char *hint_for(struct inquiry *inquiry, const struct name *name)
{
	const struct pack_run packs = inquiry->checker->catalog->packs;
	struct suggestions near = { .key = name->key };
	for (size_t i = 0; i < packs.count && inquiry->compared < SUGGESTION_BUDGET; i++) {
		suggestions_offer(&near, packs.at[i]->id.text, packs.at[i]->id.key);
		LIST_EACH (offer, &packs.at[i]->offers)
			suggestions_offer(&near, offer->name.text, offer->name.key);
		inquiry->compared += 1 + packs.at[i]->offers.count;
	}
	const char *names = suggestions_text(inquiry->scratch, &near);
	return names ? arena_printf(inquiry->scratch, "; did you mean %s?", names) : "";
}

/* Why no valid pack fits a spec; NULL if one does. */
static const char *why_unmet(struct inquiry *inquiry, const struct spec *spec)
{
	struct arena *scratch = inquiry->scratch;
	struct reading known = term_read(inquiry->checker->catalog, spec->terms);
	for (size_t i = 0; i < spec->count; i++) {
		const struct reading reading =
			term_read(inquiry->checker->catalog, &spec->terms[i]);
		for (size_t k = 0; k < reading.packs.count; k++)
			if (reading_allows(&reading, reading.packs.at[k]))
				return NULL;
		if (!known.packs.count && reading.packs.count)
			known = reading;
	}
	const struct spec *misnamed =
		spec_of_misnamed(scratch, inquiry->checker->catalog, spec->text);
	if (misnamed)
		known = term_read(inquiry->checker->catalog, misnamed->terms);
	if (!known.packs.count)
		return arena_printf(scratch, "no pack has %s%s",
		                    spec->count > 1 ? "any of these names" : "that name",
		                    hint_for(inquiry, known.name));
	const struct pack *invalid = reading_invalid_copy(&known);
	if (invalid)
		return arena_printf(scratch, "%s is invalid: %s", invalid->id.text,
		                    problem_text(scratch, invalid->site.path, invalid->invalid));
	return arena_printf(scratch, "no version fits; there is only %s",
	                    reading_versions(scratch, &known));
}

static void check_own_rules(struct inquiry *inquiry, struct vertex *vertex)
{
	const struct pack *pack = vertex->pack;
	struct map required = { 0 };
	LIST_EACH (rule, &pack->rules) {
		const char *text = rule->spec.text;
		const bool is_required = rule->kind == RULE_REQUIRES;
		const char *why =
			rule->kind <= RULE_EXTRAS ? why_unmet(inquiry, &rule->spec) : NULL;
		if (why)
			checker_add(inquiry->checker, pack, rule->origin,
			            VERDICT_UNMET | (is_required ? VERDICT_ERROR : VERDICT_WARNING),
			            "%s %s, but %s",
			            rule->kind == RULE_EXTRAS ? "offers the extra"
			                                      : rule_key(rule->kind),
			            text, why);
		if (is_required)
			*map_slot(inquiry->scratch, &required, text, hash_text(text)) = 0;
		const bool absurd = rule->kind == RULE_CONFLICTS &&
		                    map_get(&required, text, hash_text(text)) != MAP_NONE;
		if (absurd)
			checker_add(inquiry->checker, pack, rule->origin, VERDICT_ERROR,
			            "conflicts with %s, which it also requires; remove one of the "
			            "rules",
			            text);
		vertex->reported = vertex->reported || absurd || (why && is_required);
	}
	arena_reset(inquiry->scratch);
}

static bool has_rival(const struct catalog *catalog, const struct pack *pack,
                      const struct spec *conflict)
{
	for (size_t i = 0; i < conflict->count; i++) {
		const struct pack_run packs = term_read(catalog, &conflict->terms[i]).packs;
		if (packs.count > 1 || (packs.count == 1 && packs.at[0] != pack))
			return true;
	}
	return false;
}

/* Whether a pack conflicts with one that exists, or a spec allows only some copies of an id. */
static bool is_choosy(const struct graph *graph, const struct vertex *vertex)
{
	const struct catalog *catalog = graph->checker->catalog;
	if (vertex->pack)
		LIST_EACH (rule, &vertex->pack->rules)
			if (rule->kind == RULE_CONFLICTS &&
			    has_rival(catalog, vertex->pack, &rule->spec))
				return true;
	/* The candidates of one id are neighbours. */
	const index_list *candidates = &vertex->candidates;
	for (size_t i = 0; i < candidates->count;) {
		const struct pack_run copies =
			catalog_copies(catalog, &graph->vertices.at[candidates->at[i]].pack->id);
		for (size_t k = 0; k < copies.count && !copies.at[k]->invalid; k++, i++)
			if (i == candidates->count ||
			    graph->vertices.at[candidates->at[i]].pack != copies.at[k])
				return true;
	}
	return false;
}

/* Flags what is choosy, and all that may come to require it. */
static bool *find_doubtful(const struct graph *graph)
{
	struct arena *arena = graph->checker->arena;
	bool *doubtful = NEW_ARRAY(arena, bool, graph->vertices.count);
	uint32_t *queue = NEW_ARRAY(arena, uint32_t, graph->vertices.count), queued = 0;
	for (uint32_t i = 0; i < graph->vertices.count; i++) {
		doubtful[i] = is_choosy(graph, &graph->vertices.at[i]);
		if (doubtful[i])
			queue[queued++] = i;
	}
	for (uint32_t next = 0; next < queued; next++) {
		LIST_EACH (user, &graph->vertices.at[queue[next]].users) {
			if (!doubtful[*user])
				queue[queued++] = *user;
			doubtful[*user] = true;
		}
	}
	return doubtful;
}

static void reach(struct inquiry *inquiry, index_list *queue, uint32_t vertex, uint32_t subject)
{
	inquiry->budget -= inquiry->budget > 0;
	if (inquiry->seen_by[vertex] != subject + 1)
		LIST_ADD(inquiry->scratch, queue, vertex);
	inquiry->seen_by[vertex] = subject + 1;
}

/* The resolver weighs every copy of an id, even if a spec allows only one. */
static void charge_copies(struct inquiry *inquiry, uint32_t vertex)
{
	const struct name *id = &inquiry->graph.vertices.at[vertex].pack->id;
	const size_t others = catalog_copies(inquiry->checker->catalog, id).count - 1;
	inquiry->budget -= others < inquiry->budget ? others : inquiry->budget;
}

/* Takes the size of a subject's requirements off the budget; false if that runs out. */
static bool can_afford(struct inquiry *inquiry, uint32_t subject)
{
	index_list queue = { 0 };
	reach(inquiry, &queue, subject, subject);
	charge_copies(inquiry, subject);
	for (size_t next = 0; next < queue.count && inquiry->budget; next++) {
		const struct vertex *vertex = &inquiry->graph.vertices.at[queue.at[next]];
		LIST_EACH (link, &vertex->links)
			if (link->rule->kind == RULE_REQUIRES)
				reach(inquiry, &queue, link->spec, subject);
		LIST_EACH (candidate, &vertex->candidates)
			reach(inquiry, &queue, *candidate, subject);
		if (vertex->candidates.count)
			charge_copies(inquiry, vertex->candidates.at[0]);
	}
	return inquiry->budget > 0;
}

static const char *exact_spec(struct arena *arena, const struct catalog *catalog,
                              const struct pack *pack)
{
	const uint64_t *numbers = pack->version.numbers;
	struct version readable;
	if (catalog_copies(catalog, &pack->id).count == 1)
		return pack->id.text;
	if (version_parse(pack->version_text, &readable))
		return arena_printf(arena, "%s=%s", pack->id.text, pack->version_text);
	return arena_printf(arena, "%s=%" PRIu64 ".%" PRIu64 ".%" PRIu64 ".%" PRIu64, pack->id.text,
	                    numbers[0], numbers[1], numbers[2], numbers[3]);
}

/* Whatever a successful load takes with it can be loaded too. */
static void solve(struct inquiry *inquiry, uint32_t subject, const struct link *blamed)
{
	const struct catalog *catalog = inquiry->checker->catalog;
	const struct pack *pack = inquiry->graph.vertices.at[subject].pack;
	arena_reset(inquiry->scratch);
	if (!can_afford(inquiry, subject)) {
		inquiry->unsolved++;
		return;
	}
	struct report report = { .arena = inquiry->scratch };
	const char *spec = exact_spec(report.arena, catalog, pack);
	struct state state;
	if (resolve_fresh(catalog, &(text_list){ &spec, 1, 1 }, &state, &report)) {
		LIST_EACH (member, &state.members) {
			inquiry->budget -= inquiry->budget > 0;
			const uint32_t vertex = graph_find(&inquiry->graph, member->pack);
			if (vertex != MAP_NONE)
				inquiry->proven[vertex] = true;
		}
		return;
	}
	if (report.code == PACK_ERROR_MEMORY)
		out_of_memory();
	checker_add(inquiry->checker, pack, blamed->rule->origin, VERDICT_ERROR | VERDICT_UNMET,
	            "%s", report.message);
}

/* A requirement that fails only through packs that are not being checked, so that no other finding
 * tells why; or NULL. */
static const struct link *blocked_from_outside(const struct graph *graph, const uint32_t *reason,
                                               const struct vertex *vertex)
{
	LIST_EACH (link, &vertex->links) {
		const index_list *candidates = &graph->vertices.at[link->spec].candidates;
		if (link->rule->kind == RULE_REQUIRES && reason[link->spec] == MAP_NONE &&
		    candidates->count && !graph->vertices.at[candidates->at[0]].is_subject)
			return link;
	}
	return NULL;
}

static bool check_solvable(struct inquiry *inquiry)
{
	const struct graph *graph = &inquiry->graph;
	const struct settlement settlement = graph_settle(graph, false);
	const bool *doubtful = find_doubtful(graph);
	/* Dependents come first: each that can be loaded proves all that it needs. */
	for (size_t i = settlement.order.count; i-- > 0;) {
		const uint32_t at = settlement.order.at[i];
		const struct vertex *vertex = &graph->vertices.at[at];
		if (!vertex->is_subject || vertex->reported || !doubtful[at] ||
		    inquiry->proven[at] || !vertex->links.count ||
		    vertex->links.at[0].rule->kind != RULE_REQUIRES)
			continue;
		if (!report_progress(inquiry->checker->report, "solving",
		                     settlement.order.count - i, settlement.order.count))
			return false;
		solve(inquiry, at, &vertex->links.at[0]);
	}
	for (uint32_t at = 0; at < graph->subject_count; at++) {
		const struct vertex *vertex = &graph->vertices.at[at];
		const struct link *link = blocked_from_outside(graph, settlement.reason, vertex);
		if (link && !vertex->reported)
			solve(inquiry, at, link);
	}
	return true;
}

bool check_rules(struct checker *checker)
{
	struct inquiry inquiry = { .checker = checker,
		                   .graph = graph_build(checker),
		                   .scratch = arena_child(checker->arena) };
	const size_t count = inquiry.graph.vertices.count;
	inquiry.budget = SOLVING_BUDGET + SOLVING_PER_VERTEX * count;
	inquiry.seen_by = NEW_ARRAY(checker->arena, uint32_t, count);
	inquiry.proven = NEW_ARRAY(checker->arena, bool, count);
	for (size_t i = 0; i < inquiry.graph.subject_count; i++)
		check_own_rules(&inquiry, &inquiry.graph.vertices.at[i]);
	check_cycles(&inquiry.graph);
	if (!check_solvable(&inquiry))
		return false;
	if (inquiry.unsolved)
		report_notice(
			checker->report,
			"%zu packs were not tried for clashes between their dependencies, as that "
			"would take too long; check fewer packs at a time to try them",
			inquiry.unsolved);
	return true;
}
