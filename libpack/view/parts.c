/* What the table says about one pack and its files. */
#include "libpack/common/hash.h"
#include "libpack/view/view.h"

#include <string.h>

static const struct view_pack empty_part;

uint32_t amendment_of(const pack_view *view, uint32_t number)
{
	uint32_t low = 0, high = view->amended_count;
	while (low < high) {
		const uint32_t middle = low + (high - low) / 2;
		if (view->amended[middle] == number)
			return middle;
		if (view->amended[middle] < number)
			low = middle + 1;
		else
			high = middle;
	}
	return NOT_AMENDED;
}

const struct view_pack *part_of(const pack_view *view, uint32_t number)
{
	const uint32_t index = amendment_of(view, number);
	if (index != NOT_AMENDED)
		return part_of(view->changes, index);
	const struct view_pack *part = image_at(
		&view->files, (uint64_t)view->table->packs[number] * VIEW_UNIT, sizeof *part);
	return part ? part : &empty_part;
}

/* Of the view's two tables, the one that `inside` points into. */
static const pack_view *table_around(const pack_view *view, const void *inside)
{
	const pack_view *changes = view->changes;
	return changes && (uintptr_t)inside - (uintptr_t)changes->files.bytes < changes->files.size
	               ? changes
	               : view;
}

static uint64_t offset_of(const pack_view *view, const struct view_pack *part)
{
	return part == &empty_part ? view->files.size
	                           : (uint64_t)((const char *)part - view->files.bytes);
}

const char *part_text(const pack_view *view, const struct view_pack *part, uint32_t at)
{
	view = table_around(view, part);
	const char *text = image_at(&view->files, offset_of(view, part) + at, 1);
	return text ? text : "";
}

const void *part_item(const pack_view *view, const struct view_pack *part, struct view_array array,
                      size_t index, size_t size)
{
	if (index >= array.count || array.at % VIEW_UNIT)
		return NULL;
	view = table_around(view, part);
	return image_at(&view->files, offset_of(view, part) + array.at + (uint64_t)index * size,
	                size);
}

const pack_entry *part_placeholder(const pack_view *view, uint32_t number)
{
	if (!has_faults(view))
		return NULL;
	const struct view_pack *part = part_of(view, number);
	view = table_around(view, part);
	return part->fault_code
	               ? file_at(view, (offset_of(view, part) + part->placeholder) / VIEW_UNIT)
	               : NULL;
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

const char *part_path(const pack_view *view, const struct view_pack *part)
{
	return view->frozen ? view->frozen->path : part_text(view, part, part->path);
}

bool part_is_complete(const pack_view *view, uint32_t number, pack_error *error)
{
	const struct view_pack *part = part_of(view, number);
	return !part->fault_code ||
	       error_set(error, (int)part->fault_code, "%s", part_text(view, part, part->fault));
}

bool view_is_complete(const pack_view *view, pack_error *error)
{
	for (uint32_t i = 0; has_faults(view) && i < view->loaded_count; i++)
		if (!part_is_complete(view, loaded_at(view, i), error))
			return false;
	return true;
}

bool pack_view_check(const pack_view *view, pack_error *error)
{
	return view->frozen ? frozen_check(view, error) : view_is_complete(view, error);
}

const char *pack_loaded(const pack_view *view, size_t position)
{
	return position < view->loaded_count ? part_id(view, loaded_at(view, position)) : NULL;
}

static const char *next_text(const pack_view *view, const char *text)
{
	const char *next = text + strlen(text) + 1;
	view = table_around(view, text);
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

uint64_t pack_entry_revision(const pack_view *view, const pack_entry *entry)
{
	if (!entry)
		return 0;
	/* In a ZIP, not the place: that moves when another file changes. */
	const uint64_t contents = hash_mix(
		hash_mix(hash_mix(0, entry->flags & VIEW_EXECUTABLE), entry->size), entry->check);
	if (part_of(view, entry->pack)->archived)
		return contents | 1;
	return hash_mix(hash_mix(contents, entry->place), entry->detail) | 1;
}
