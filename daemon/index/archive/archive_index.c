/* From a ZIP's directory to clean paths: decoding, litter and unsafe names. */
#include "daemon/index/archive/archive_index.h"

#include "libpack/common/unicode.h"
#include "libpack/common/words.h"

#include <stdlib.h>

enum {
	MEMORY_BASE = 64 << 20,
	MEMORY_PER_BYTE = 128,
	INFLATED_PER_BYTE = 32,
	LARGE_REQUEST = 64 << 20,
	PASSES_IN_A_SCAN = 16 /* over one compressed ZIP, for its Infos in whatever order */
};

struct archive_budget archive_budget_for(uint64_t file_size)
{
	const uint64_t size = file_size < UINT64_MAX / 1024 ? file_size : UINT64_MAX / 1024;
	return (struct archive_budget){ ZIP_NESTED_LIMIT + size * INFLATED_PER_BYTE,
		                        MEMORY_BASE + size * MEMORY_PER_BYTE, false };
}

static bool spend(struct archive_budget *budget, uint64_t *left, uint64_t bytes)
{
	budget->spent |= bytes > *left;
	*left -= budget->spent ? 0 : bytes;
	return !budget->spent;
}

bool archive_spend_memory(struct archive_budget *budget, uint64_t bytes, pack_error *error)
{
	return spend(budget, &budget->memory, bytes) ||
	       error_set(error, PACK_ERROR_DAMAGED,
	                 "the packs in this ZIP need more memory than its limit of 64 MiB plus 128 "
	                 "times its size");
}

/* One archive that wants more than there is must not stop the scan of the others. */
static bool fail_for_memory(uint64_t size, pack_error *error)
{
	if (size < LARGE_REQUEST)
		out_of_memory();
	return error_set(error, PACK_ERROR_MEMORY, "not enough memory for the %u MiB that it needs",
	                 (unsigned)(size >> 20));
}

static void *allocate(struct arena *arena, size_t size, pack_error *error)
{
	void *memory = malloc(size ? size : 1);
	if (memory)
		arena_defer(arena, free, memory);
	else
		fail_for_memory(size, error);
	return memory;
}

enum usability { PATH_USABLE, PATH_LITTER, PATH_EMPTY, PATH_HAS_DOT_DOT };

/* Drops empty and "." segments in place. A folder's path ends in '/'. */
static enum usability clean_path(char *path, size_t length, struct archive_entry *entry)
{
	enum usability usability = PATH_USABLE;
	const char *const end = path + length;
	char *out = path;
	for (const char *at = path; at < end;) {
		const char *slash = memchr(at, '/', (size_t)(end - at));
		const size_t size = (size_t)((slash ? slash : end) - at);
		if (size == 2 && at[0] == '.' && at[1] == '.')
			return PATH_HAS_DOT_DOT;
		if (size > 1 || (size == 1 && *at != '.')) {
			if ((*at == '.' || *at == '_') && is_litter(at, size))
				usability = PATH_LITTER;
			if (ascii_lower(at[size - 1]) == 'k' && is_pack_name(at, size))
				entry->names_a_pack = true;
			if (out != at)
				memmove(out, at, size);
			out += size;
			*out++ = '/';
		}
		at += size + 1;
	}
	if (out == path)
		return PATH_EMPTY;
	out -= entry->kind != ZIP_FOLDER;
	*out = '\0';
	entry->path = path;
	entry->length = (uint16_t)(out - path);
	return usability;
}

static bool is_absolute(const char *name)
{
	const char drive = ascii_lower(name[0]);
	return name[0] == '/' || (drive >= 'a' && drive <= 'z' && name[1] == ':' && name[2] == '/');
}

/* Marks, in the word at `at`, a '/' that follows a 'k' or comes before a '.', '/' or '_'. */
static uint64_t suspect_slashes(const char *at)
{
	const uint64_t word = word_at(at), next = word_at(at + 1);
	const uint64_t slash = word ^ EVERY_BYTE('/');
	const uint64_t dotted = slash | ((next | EVERY_BYTE(1)) ^ EVERY_BYTE('/'));
	const uint64_t underscore = slash | (next ^ EVERY_BYTE('_'));
	const uint64_t pack =
		((word | EVERY_BYTE(0x20)) ^ EVERY_BYTE('k')) | (next ^ EVERY_BYTE('/'));
	return (dotted - EVERY_BYTE(1)) | (underscore - EVERY_BYTE(1)) | (pack - EVERY_BYTE(1));
}

