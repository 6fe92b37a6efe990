#include "daemon/store/repository/format/index.h"

#include "libpack/common/unicode.h"
#include "libpack/zip/zip.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <string.h>

enum column {
	COLUMN_ID,
	COLUMN_VERSION,
	COLUMN_CONTENTS,
	COLUMN_NAME,
	COLUMN_FORMAT,
	COLUMN_HASH,
	COLUMN_SIZE,
	COLUMN_MAP_HASH,
	COLUMN_MAP_SIZE,
	COLUMN_YANKED,
	COLUMN_INSIDE,
	COLUMN_PLUGIN,
	COLUMN_TITLE,
	COLUMN_TAGS, /* lists from here on */
	COLUMN_ALIASES,
	COLUMN_ASSETS,
	COLUMN_RULES,
	COLUMN_COUNT = COLUMN_RULES + RULE_KINDS
};

enum { GZIP_LEAST_SIZE = 18, GZIP_LEVEL = 6, DEFLATE_BEST_RATIO = 1032, FILE_NAME_LIMIT = 255 };

#define YANKED "yanked:"

static const char hex_digits[] = "0123456789ABCDEF";
static const char too_large[] = "is larger than the limit of 1 GiB";

/* Decodes each %XX in place. */
static bool unescape(char *text)
{
	char *to = strchr(text, '%');
	for (const char *from = to; from; from++) {
		if (*from != '%') {
			if (!(*to++ = *from))
				break;
			continue;
		}
		const char *high = from[1] ? strchr(hex_digits, from[1]) : NULL;
		const char *low = high && from[2] ? strchr(hex_digits, from[2]) : NULL;
		if (!low || high - hex_digits > 7 || (high == hex_digits && low == hex_digits))
			return false;
		*to++ = (char)((high - hex_digits) * 16 + (low - hex_digits));
		from += 2;
	}
	return true;
}

static bool parse_list(struct arena *arena, char *text, text_list *list)
{
	for (char *rest = *text ? text : NULL, *item; (item = strsep(&rest, ";"));) {
		if (!*item || !unescape(item))
			return false;
		LIST_ADD(arena, list, item);
	}
	return true;
}

static bool is_file_name(const char *name)
{
	const size_t length = strlen(name);
	return length && length <= FILE_NAME_LIMIT && !strchr(name, '/') &&
	       !is_litter(name, length);
}

bool entry_parse(struct arena *arena, const char *line, size_t length, struct index_entry *entry)
{
	char *rest = arena_slice(arena, line, length), *cells[COLUMN_COUNT];
	if (strlen(rest) != length || !utf8_is_valid(line, length))
		return false;
	/* Further columns are left for later releases. */
	for (size_t i = 0; i < COLUMN_COUNT; i++)
		if (!(cells[i] = strsep(&rest, "\t")) || (i < COLUMN_TAGS && !unescape(cells[i])))
			return false;
	const bool is_yanked = strncmp(cells[COLUMN_YANKED], YANKED, strlen(YANKED)) == 0;
	*entry = (struct index_entry){
		.id = cells[COLUMN_ID],
		.version = cells[COLUMN_VERSION],
		.contents = cells[COLUMN_CONTENTS],
		.file = { cells[COLUMN_NAME], cells[COLUMN_FORMAT],
		          .bytes.hash = cells[COLUMN_HASH], .map.hash = cells[COLUMN_MAP_HASH],
		          .yanked = is_yanked ? cells[COLUMN_YANKED] + strlen(YANKED) : NULL },
		.inside = cells[COLUMN_INSIDE],
		.has_plugin = *cells[COLUMN_PLUGIN] != '\0',
		.title = cells[COLUMN_TITLE],
	};
	for (size_t kind = 0; kind < RULE_KINDS; kind++)
		if (!parse_list(arena, cells[COLUMN_RULES + kind], &entry->rules[kind]))
			return false;
	struct index_file *file = &entry->file;
	return parse_list(arena, cells[COLUMN_TAGS], &entry->tags) &&
	       parse_list(arena, cells[COLUMN_ALIASES], &entry->aliases) &&
	       parse_list(arena, cells[COLUMN_ASSETS], &entry->assets) && !id_fault(entry->id) &&
	       *entry->version && is_digest(entry->contents) && is_file_name(file->name) &&
	       is_digest(file->bytes.hash) && number_parse(cells[COLUMN_SIZE], &file->bytes.size) &&
	       number_parse(cells[COLUMN_MAP_SIZE], &file->map.size) &&
	       (!file->map.size || is_digest(file->map.hash));
}

