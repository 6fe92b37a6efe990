#include "cli/merged/export_record.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define MAGIC "packd export "
#define HEADER MAGIC "1\n"

void export_record_add(struct export_record *record, const struct exported *entry)
{
	buffer_add(&record->memory, entry, sizeof *entry);
	record->at = (void *)record->memory.data;
	record->count = record->memory.length / sizeof *entry;
}

static int compare_paths(const void *a, const void *b)
{
	return strcmp(((const struct exported *)a)->path, ((const struct exported *)b)->path);
}

void export_record_sort(struct export_record *record)
{
	if (record->count)
		qsort(record->at, record->count, sizeof *record->at, compare_paths);
}

const struct exported *export_record_find(const struct export_record *record, const char *path)
{
	const struct exported wanted = { .path = path };
	const struct exported *found = record->count ? bsearch(&wanted, record->at, record->count,
	                                                       sizeof wanted, compare_paths)
	                                             : NULL;
	while (found && found > record->at && compare_paths(found - 1, found) == 0)
		found--;
	return found;
}

/* The record lies in a folder that anyone may have written, and it says what to remove. */
static bool stays_inside(const char *path)
{
	for (;; path++) {
		const size_t length = strcspn(path, "/");
		if (length <= 2 && strspn(path, ".") == length)
			return false;
		path += length;
		if (!*path)
			return true;
	}
}

static bool parse_entry(const char *text, struct exported *entry)
{
	uint64_t *const numbers[] = { &entry->size,  &entry->digest,      &entry->revision,
		                      &entry->inode, &entry->modified_ns, &entry->changed_ns };
	if ((*text != 'f' && *text != 'd') || text[1] != ' ')
		return false;
	entry->is_folder = *text == 'd';
	text += 2;
	for (size_t i = 0; i < COUNT_OF(numbers); i++) {
		const size_t length = strspn(text, "0123456789abcdef");
		if (!length || length > 16 || text[length] != ' ')
			return false;
		*numbers[i] = strtoull(text, NULL, 16);
		text += length + 1;
	}
	entry->path = text;
	return strlen(text) < PATH_MAX && stays_inside(text);
}

bool export_record_parse(struct export_record *record, const char *text, size_t size,
                         pack_error *error)
{
	if (strncmp(text, MAGIC, strlen(MAGIC)) != 0)
		return error_set(error, PACK_ERROR_DAMAGED, "it is not the record of an export");
	if (strncmp(text, HEADER, strlen(HEADER)) != 0)
		return error_set(error, PACK_ERROR_VERSION, "it has a later format than 1");
	for (size_t at = strlen(HEADER), length; at < size; at += length + 1) {
		struct exported entry;
		length = strlen(text + at);
		if (at + length == size || !parse_entry(text + at, &entry))
			return error_set(error, PACK_ERROR_DAMAGED, "it is damaged at byte %zu",
			                 at);
		export_record_add(record, &entry);
	}
	export_record_sort(record);
	return !record->memory.failed || error_memory(error);
}

void export_record_format(const struct export_record *record, struct buffer *out)
{
	buffer_add_text(out, HEADER);
	for (size_t i = 0; i < record->count; i++) {
		const struct exported *entry = &record->at[i];
		buffer_printf(out,
		              "%c %" PRIx64 " %" PRIx64 " %" PRIx64 " %" PRIx64 " %" PRIx64
		              " %" PRIx64 " %s",
		              entry->is_folder ? 'd' : 'f', entry->size, entry->digest,
		              entry->revision, entry->inode, entry->modified_ns, entry->changed_ns,
		              entry->path);
		buffer_add(out, "", 1);
	}
}
