#include "daemon/store/archive/input.h"

#include "daemon/index/archive/archive_index.h"
#include "daemon/index/pack/pack.h"
#include "daemon/store/disk/paths.h"
#include "daemon/support/subreport.h"
#include "libpack/common/unicode.h"

#include <stdlib.h>
#include <string.h>

static bool zip_failed(const char *shown, const char *name, const pack_error *error,
                       struct report *report)
{
	if (error->code == PACK_ERROR_MEMORY)
		out_of_memory();
	if (error->code == PACK_ERROR_IO)
		return report_fail(report, error->code, "cannot read %s: %s", shown,
		                   error->message);
	return entry_unreadable(shown, name, error->message, report);
}

static int rank(char c)
{
	return c == '/' ? 1 : c ? (unsigned char)c + 1 : 0;
}

static int compare_entries(const void *left, const void *right)
{
	const struct input_entry *a = left, *b = right;
	size_t at = 0;
	while (a->path[at] && a->path[at] == b->path[at])
		at++;
	if (a->path[at] != b->path[at])
		return rank(a->path[at]) - rank(b->path[at]);
	return (a->number > b->number) - (a->number < b->number);
}

/* Why the entry gives no file, if that is worth saying. `next` is the one after it, or NULL. */
static const char *why_left_out(const struct input_entry *entry, const struct input_entry *next)
{
	const struct zip_record *record = &entry->record;
	const size_t length = strlen(entry->path);
	const int follows =
		next && strncmp(next->path, entry->path, length) == 0 ? next->path[length] : 'x';
	if (record->kind != ZIP_FOLDER)
		return !length    ? "it has no name"
		       : !follows ? "a later entry has the same name"
		                  : NULL;
	if (record->entry.size)
		return "it has data, but the name of a folder";
	const bool has_slash = length && strchr("/\\", record->name[record->name_length - 1]);
	return length && !has_slash && follows != '/' ? "its attributes say that it is a folder"
	                                              : NULL;
}

void input_sort(struct input *input, struct arena *arena)
{
	LIST_SORT(&input->entries, compare_entries);
	size_t kept = 0;
	LIST_EACH (entry, &input->entries) {
		const struct input_entry *next =
			entry + 1 < input->entries.at + input->entries.count ? entry + 1 : NULL;
		const bool is_tar_folder = input->unpacked && entry->record.kind == ZIP_FOLDER;
		const char *why = is_tar_folder ? NULL : why_left_out(entry, next);
		if (why && !entry_is_litter(entry->path))
			LIST_ADD(arena, &input->left_out,
			         arena_printf(arena, "\"%s\" (%s)", entry->path, why));
		if (*entry->path && !(next && strcmp(entry->path, next->path) == 0))
			input->entries.at[kept++] = *entry;
	}
	input->entries.count = kept;
}

static bool add_record(struct input *zip, struct zip_record record, struct name_decoder *decoder,
                       struct buffer *name, struct report *report)
{
	struct input_entry entry = { .record = record, .number = zip->entries.count };
	buffer_truncate(name, 0);
	const bool guessed =
		name_decode(decoder, record.name, record.name_length, record.says_utf8, name);
	if (strlen(buffer_text(name)) != name->length)
		return entry_unreadable(zip->shown, name->data, "its name has a NUL in it", report);
	entry.path = entry_safe_path(zip->shown, name->data, &entry.record, report);
	if (entry.path && guessed) {
		buffer_truncate(name, 0);
		name_keep_encoded(decoder, record.name, record.name_length, name);
		entry.encoded =
			entry_safe_path(zip->shown, buffer_text(name), &entry.record, report);
		zip->names_guessed = true;
	}
	LIST_ADD(report->arena, &zip->entries, entry);
	return entry.path && (entry.encoded || !guessed);
}

bool input_open_zip(struct input *zip, struct zip_source source, const char *shown,
                    struct unpack_limit limit, struct report *report)
{
	*zip = (struct input){ .source = source, .shown = shown };
	pack_error error;
	struct zip_directory directory;
	if (!zip_find_directory(&source, &directory, &error))
		return zip_failed(shown, NULL, &error, report);
	const size_t size = (size_t)directory.size;
	unsigned char *bytes = NEW_ARRAY(report->arena, unsigned char, size);
	if (!zip_source_read(&source, bytes, size, directory.offset, &error))
		return zip_failed(shown, NULL, &error, report);
	struct buffer *name = arena_buffer(report->arena);
	struct name_decoder *decoder = name_decoder_create(report->arena, NAMES_OF_ZIP);
	name_decoder_learn_zip(decoder, bytes, size);
	for (size_t at = 0, count = 0, length; at < size; at += length) {
		struct zip_record record;
		length = zip_parse_record(bytes + at, size - at, &record);
		if (!length || ++count > ZIP_ENTRY_LIMIT)
			return entry_unreadable(shown, NULL, "its directory is damaged", report);
		if (!add_record(zip, record, decoder, name, report))
			return false;
		if (record.kind == ZIP_FOLDER)
			continue;
		if (!unpack_limit_take(&limit, record.entry.size, shown, report))
			return false;
		zip->unpacked_size += record.entry.size;
	}
	input_sort(zip, report->arena);
	return true;
}