static void add_escaped(struct buffer *out, const char *text)
{
	for (; *text; text++) {
		if ((unsigned char)*text < ' ' || *text == '%' || *text == ';')
			buffer_printf(out, "%%%02X", (unsigned)*text);
		else
			buffer_add(out, text, 1);
	}
}

static void add_cell(struct buffer *out, const char *text)
{
	buffer_add_text(out, "\t");
	add_escaped(out, text);
}

static void add_list(struct buffer *out, const text_list *list)
{
	const char *separator = "";
	buffer_add_text(out, "\t");
	LIST_EACH (item, list) {
		if (!**item)
			continue;
		buffer_add_text(out, separator);
		add_escaped(out, *item);
		separator = ";";
	}
}

void entry_write(const struct index_entry *entry, struct buffer *out)
{
	const struct index_file *file = &entry->file;
	add_escaped(out, entry->id);
	add_cell(out, entry->version);
	add_cell(out, entry->contents);
	add_cell(out, file->name);
	add_cell(out, file->format);
	buffer_printf(out, "\t%s\t%" PRIu64 "\t%s\t%" PRIu64 "\t%s", file->bytes.hash,
	              file->bytes.size, file->map.size ? file->map.hash : "", file->map.size,
	              file->yanked ? YANKED : "");
	add_escaped(out, file->yanked ? file->yanked : "");
	add_cell(out, entry->inside);
	add_cell(out, entry->has_plugin ? "plugin" : "");
	add_cell(out, entry->title);
	add_list(out, &entry->tags);
	add_list(out, &entry->aliases);
	add_list(out, &entry->assets);
	for (size_t kind = 0; kind < RULE_KINDS; kind++)
		add_list(out, &entry->rules[kind]);
	buffer_add_text(out, "\n");
}

struct version entry_version(struct arena *arena, const struct index_entry *entry)
{
	struct version version;
	if (!version_parse(entry->version, &version))
		version_parse_loosely(without_punctuation(arena, entry->version), &version);
	return version;
}

const char *entry_yank_text(struct arena *arena, const struct index_entry *entry)
{
	return arena_printf(arena, "%s %s is yanked%s%s", entry->id, entry->version,
	                    *entry->file.yanked ? ": " : "", entry->file.yanked);
}

const char *index_inflate(const struct buffer *gzip, struct buffer *text)
{
	static const char damaged[] = "cannot be inflated";
	if (gzip->length < GZIP_LEAST_SIZE)
		return damaged;
	const size_t size = zip_u32((const unsigned char *)gzip->data + gzip->length - 4);
	if (size > INDEX_BYTE_LIMIT)
		return too_large;
	if (size / DEFLATE_BEST_RATIO > gzip->length)
		return damaged;
	struct libdeflate_decompressor *inflater =
		buffer_reserve(text, size) ? libdeflate_alloc_decompressor() : NULL;
	if (!inflater)
		out_of_memory();
	const bool ok = libdeflate_gzip_decompress(inflater, gzip->data, gzip->length, text->data,
	                                           size, NULL) == LIBDEFLATE_SUCCESS;
	libdeflate_free_decompressor(inflater);
	text->length = ok ? size : 0;
	text->data[text->length] = '\0';
	return ok ? NULL : damaged;
}

const char *index_deflate(const struct buffer *text, struct buffer *gzip)
{
	buffer_check(text);
	if (text->length > INDEX_BYTE_LIMIT)
		return too_large;
	const size_t room = libdeflate_gzip_compress_bound(NULL, text->length);
	struct libdeflate_compressor *deflater =
		buffer_reserve(gzip, room) ? libdeflate_alloc_compressor(GZIP_LEVEL) : NULL;
	if (!deflater)
		out_of_memory();
	gzip->length =
		libdeflate_gzip_compress(deflater, text->data, text->length, gzip->data, room);
	libdeflate_free_compressor(deflater);
	return NULL;
}