/* Nearly every entry is a file whose plain name needs no cleaning, is no litter and names no pack.
 * A look at the ends of its segments shows that, at a third of the cost of taking it apart. */
static bool is_ordinary(const struct zip_record *record)
{
	const char *name = record->name;
	const size_t length = record->name_length;
	if (record->kind != ZIP_FILE || length <= 8 || length > PATH_LENGTH_LIMIT || *name == '/' ||
	    *name == '.' || *name == '_' || name[1] == ':' || ascii_lower(name[length - 1]) == 'k')
		return false;
	uint64_t seen = suspect_slashes(name + length - 9);
	for (size_t at = 0; at + 9 < length; at += 8)
		seen |= suspect_slashes(name + at);
	return !(seen & EVERY_BYTE(0x80)) && zip_name_is_plain(name, length);
}

/* The name moves to the start of its record, which is parsed, and so needs no memory. */
static void add_ordinary(struct archive_index *index, const struct zip_record *record,
                         char *record_start)
{
	struct archive_entry *entry = &index->entries[index->count++];
	memmove(record_start, record->name, record->name_length);
	record_start[record->name_length] = '\0';
	*entry = (struct archive_entry){ .zip = record->entry,
		                         .path = record_start,
		                         .length = (uint16_t)record->name_length,
		                         .kind = ZIP_FILE,
		                         .executable = record->executable };
}

struct entry_reader {
	struct arena *arena;
	struct archive_index *index;
	struct buffer *decoded;
	const unsigned char *end;     /* of the directory */
	struct name_decoder *decoder; /* made for the first name that is not plain */
	text_list bare_folders;       /* entries that only their attributes mark as folders */
};

/* The records before this one have been overwritten, but their names were plain. */
static bool decode(struct entry_reader *reader, const struct zip_record *record,
                   const char *record_start)
{
	if (!reader->decoder) {
		const unsigned char *rest = (const unsigned char *)record_start;
		reader->decoder = name_decoder_create(reader->arena, reader->index->origin.names);
		name_decoder_learn_zip(reader->decoder, rest, (size_t)(reader->end - rest));
	}
	buffer_truncate(reader->decoded, 0);
	return name_decode(reader->decoder, record->name, record->name_length, record->says_utf8,
	                   reader->decoded);
}

/* Why the entry at `path`, which has room for one more byte, is left out; or NULL. */
static const char *add_path(struct entry_reader *reader, struct archive_entry entry, char *path,
                            size_t length, bool guess_may_hide)
{
	const bool has_slash = length && path[length - 1] == '/';
	if (has_slash && entry.kind != ZIP_LINK)
		entry.kind = ZIP_FOLDER;
	if (strlen(path) != length)
		return "its name has a NUL in it";
	if (length > PATH_LENGTH_LIMIT)
		return "its name is longer than the limit of 16,384 bytes";
	if (length > 1 && is_absolute(path))
		return "its name is an absolute path";
	switch (clean_path(path, length, &entry)) {
	case PATH_HAS_DOT_DOT:
		return "its name has \"..\" in it";
	case PATH_EMPTY:
		return entry.zip.size || entry.kind != ZIP_FOLDER ? "it has no name" : NULL;
	case PATH_LITTER:
		return guess_may_hide ? "its name, as guessed, is a hidden one" : NULL;
	case PATH_USABLE:
		break;
	}
	if (entry.kind != ZIP_FOLDER || entry.names_a_pack)
		reader->index->entries[reader->index->count++] = entry;
	else if (!has_slash)
		LIST_ADD(reader->arena, &reader->bare_folders, entry.path);
	return entry.kind == ZIP_FOLDER && entry.zip.size ? "it has data, but the name of a folder"
	                                                  : NULL;
}

