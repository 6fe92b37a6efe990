#include "daemon/store/input_zip.h"

#include "daemon/index/pack/pack.h"
#include "daemon/store/paths.h"
#include "daemon/store/subreport.h"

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
	return (a->entry.offset > b->entry.offset) - (a->entry.offset < b->entry.offset);
}

static bool add_record(struct input_zip *zip, const struct zip_record *record, struct buffer *name,
                       struct report *report)
{
	buffer_truncate(name, 0);
	zip_decode_name(name, record->name, record->name_length);
	const char *path = entry_safe_path(zip->shown, buffer_text(name), record->kind, report);
	if (!path)
		return false;
	const struct input_entry entry = { path, record->entry, record->kind == ZIP_FOLDER };
	if (*path)
		LIST_ADD(report->arena, &zip->entries, entry);
	return true;
}

bool input_zip_open(struct input_zip *zip, struct zip_source source, const char *shown,
                    struct unpack_limit limit, struct report *report)
{
	*zip = (struct input_zip){ .source = source, .shown = shown };
	pack_error error;
	struct zip_directory directory;
	if (!zip_find_directory(&source, &directory, &error))
		return zip_failed(shown, NULL, &error, report);
	const size_t size = (size_t)directory.size;
	unsigned char *bytes = NEW_ARRAY(report->arena, unsigned char, size);
	if (!zip_source_read(&source, bytes, size, directory.offset, &error))
		return zip_failed(shown, NULL, &error, report);
	struct buffer *name = arena_buffer(report->arena);
	for (size_t at = 0, count = 0, length; at < size; at += length) {
		struct zip_record record;
		length = zip_parse_record(bytes + at, size - at, &record);
		if (!length || ++count > ZIP_ENTRY_LIMIT)
			return entry_unreadable(shown, NULL, "its directory is damaged", report);
		if (!add_record(zip, &record, name, report))
			return false;
		if (record.kind == ZIP_FOLDER)
			continue;
		if (!unpack_limit_take(&limit, record.entry.size, shown, report))
			return false;
		zip->unpacked_size += record.entry.size;
	}
	LIST_SORT(&zip->entries, compare_entries);
	return true;
}

static void close_stream(void *stream)
{
	zip_stream_close(stream);
}

static const unsigned char *read_whole(const struct input_zip *zip, const struct input_entry *entry,
                                       struct report *report)
{
	pack_error error;
	void *bytes = zip_read(&zip->source, &entry->entry, &error);
	if (bytes)
		arena_defer(report->arena, free, bytes);
	else
		zip_failed(zip->shown, entry->path, &error, report);
	return bytes;
}

bool input_zip_read(const struct input_zip *zip, const struct input_entry *entry, byte_sink *sink,
                    void *context, struct report *report)
{
	const uint64_t size = entry->entry.size;
	if (size <= ENTRY_BLOCK) {
		const unsigned char *bytes = read_whole(zip, entry, report);
		return bytes && sink(context, bytes, (size_t)size);
	}
	pack_error error;
	struct zip_stream *stream = zip_stream_open(&zip->source, &entry->entry, &error);
	if (!stream)
		return zip_failed(zip->shown, entry->path, &error, report);
	arena_defer(report->arena, close_stream, stream);
	char *block = NEW_ARRAY(report->arena, char, ENTRY_BLOCK);
	for (uint64_t at = 0; at < size; at += ENTRY_BLOCK) {
		const size_t length = size - at < ENTRY_BLOCK ? (size_t)(size - at) : ENTRY_BLOCK;
		if (!zip_stream_read(stream, block, length, at, &error))
			return zip_failed(zip->shown, entry->path, &error, report);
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

static bool verify_nested(struct verification *verification, const struct input_zip *zip,
                          const struct input_entry *entry, unsigned depth, struct report *report)
{
	const char *shown = arena_path(report->arena, zip->shown, entry->path);
	struct zip_source nested = { .fd = -1, .size = entry->entry.size };
	pack_error error;
	if (depth > PACK_DEPTH_LIMIT)
		return entry_unreadable(shown, NULL, "it is deeper than the limit of 16 packs",
		                        report);
	if (entry->entry.method == ZIP_STORED) {
		if (!zip_entry_data(&zip->source, &entry->entry, &nested, &error))
			return zip_failed(zip->shown, entry->path, &error, report);
	} else if (nested.size > ZIP_NESTED_LIMIT) {
		return entry_unreadable(
			shown, NULL, "a compressed ZIP inside a ZIP has a limit of 1 GiB", report);
	} else {
		nested.memory = read_whole(zip, entry, report);
		if (!nested.memory)
			return false;
	}
	return verify_zip(verification, nested, shown, depth, report);
}

static bool verify_zip(struct verification *verification, struct zip_source source,
                       const char *shown, unsigned depth, struct report *report)
{
	struct input_zip zip;
	if (!input_zip_open(&zip, source, shown, *verification->limit, report))
		return false;
	verification->limit->left -= zip.unpacked_size;
	verification->total += zip.unpacked_size;
	struct report *sub = subreport_open(report);
	LIST_EACH (entry, &zip.entries) {
		if (entry->is_folder)
			continue;
		const char *name = path_name(entry->path);
		const bool is_pack =
			is_pack_name(name, strlen(name)) && !entry_is_litter(entry->path);
		verification->report = sub;
		const bool ok =
			input_zip_read(&zip, entry, count_bytes, verification, sub) &&
			(!is_pack || verify_nested(verification, &zip, entry, depth + 1, sub));
		if (!subreport_merge(sub, report, ok))
			return false;
	}
	return true;
}

bool input_zip_verify(struct zip_source source, const char *shown, struct unpack_limit *limit,
                      struct report *report)
{
	struct verification verification = { .limit = limit };
	return verify_zip(&verification, source, shown, 0, report);
}
