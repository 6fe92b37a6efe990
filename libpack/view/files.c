/* The files of one pack, in the order of their keys. */
#include "libpack/view/view.h"

#include <stdlib.h>
#include <string.h>

struct file_walk walk_part(const pack_view *view, uint32_t index)
{
	if (index == NOT_AMENDED)
		return (struct file_walk){ 0 };
	const struct view_array files = part_of(view, index)->files;
	const size_t fit = view->files.size / sizeof(pack_entry);
	return (struct file_walk){ view, (uint64_t)view->table->packs[index] + files.at / VIEW_UNIT,
		                   files.count < fit ? files.count : fit };
}

const pack_entry *walk_next(struct file_walk *walk)
{
	const pack_entry *file = walk->left ? file_at(walk->view, walk->ref) : NULL;
	if (!file || !file->units || strlen(file->key) != file->key_length) {
		walk->left = 0;
		return NULL;
	}
	walk->left--;
	walk->ref += file->units;
	return file;
}

static int compare_keys(const void *a, const void *b)
{
	return strcmp((*(const pack_entry *const *)a)->key, (*(const pack_entry *const *)b)->key);
}

static struct sorted_files *sort_files(const pack_view *view, uint32_t index)
{
	struct file_walk walk = walk_part(view, index);
	struct sorted_files *files = malloc(sizeof *files + walk.left * sizeof *files->at);
	if (!files)
		return NULL;
	bool is_sorted = true;
	files->count = 0;
	for (const pack_entry *file, *last = NULL; (file = walk_next(&walk)); last = file) {
		is_sorted = is_sorted && (!last || strcmp(last->key, file->key) < 0);
		files->at[files->count++] = file;
	}
	if (!is_sorted)
		qsort((void *)files->at, files->count, sizeof *files->at, compare_keys);
	return files;
}

static sorted_slot *sorted_slots(struct mapped_table *table)
{
	sorted_slot *known = table->sorted;
	if (known)
		return known;
	sorted_slot *ours = calloc((size_t)table->header->packs.count + 1, sizeof *ours);
	if (!ours || atomic_compare_exchange_strong(&table->sorted, &known, ours))
		return ours;
	free((void *)ours);
	return known;
}

/* Files are sorted on first use, so that the first lookup does not have to wait for it. */
static bool sorted_run(const pack_view *view, uint32_t index, struct file_run *run,
                       pack_error *error)
{
	sorted_slot *slots = sorted_slots(view->table);
	if (!slots)
		return error_memory(error);
	struct sorted_files *sorted = slots[index];
	if (!sorted) {
		struct sorted_files *ours = sort_files(view, index);
		if (!ours)
			return error_memory(error);
		if (atomic_compare_exchange_strong(&slots[index], &sorted, ours))
			sorted = ours;
		else
			free(ours);
	}
	*run = (struct file_run){ sorted->at, sorted->count };
	return true;
}

bool part_files(const pack_view *view, uint32_t number, struct file_slice *files, pack_error *error)
{
	const uint32_t index = amendment_of(view, number);
	*files = (struct file_slice){ 0 };
	return sorted_run(without_changes(view), number, &files->base, error) &&
	       (index == NOT_AMENDED || sorted_run(view->changes, index, &files->changed, error));
}

/* How many files compare to `prefix` as less than `bound`. */
static size_t count_below(struct file_run run, const char *prefix, size_t length, int bound)
{
	size_t low = 0, high = run.count;
	while (low < high) {
		const size_t middle = low + (high - low) / 2;
		if (strncmp(run.at[middle]->key, prefix, length) < bound)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct file_run skip(struct file_run run, size_t count)
{
	return count ? (struct file_run){ run.at + count, run.count - count } : run;
}

static struct file_run run_under(struct file_run run, const char *prefix, size_t length)
{
	run = skip(run, count_below(run, prefix, length, 0));
	run.count = count_below(run, prefix, length, 1);
	return run;
}

struct file_slice files_under(struct file_slice files, const char *prefix, size_t length)
{
	return (struct file_slice){ run_under(files.base, prefix, length),
		                    run_under(files.changed, prefix, length) };
}

struct file_slice files_after(struct file_slice files, const char *prefix, size_t length)
{
	return (struct file_slice){
		skip(files.base, count_below(files.base, prefix, length, 1)),
		skip(files.changed, count_below(files.changed, prefix, length, 1)),
	};
}

static const pack_entry *take_first(struct file_run *run)
{
	run->count--;
	return *run->at++;
}

const pack_entry *files_next(struct file_slice *files)
{
	while (files->changed.count) {
		const int order =
			files->base.count ? compare_keys(files->base.at, files->changed.at) : 1;
		if (order < 0)
			break;
		files->base = skip(files->base, order == 0);
		const pack_entry *file = take_first(&files->changed);
		if (!(file->flags & VIEW_REMOVED))
			return file;
	}
	return files->base.count ? take_first(&files->base) : NULL;
}