static void add_entry(struct entry_reader *reader, const struct zip_record *record,
                      char *record_start)
{
	const struct archive_entry entry = { .zip = record->entry,
		                             .kind = (uint8_t)record->kind,
		                             .executable = record->executable };
	size_t length = record->name_length;
	bool guess_may_hide = false;
	char *path = record_start;
	if (zip_name_is_plain(record->name, length)) {
		memmove(path, record->name, length);
	} else {
		guess_may_hide = decode(reader, record, record_start) &&
		                 memmem(record->name, length, "\\.", 2);
		const char *decoded = buffer_text(reader->decoded);
		length = reader->decoded->length;
		path = memcpy(NEW_ARRAY(reader->arena, char, length + 2), decoded, length);
	}
	path[length] = '\0';
	const char *why = add_path(reader, entry, path, length, guess_may_hide);
	if (why)
		archive_leave_out(reader->arena, reader->index->nodes.at, path, why);
}

/* Such an entry with nothing under it may as well be an empty file with odd attributes. */
static void check_bare_folders(struct entry_reader *reader)
{
	if (!reader->bare_folders.count)
		return;
	text_list paths = texts_copy(reader->arena, &reader->bare_folders);
	for (size_t i = 0; i < reader->index->count; i++)
		LIST_ADD(reader->arena, &paths, reader->index->entries[i].path);
	LIST_SORT(&paths, compare_texts);
	LIST_SORT(&reader->bare_folders, compare_texts);
	size_t next = 0;
	LIST_EACH (folder, &reader->bare_folders) {
		while (next < paths.count && strcmp(paths.at[next], *folder) <= 0)
			next++;
		if (next == paths.count || strncmp(paths.at[next], *folder, strlen(*folder)) != 0)
			archive_warn(reader->arena, reader->index->nodes.at, *folder,
			             "it is empty, and its attributes say that it is a folder");
	}
}

static bool read_entries(struct arena *arena, struct archive_budget *budget,
                         struct archive_index *index, pack_error *error)
{
	struct zip_directory directory;
	if (!zip_find_directory(&index->source, &directory, error)) {
		if (error->code == PACK_ERROR_MEMORY)
			out_of_memory();
		return false;
	}
	if (!archive_spend_memory(budget, directory.size * 2, error))
		return false;
	const size_t size = (size_t)directory.size;
	const size_t fit = size / ZIP_RECORD_SIZE;
	const size_t most = fit < ZIP_ENTRY_LIMIT ? fit : ZIP_ENTRY_LIMIT;
	unsigned char *bytes = allocate(arena, size, error);
	index->entries = bytes ? allocate(arena, most * sizeof *index->entries, error) : NULL;
	if (!index->entries ||
	    !zip_source_read(&index->source, bytes, size, directory.offset, error))
		return false;
	struct entry_reader reader = { arena, index, arena_buffer(arena), .end = bytes + size };
	size_t count = 0, at = 0;
	for (size_t length; at < size; at += length) {
		struct zip_record record;
		length = zip_parse_record(bytes + at, size - at, &record);
		if (!length)
			break;
		if (++count > ZIP_ENTRY_LIMIT)
			return error_set(error, PACK_ERROR_DAMAGED,
			                 "the ZIP has more entries than the limit of 2,000,000");
		if (is_ordinary(&record))
			add_ordinary(index, &record, (char *)bytes + at);
		else
			add_entry(&reader, &record, (char *)bytes + at);
	}
	/* Some writers let the count wrap around instead of turning to Zip64. */
	if (at < size || (count != directory.count && (uint16_t)count != directory.count &&
	                  (count < UINT16_MAX || directory.count != UINT16_MAX)))
		return error_set(error, PACK_ERROR_DAMAGED, "the ZIP's directory is damaged");
	index->source.size = directory.offset;
	check_bare_folders(&reader);
	const char *guess = reader.decoder ? name_decoder_warning(reader.decoder) : NULL;
	index->names_guessed = guess != NULL;
	if (guess)
		problem_add(arena, &index->nodes.at->problems, SEVERITY_WARNING,
		            (struct origin){ "", 0 }, "%s", guess);
	return true;
}

