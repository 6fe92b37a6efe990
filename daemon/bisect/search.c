/* A pack comes after those that it requires, so every prefix of the order keeps the rules. Halving
 * finds the pack with which a prefix first fails. If that pack does not fail alone, it stays
 * loaded, and halving finds the next one among those before it. */
#include "daemon/bisect/search.h"

#include <string.h>

enum { MOST_SKIPS_IN_A_ROW = 12, FINAL_CHECKS = 3 };

struct search {
	struct arena *arena;
	const struct bisect_record *record;
	const index_list *required, *users;
	size_t count; /* of members */
	const char *nothing;
	bool *is_taken;         /* for each trial of the record: the search has used it */
	struct map known;       /* the latest verdict of each set among those */
	const char *good, *bad; /* the cause is in the second and not in the first */
	char *culprits;         /* so far */
	struct bisect_result result;
};

/* ---- Sets ---- */

static bool same_set(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

static char *set_without(const struct search *search, const char *set, const char *others)
{
	char *rest = arena_text(search->arena, set);
	for (size_t i = 0; i < search->count; i++)
		if (others[i] == '1')
			rest[i] = '0';
	return rest;
}

/* `base` and `start`, and all that `edges` lead to from `start`. */
static const char *set_reach(const struct search *search, const char *base, const char *start,
                             const index_list *edges)
{
	char *set = arena_text(search->arena, base);
	index_list pending = { 0 };
	for (uint32_t i = 0; i < search->count; i++)
		if (start[i] == '1')
			LIST_ADD(search->arena, &pending, i);
	while (pending.count) {
		const uint32_t member = pending.at[--pending.count];
		if (set[member] == '1')
			continue;
		set[member] = '1';
		LIST_EACH (other, &edges[member])
			LIST_ADD(search->arena, &pending, *other);
	}
	return set;
}

static const char *with_required(const struct search *search, const char *set)
{
	return set_reach(search, search->nothing, set, search->required);
}

static const char *without_users(const struct search *search, const char *set, const char *gone)
{
	return set_without(search, set, set_reach(search, search->nothing, gone, search->users));
}

/* `size` members of the set, after its `first`. */
static const char *set_slice(const struct search *search, const char *set, size_t first,
                             size_t size)
{
	char *slice = arena_text(search->arena, search->nothing);
	for (size_t i = 0, rank = 0; i < search->count; i++) {
		if (set[i] == '1' && rank >= first && rank < first + size)
			slice[i] = '1';
		rank += set[i] == '1';
	}
	return slice;
}

/* ---- Steps. Each returns false once it has set the result. ---- */

static bool conclude(struct search *search, enum bisect_outcome outcome, const char *set)
{
	search->result.outcome = outcome;
	search->result.set = set;
	return false;
}

/* The verdict of a run with this set that the search has not looked at yet. */
static bool ask_anew(struct search *search, const char *set, enum verdict *verdict)
{
	for (size_t i = 0; i < search->record->trials.count; i++) {
		const struct trial *trial = &search->record->trials.at[i];
		if (search->is_taken[i] || !same_set(trial->set, set))
			continue;
		search->is_taken[i] = true;
		*map_at(search->arena, &search->known, set) = *verdict = trial->verdict;
		return true;
	}
	return conclude(search, BISECT_TESTING, set);
}

/* The same, unless the set has been tried. */
static bool ask(struct search *search, const char *set, enum verdict *verdict)
{
	if (!map_has(&search->known, set))
		return ask_anew(search, set, verdict);
	*verdict = (enum verdict)map_find(&search->known, set);
	return true;
}

/* Tries all packs and none, so that a wrong command shows at once. A person has seen both. */
static bool check_ends(struct search *search)
{
	enum verdict verdict = VERDICT_SKIP;
	if (!ask(search, search->record->suspects, &verdict))
		return false;
	if (verdict == VERDICT_GOOD)
		return conclude(search, BISECT_NEVER_FAILS, search->record->suspects);
	return ask(search, search->nothing, &verdict) &&
	       (verdict != VERDICT_BAD || conclude(search, BISECT_ALWAYS_FAILS, search->nothing));
}

static bool give_up(struct search *search)
{
	const char *cleared = set_without(search, search->good, search->culprits);
	search->result.culprits = set_without(search, search->bad, cleared);
	return conclude(search, BISECT_UNDECIDED, search->bad);
}

/* Tries the good set with the first half of the `open` packs. After a skip it goes on to the bad
 * set without that half, to the other half, to quarters and so on. */
static bool split(struct search *search, const char *open)
{
	const size_t count = set_count(open);
	struct map tried = { 0 };
	size_t skips = 0;
	map_add(search->arena, &tried, search->good);
	map_add(search->arena, &tried, search->bad);
	for (size_t size = count; size > 1;) {
		size = (size + 1) / 2;
		for (size_t turn = 0; turn / 2 * size < count; turn++) {
			const char *part = set_slice(search, open, turn / 2 * size, size);
			const char *set =
				turn % 2 ? without_users(search, search->bad, part)
					 : set_reach(search, search->good, part, search->required);
			enum verdict verdict = VERDICT_SKIP;
			if (!map_add(search->arena, &tried, set))
				continue;
			if (!ask(search, set, &verdict))
				return false;
			if (verdict != VERDICT_SKIP) {
				*(verdict == VERDICT_GOOD ? &search->good : &search->bad) = set;
				return true;
			}
			if (++skips == MOST_SKIPS_IN_A_ROW)
				return give_up(search);
		}
	}
	return give_up(search);
}

/* Brings the two sets within one pack of each other. */
static bool narrow(struct search *search)
{
	for (;;) {
		const char *open = set_without(search, search->bad, search->good);
		const size_t count = set_count(open);
		search->result.runs_left = FINAL_CHECKS;
		if (count == 1)
			return true;
		for (size_t reach = 1; reach < count; reach *= 2)
			search->result.runs_left++;
		if (!split(search, open))
			return false;
	}
}

/* One false verdict would otherwise have the search blame pack after pack. */
static bool check_again(struct search *search)
{
	enum verdict verdict = VERDICT_SKIP;
	return ask_anew(search, search->bad, &verdict) &&
	       (verdict != VERDICT_GOOD || conclude(search, BISECT_FLAKY, search->bad));
}

/* Where nothing has failed, the failure of the whole was only taken for granted. */
static bool check_failure(struct search *search)
{
	enum verdict verdict = VERDICT_SKIP;
	if (!ask(search, search->bad, &verdict))
		return false;
	if (verdict == VERDICT_GOOD)
		return conclude(search, BISECT_NEVER_FAILS, search->bad);
	return verdict == VERDICT_BAD || give_up(search);
}

/* Leaves in `bad` the culprits with their dependencies. If every half passes, halving ends one run
 * early, which pays for check_again(). */
static bool find_culprits(struct search *search)
{
	char *culprits = search->culprits = arena_text(search->arena, search->nothing);
	search->good = search->nothing;
	for (bool is_first = true;; is_first = false) {
		const char *before = search->bad;
		enum verdict verdict = VERDICT_SKIP;
		if (!narrow(search) ||
		    (search->bad == before && !(is_first ? check_failure : check_again)(search)))
			return false;
		culprits[strcspn(set_without(search, search->bad, search->good), "1")] = '1';
		search->good = with_required(search, culprits);
		if (same_set(search->good, search->bad))
			return !search->record->is_automatic || check_again(search);
		if (!ask(search, search->good, &verdict))
			return false;
		if (verdict == VERDICT_BAD) {
			search->bad = search->good;
			return true;
		}
	}
}

/* Tries the culprits without each in turn, anew, since one false pass makes a pair of a single one.
 * For a single one it tries its dependencies. A set that fails even so becomes the bad one. */
static bool check_least(struct search *search)
{
	const char *culprits = search->culprits;
	const size_t count = set_count(culprits);
	search->result.may_be_fewer = false;
	for (size_t i = 0; i < count; i++) {
		const char *one = set_slice(search, culprits, i, 1);
		const char *less =
			count == 1 ? set_without(search, search->bad, one)
				   : with_required(search, set_without(search, culprits, one));
		enum verdict verdict = VERDICT_SKIP;
		search->result.runs_left = count == 1 ? 2 : count - i;
		if (!(count == 1 ? ask : ask_anew)(search, less, &verdict))
			return false;
		search->result.may_be_fewer |= count > 1 && verdict == VERDICT_SKIP;
		if (verdict == VERDICT_BAD) {
			search->bad = less;
			return set_count(less) || conclude(search, BISECT_ALWAYS_FAILS, less);
		}
	}
	return true;
}

static void run_search(struct search *search)
{
	for (;;) {
		if (!find_culprits(search))
			return;
		const char *found = search->bad;
		if (!check_least(search))
			return;
		if (search->bad == found)
			break;
		search->result.was_erratic = true;
	}
	const char *rest = without_users(search, search->record->suspects, search->culprits);
	enum verdict verdict = VERDICT_SKIP;
	search->result.runs_left = 1;
	if (set_count(search->culprits) == 1 && !ask(search, rest, &verdict))
		return;
	search->result.has_other_cause = verdict == VERDICT_BAD;
	search->result.culprits = search->culprits;
	conclude(search, BISECT_FOUND, search->bad);
}

struct bisect_result bisect_search(struct arena *arena, const struct bisect_record *record,
                                   const index_list *required)
{
	const size_t count = strlen(record->suspects);
	index_list *users = NEW_ARRAY(arena, index_list, count);
	for (uint32_t i = 0; i < count; i++)
		LIST_EACH (other, &required[i])
			LIST_ADD(arena, &users[*other], i);
	char *nothing = NEW_ARRAY(arena, char, count + 1);
	memset(nothing, '0', count);
	struct search search = { arena,
		                 record,
		                 required,
		                 users,
		                 count,
		                 nothing,
		                 .is_taken = NEW_ARRAY(arena, bool, record->trials.count),
		                 .bad = record->suspects,
		                 .result.culprits = nothing };
	if (!record->is_automatic || check_ends(&search))
		run_search(&search);
	return search.result;
}
