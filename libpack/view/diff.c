/* What differs between the merged trees of two views. Only these files can: those that changed
 * within a pack, and those of the packs that came, went or moved. Each is looked up in both. */
#include "libpack/view/diff.h"

#include "libpack/view/matches.h"
#include "libpack/view/view.h"

#include <stdlib.h>
#include <string.h>

struct diff {
	const pack_view *before, *after;
	void (*compare)(struct diff *diff, const pack_entry *file); /* for one that may differ */
	struct match_list keys;
	bool has_other_paths;
};

/* A pack that both views have loaded, by its number in each. */
struct common_pack {
	uint32_t before, after;
	/* The run of packs in unchanged order that ends here and has the most files. */
	uint64_t files;
	struct common_pack *previous;
	bool stays;
};

static void compare_winners(struct diff *diff, const pack_entry *file)
{
	const pack_view *before = diff->before, *after = diff->after;
	const pack_entry *old = winner_at(before, file->key, file->key_length);
	const pack_entry *new = winner_at(after, file->key, file->key_length);
	if (pack_entry_revision(before, old) != pack_entry_revision(after, new) ||
	    (old && strcmp(pack_entry_id(before, old), pack_entry_id(after, new)) != 0))
		matches_add(&diff->keys,
		            (struct view_match){ .key = file->key, .length = file->key_length });
}

static void compare_paths(struct diff *diff, const pack_entry *file)
{
	const pack_entry *old = file_in_pack(diff->before, file->pack, file->key, file->key_length);
	const pack_entry *new = file_in_pack(diff->after, file->pack, file->key, file->key_length);
	diff->has_other_paths |= old && new ? strcmp(pack_entry_path(diff->before, old),
	                                             pack_entry_path(diff->after, new)) != 0
	                                    : old != new;
}

/* ---- Within a pack ---- */

/* A pack's files in one of a view's two tables. */
struct side {
	struct file_walk walk;
	uint32_t number;
	bool archived;
};

static struct side side_of(const pack_view *view, uint32_t number, bool of_changes)
{
	return (struct side){ of_changes ? walk_part(view->changes, amendment_of(view, number))
		                         : walk_part(without_changes(view), number),
		              number, part_of(view, number)->archived };
}

static bool is_same_file(const struct side *before, const pack_entry *old, const struct side *after,
                         const pack_entry *new)
{
	return new && old->size == new->size && old->check == new->check &&
	       old->flags == new->flags && before->archived == after->archived &&
	       (before->archived || (old->place == new->place && old->detail == new->detail)) &&
	       strcmp(pack_entry_path(before->walk.view, old),
	              pack_entry_path(after->walk.view, new)) == 0;
}

static const pack_entry *file_with_same_key(const struct side *side, const pack_entry *file)
{
	const pack_view *table = side->walk.view;
	return owner_numbered(table, owners_of(table, file->key, file->key_length), side->number);
}

/* Files keep their order from one table to the next, so most come in pairs and need no lookup. */
static void compare_sides(struct diff *diff, struct side before, struct side after)
{
	const pack_entry *old = walk_next(&before.walk), *new = walk_next(&after.walk);
	while (old || new) {
		if (old && is_same_file(&before, old, &after, new)) {
			old = walk_next(&before.walk);
			new = walk_next(&after.walk);
		} else if (old && (!new || !is_same_file(&before, old, &after,
		                                         file_with_same_key(&after, old)))) {
			diff->compare(diff, old);
			old = walk_next(&before.walk);
		} else {
			diff->compare(diff, new);
			new = walk_next(&after.walk);
		}
	}
}

static void compare_pack(struct diff *diff, uint32_t old, uint32_t new)
{
	const pack_view *before = diff->before, *after = diff->after;
	if (part_of(before, old)->revision == part_of(after, new)->revision)
		return;
	if (before->table != after->table || old != new)
		compare_sides(diff, side_of(before, old, false), side_of(after, new, false));
	compare_sides(diff, side_of(before, old, true), side_of(after, new, true));
}

static void compare_all_files(struct diff *diff, const pack_view *view, uint32_t number)
{
	for (int of_changes = 0; of_changes <= 1; of_changes++) {
		struct file_walk walk = side_of(view, number, of_changes).walk;
		for (const pack_entry *file; (file = walk_next(&walk));)
			diff->compare(diff, file);
	}
}

/* ---- Between packs ---- */

static void compare_amended(struct diff *diff, const pack_view *view)
{
	for (uint32_t i = 0; i < view->amended_count; i++) {
		const uint32_t number = view->amended[i];
		if (number < view->pack_count && part_rank(view, number) &&
		    (view == diff->after || amendment_of(diff->after, number) == NOT_AMENDED))
			compare_pack(diff, number, number);
	}
}