bool archive_index_read(struct arena *arena, const struct archive_origin *origin,
                        struct archive_budget *budget, struct archive_index *index,
                        pack_error *error)
{
	*index = (struct archive_index){ .origin = *origin, .source = origin->source };
	LIST_ADD(arena, &index->nodes, (struct archive_node){ .path = "", .depth = origin->depth });
	if (!read_entries(arena, budget, index, error))
		return false;
	archive_index_unwrap(arena, origin, index);
	return archive_index_assign(arena, index, budget, error);
}

static void close_stream(void *stream)
{
	zip_stream_close(stream);
}

struct zip_stream *archive_stream_open(struct arena *arena, const struct zip_source *zip,
                                       const struct zip_entry *entry, pack_error *error)
{
	struct zip_stream *stream = zip_stream_open(zip, entry, error);
	if (stream)
		arena_defer(arena, close_stream, stream);
	return stream;
}

bool archive_stream_nested(struct arena *arena, const struct zip_source *outer,
                           const struct zip_entry *entry, struct zip_source *nested,
                           pack_error *error)
{
	struct zip_stream *stream = archive_stream_open(arena, outer, entry, error);
	if (stream)
		*nested = zip_stream_as_source(stream);
	return stream != NULL;
}

static bool open_large(struct arena *arena, const struct zip_source *outer,
                       const struct zip_entry *entry, const struct archive_copy *copy,
                       struct zip_source *nested, pack_error *error)
{
	int fd = copy ? nested_copy_open(&copy->zip) : -1;
	if (copy && fd < 0 && !nested_copy_make(&copy->zip, copy->fd, outer, &fd, error))
		return false;
	if (fd >= 0) {
		arena_own_fd(arena, fd);
		*nested = (struct zip_source){ .fd = fd, .size = entry->size };
		return true;
	}
	if (!archive_stream_nested(arena, outer, entry, nested, error))
		return false;
	if (!copy)
		zip_stream_limit_skips(nested->stream, PASSES_IN_A_SCAN * entry->size);
	return true;
}

static bool open_small(struct arena *arena, const struct zip_source *outer,
                       const struct zip_entry *entry, struct zip_source *nested, pack_error *error)
{
	unsigned char *bytes = zip_read(outer, entry, error);
	if (!bytes)
		return false;
	arena_defer(arena, free, bytes);
	*nested = (struct zip_source){ .fd = -1, .memory = bytes, .size = entry->size };
	return true;
}

static bool inflate_nested(struct arena *arena, const struct zip_source *outer,
                           const struct zip_entry *entry, const struct archive_copy *copy,
                           struct archive_budget *budget, struct zip_source *nested,
                           pack_error *error)
{
	if (entry->size > ZIP_NESTED_LIMIT)
		return error_set(error, PACK_ERROR_DAMAGED,
		                 "a compressed ZIP inside a ZIP has a limit of 1 GiB; store it "
		                 "without compression, or as a folder");
	if (!zip_check_entry(outer, entry, error))
		return false;
	const uint64_t cost = entry->size > entry->packed_size ? entry->size : entry->packed_size;
	if (!spend(budget, &budget->inflated, cost))
		return error_set(error, PACK_ERROR_DAMAGED,
		                 "the ZIPs in this ZIP unpack to more than its limit of 1 GiB plus "
		                 "32 times its size");
	const bool ok = entry->size <= NESTED_IN_MEMORY
	                        ? open_small(arena, outer, entry, nested, error)
	                        : open_large(arena, outer, entry, copy, nested, error);
	if (!ok && error->code == PACK_ERROR_MEMORY)
		out_of_memory();
	return ok;
}

bool archive_index_nested(struct arena *arena, const struct archive_index *outer,
                          const struct archive_node *node, const struct archive_copy *copy,
                          struct archive_budget *budget, struct archive_index *index,
                          pack_error *error)
{
	const struct zip_entry *entry = &node->zip->zip;
	struct archive_origin origin = { .file_name = path_name(node->path), .depth = node->depth };
	const bool opened = entry->method == ZIP_DEFLATED
	                            ? inflate_nested(arena, &outer->source, entry, copy, budget,
	                                             &origin.source, error)
	                            : zip_entry_data(&outer->source, entry, &origin.source, error);
	return opened && archive_index_read(arena, &origin, budget, index, error);
}