static const unsigned char *read_whole(const struct input *zip, const struct input_entry *entry,
                                       struct report *report)
{
	pack_error error;
	void *bytes = zip_read(&zip->source, &entry->record.entry, &error);
	if (bytes)
		arena_defer(report->arena, free, bytes);
	else
		zip_failed(zip->shown, entry->path, &error, report);
	return bytes;
}

/* A name that is said to be UTF-8 may be from an extra field, and so differ from the header's. */
static bool check_name(const struct input *zip, const struct input_entry *entry,
                       struct report *report)
{
	const struct zip_record *record = &entry->record;
	pack_error error;
	return (record->says_utf8 && !ascii_only(record->name, record->name_length)) ||
	       zip_check_name(&zip->source, &record->entry, record->name, record->name_length,
	                      &error) ||
	       zip_failed(zip->shown, entry->path, &error, report);
}

bool input_read(const struct input *input, const struct input_entry *entry, byte_sink *sink,
                void *context, struct report *report)
{
	const struct zip_entry *stored = &entry->record.entry;
	const size_t room = stored->size < READ_BLOCK ? (size_t)stored->size : READ_BLOCK;
	pack_error error;
	struct zip_stream *stream = NULL;
	if (!input->unpacked) {
		if (!check_name(input, entry, report))
			return false;
		if (room == stored->size) {
			const unsigned char *bytes = read_whole(input, entry, report);
			return bytes && sink(context, bytes, room);
		}
		stream = archive_stream_open(report->arena, &input->source, stored, &error);
		if (!stream)
			return zip_failed(input->shown, entry->path, &error, report);
	}
	char *block = NEW_ARRAY(report->arena, char, room);
	for (uint64_t at = 0; at < stored->size; at += room) {
		const size_t length = stored->size - at < room ? (size_t)(stored->size - at) : room;
		if (!(stream ? zip_stream_read(stream, block, length, at, &error)
		             : zip_source_read(&input->source, block, length, stored->offset + at,
		                               &error)))
			return zip_failed(input->shown, entry->path, &error, report);
		if (!sink(context, block, length))
			return false;
	}
	return true;
}

struct verification {
	struct unpack_limit *limit;
	struct report *report; /* for progress */
	uint64_t done, total;
};

static bool count_bytes(void *context, const void *bytes, size_t size)
{
	(void)bytes;
	struct verification *verification = context;
	verification->done += size;
	return report_progress(verification->report, "checking", verification->done,
	                       verification->total);
}

static bool verify_zip(struct verification *verification, struct zip_source source,
                       const char *shown, unsigned depth, struct report *report);

static bool verify_nested(struct verification *verification, const struct input *zip,
                          const struct input_entry *entry, unsigned depth, struct report *report)
{
	const char *shown = arena_path(report->arena, zip->shown, entry->path);
	struct zip_source nested = { .fd = -1, .size = entry->record.entry.size };
	pack_error error;
	if (depth > PACK_DEPTH_LIMIT)
		return entry_unreadable(shown, NULL, "it is deeper than the limit of 16 packs",
		                        report);
	if (entry->record.entry.method == ZIP_STORED) {
		if (!zip_entry_data(&zip->source, &entry->record.entry, &nested, &error))
			return zip_failed(zip->shown, entry->path, &error, report);
	} else if (nested.size > ZIP_NESTED_LIMIT) {
		return entry_unreadable(
			shown, NULL, "a compressed ZIP inside a ZIP has a limit of 1 GiB", report);
	} else if (nested.size > NESTED_IN_MEMORY) {
		if (!archive_stream_nested(report->arena, &zip->source, &entry->record.entry,
		                           &nested, &error))
			return zip_failed(zip->shown, entry->path, &error, report);
	} else {
		nested.memory = read_whole(zip, entry, report);
		if (!nested.memory)
			return false;
	}
	return verify_zip(verification, nested, shown, depth, report);
}

static int compare_offsets(const void *left, const void *right)
{
	const uint64_t a = ((const struct input_entry *)left)->record.entry.offset;
	const uint64_t b = ((const struct input_entry *)right)->record.entry.offset;
	return (a > b) - (a < b);
}

static bool verify_zip(struct verification *verification, struct zip_source source,
                       const char *shown, unsigned depth, struct report *report)
{
	struct input zip;
	if (!input_open_zip(&zip, source, shown, *verification->limit, report))
		return false;
	if (source.stream)
		LIST_SORT(&zip.entries, compare_offsets);
	verification->limit->left -= zip.unpacked_size;
	verification->total += zip.unpacked_size;
	struct report *sub = subreport_open(report);
	LIST_EACH (entry, &zip.entries) {
		if (entry->record.kind == ZIP_FOLDER)
			continue;
		const char *name = path_name(entry->path);
		const bool is_pack =
			is_pack_name(name, strlen(name)) && !entry_is_litter(entry->path);
		verification->report = sub;
		const bool ok =
			input_read(&zip, entry, count_bytes, verification, sub) &&
			(!is_pack || verify_nested(verification, &zip, entry, depth + 1, sub));
		if (!subreport_merge(sub, report, ok))
			return false;
	}
	return true;
}

bool input_verify_zip(struct zip_source source, const char *shown, struct unpack_limit *limit,
                      struct report *report)
{
	struct verification verification = { .limit = limit };
	return verify_zip(&verification, source, shown, 0, report);
}