/* False if the views differ in more than their changes. */
static bool compare_changes(struct diff *diff)
{
	if (without_changes(diff->before) != without_changes(diff->after))
		return false;
	compare_amended(diff, diff->before);
	compare_amended(diff, diff->after);
	return true;
}

/* The number in `other` of the loaded pack with this one's id; false if there is none. */
static bool find_loaded(const pack_view *view, uint32_t number, const pack_view *other,
                        uint32_t *found)
{
	const char *id = part_id(view, number);
	struct provider provider;
	if (!provider_find(other, id, strlen(id), &provider) || provider.name->kind != VIEW_ID ||
	    strcmp(part_id(other, provider.number), id) != 0)
		return false;
	*found = provider.number;
	return true;
}

static struct common_pack *heavier(struct common_pack *a, struct common_pack *b)
{
	return !a || (b && b->files > a->files) ? b : a;
}

/* Finds the increasing subsequence of earlier ranks that has the most files. Its packs can be said
 * to stay while the others move. `best` is a Fenwick tree by that rank. */
static void mark_staying(const pack_view *before, struct common_pack *packs, size_t count,
                         struct common_pack **best)
{
	struct common_pack *last = NULL;
	for (struct common_pack *pack = packs; pack < packs + count; pack++) {
		const size_t rank = part_rank(before, pack->before);
		for (size_t at = rank - 1; at; at &= at - 1)
			pack->previous = heavier(pack->previous, best[at]);
		pack->files = (pack->previous ? pack->previous->files : 0) + 1 +
		              part_of(without_changes(before), pack->before)->files.count;
		for (size_t at = rank; at <= before->loaded_count; at += at & -at)
			best[at] = heavier(best[at], pack);
		last = heavier(last, pack);
	}
	for (; last; last = last->previous)
		last->stays = true;
}

static void compare_loaded(struct diff *diff, struct common_pack *packs, struct common_pack **best,
                           bool *is_common)
{
	const pack_view *before = diff->before, *after = diff->after;
	size_t count = 0;
	for (uint32_t i = 0; i < after->loaded_count; i++) {
		packs[count].after = loaded_at(after, i);
		if (find_loaded(after, loaded_at(after, i), before, &packs[count].before))
			is_common[part_rank(before, packs[count++].before)] = true;
		else
			compare_all_files(diff, after, loaded_at(after, i));
	}
	for (uint32_t i = 0; i < before->loaded_count; i++)
		if (!is_common[i + 1])
			compare_all_files(diff, before, loaded_at(before, i));
	mark_staying(before, packs, count, best);
	for (const struct common_pack *pack = packs; pack < packs + count; pack++) {
		compare_pack(diff, pack->before, pack->after);
		if (!pack->stays)
			compare_all_files(diff, after, pack->after);
	}
}

static bool compare_orders(struct diff *diff, pack_error *error)
{
	const size_t ranks = (size_t)diff->before->loaded_count + 1;
	struct common_pack *packs = calloc((size_t)diff->after->loaded_count + 1, sizeof *packs);
	struct common_pack **best = calloc(ranks, sizeof *best);
	bool *is_common = calloc(ranks, sizeof *is_common);
	const bool ok = packs && best && is_common;
	if (ok)
		compare_loaded(diff, packs, best, is_common);
	free(packs);
	free((void *)best);
	free(is_common);
	return ok || error_memory(error);
}

bool pack_view_diff(const pack_view *before, const pack_view *after, pack_change_fn *visit,
                    void *context, pack_error *error)
{
	static const pack_view nothing;
	if (!after || !visit)
		return error_set(error, PACK_ERROR_USAGE,
		                 "pack_view_diff() needs a later view and a visitor");
	struct diff diff = { .before = before ? before : &nothing,
		             .after = after,
		             .compare = compare_winners };
	const bool ok = (compare_changes(&diff) || compare_orders(&diff, error)) &&
	                matches_sort(&diff.keys, error);
	bool stopped = false;
	for (size_t i = 0; ok && !stopped && i < diff.keys.count;
	     i = matches_group_end(&diff.keys, i)) {
		const struct view_match *key = &diff.keys.at[i];
		const pack_entry *old = winner_at(diff.before, key->key, key->length);
		const pack_entry *new = winner_at(after, key->key, key->length);
		stopped = !visit(context,
		                 new ? pack_entry_path(after, new)
		                     : pack_entry_path(diff.before, old),
		                 old, new);
	}
	matches_free(&diff.keys);
	return ok && (stopped || view_is_complete(after, error));
}

bool views_have_same_paths(const pack_view *before, const pack_view *after)
{
	struct diff diff = { .before = before, .after = after, .compare = compare_paths };
	return compare_changes(&diff) && !diff.has_other_paths;
}
