/* What the table says about one pack and its files. */
#include "libpack/view/view.h"

#include <stdlib.h>
#include <string.h>

static const struct view_pack empty_part;

const struct view_pack *part_of(const pack_view *view, uint32_t number)
{
	const struct view_pack *part = image_at(
		&view->files, (uint64_t)view->table->packs[number] * VIEW_UNIT, sizeof *part);
	return part ? part : &empty_part;
}

static uint64_t offset_of(const pack_view *view, const struct view_pack *part)
{
	return part == &empty_part ? view->files.size
	                           : (uint64_t)((const char *)part - view->files.bytes);
}

const char *part_text(const pack_view *view, const struct view_pack *part, uint32_t at)
{
	const char *text = image_at(&view->files, offset_of(view, part) + at, 1);
	return text ? text : "";
}

const void *part_item(const pack_view *view, const struct view_pack *part, struct view_array array,
                      size_t index, size_t size)
{
	if (index >= array.count || array.at % VIEW_UNIT)
		return NULL;
	return image_at(&view->files, offset_of(view, part) + array.at + (uint64_t)index * size,
	                size);
}

const char *part_listed_text(const pack_view *view, const struct view_pack *part,
                             struct view_array array, size_t index)
{
	const uint32_t *at = PART_ITEM(view, part, array, index, uint32_t);
	return at ? part_text(view, part, *at) : NULL;
}

const char *part_id(const pack_view *view, uint32_t number)
{
	const struct view_pack *part = part_of(view, number);
	const struct view_name *id = PART_ITEM(view, part, part->names, 0, struct view_name);
	return id ? part_text(view, part, id->text) : "";
}

bool part_is_complete(const pack_view *view, uint32_t number, pack_error *error)
{
	const struct view_pack *part = part_of(view, number);
	return !part->fault_code ||
	       error_set(error, (int)part->fault_code, "%s", part_text(view, part, part->fault));
}

bool pack_view_check(const pack_view *view, pack_error *error)
{
	for (uint32_t i = 0; view->table->header->fault_count && i < view->loaded_count; i++)
		if (!part_is_complete(view, view->loaded[i], error))
			return false;
	return true;
}

const char *pack_loaded(const pack_view *view, size_t position)
{
	return position < view->loaded_count ? part_id(view, view->loaded[position]) : NULL;
}

static const char *next_text(const pack_view *view, const char *text)
{
	const char *next = text + strlen(text) + 1;
	return next < view->files.bytes + view->files.size ? next : text;
}

const char *pack_entry_id(const pack_view *view, const pack_entry *entry)
{
	return entry ? part_id(view, entry->pack) : NULL;
}

const char *pack_entry_path(const pack_view *view, const pack_entry *entry)
{
	if (!entry)
		return NULL;
	return entry->flags & VIEW_SPELLED ? next_text(view, entry->key) : entry->key;
}

const char *entry_disk_path(const pack_view *view, const pack_entry *entry)
{
	const char *path = pack_entry_path(view, entry);
	return entry->flags & VIEW_DISK_PATH ? next_text(view, path) : path;
}

uint64_t pack_entry_size(const pack_view *view, const pack_entry *entry)
{
	(void)view;
	return entry ? entry->size : 0;
}

static int compare_keys(const void *a, const void *b)
{
	return strcmp((*(const pack_entry *const *)a)->key, (*(const pack_entry *const *)b)->key);
}

static struct sorted_files *sort_files(const pack_view *view, uint32_t number)
{
	const struct view_pack *part = part_of(view, number);
	const size_t fit = view->files.size / sizeof(pack_entry);
	const size_t most = part->files.count < fit ? part->files.count : fit;
	struct sorted_files *files = malloc(sizeof *files + most * sizeof *files->at);
	if (!files)
		return NULL;
	uint64_t ref = (offset_of(view, part) + part->files.at) / VIEW_UNIT;
	for (files->count = 0; files->count < most; files->count++) {
		const pack_entry *file = file_at(view, ref);
		if (!file || !file->units || strlen(file->key) != file->key_length)
			break;
		files->at[files->count] = file;
		ref += file->units;
	}
	qsort((void *)files->at, files->count, sizeof *files->at, compare_keys);
	return files;
}

/* Files are sorted on first use, so that the first lookup does not have to wait for it. */
bool part_files(const pack_view *view, uint32_t number, struct file_slice *files, pack_error *error)
{
	struct sorted_files *sorted = view->table->sorted[number];
	if (!sorted) {
		struct sorted_files *ours = sort_files(view, number);
		if (!ours)
			return error_memory(error);
		if (atomic_compare_exchange_strong(&view->table->sorted[number], &sorted, ours))
			sorted = ours;
		else
			free(ours);
	}
	*files = (struct file_slice){ sorted->at, sorted->count };
	return true;
}

/* How many files compare to `prefix` as less than `bound`. */
static size_t count_below(struct file_slice files, const char *prefix, size_t length, int bound)
{
	size_t low = 0, high = files.count;
	while (low < high) {
		const size_t middle = low + (high - low) / 2;
		if (strncmp(files.at[middle]->key, prefix, length) < bound)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct file_slice files_under(struct file_slice files, const char *prefix, size_t length)
{
	const size_t before = count_below(files, prefix, length, 0);
	files.at += before;
	files.count -= before;
	files.count = count_below(files, prefix, length, 1);
	return files;
}
