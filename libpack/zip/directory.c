/* The end record and the central directory, after PKWARE's APPNOTE.TXT. */
#include "libpack/common/unicode.h"
#include "libpack/common/words.h"
#include "libpack/zip/zip.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

enum {
	RECORD_SIGNATURE = 0x02014b50,
	END_SIGNATURE = 0x06054b50,
	END64_SIGNATURE = 0x06064b50,
	LOCATOR_SIGNATURE = 0x07064b50,
	END_SIZE = 22,
	END64_SIZE = 56,
	LOCATOR_SIZE = 20,
	LONGEST_COMMENT = 0xffff
};

enum { EXTRA_ZIP64 = 0x0001, EXTRA_UNICODE_PATH = 0x7075 };
enum { FLAG_ENCRYPTED = 1 << 0, DOS_FOLDER = 0x10, HOST_UNIX = 3, HOST_MACOS = 19 };
enum { MODE_TYPE = 0170000, MODE_FOLDER = 0040000, MODE_FILE = 0100000, MODE_LINK = 0120000 };
enum { MODE_PIPE = 0010000 };

static bool fail_no_end(pack_error *error)
{
	return error_set(error, PACK_ERROR_DAMAGED,
	                 "not a ZIP file, or not all of one: no end record ends it");
}

static bool fail_misplaced(pack_error *error)
{
	return error_set(error, PACK_ERROR_DAMAGED,
	                 "the ZIP's directory is not where its end record says: the file is cut "
	                 "short, or has something in front");
}

static bool is_end_record(const unsigned char *at, size_t bytes_left)
{
	return zip_u32(at) == END_SIGNATURE && zip_u16(at + 20) == bytes_left - END_SIZE;
}

static bool find_commented_end(const struct zip_source *source, unsigned char *end,
                               uint64_t *position, pack_error *error)
{
	const size_t most = END_SIZE + LONGEST_COMMENT;
	const size_t size = source->size < most ? (size_t)source->size : most;
	unsigned char *tail = malloc(size);
	if (!tail)
		return error_memory(error);
	bool ok = zip_source_read(source, tail, size, source->size - size, error);
	size_t left = END_SIZE;
	while (ok && left <= size && !is_end_record(tail + size - left, left))
		left++;
	ok = ok && (left <= size || fail_no_end(error));
	if (ok) {
		memcpy(end, tail + size - left, END_SIZE);
		*position = source->size - left;
	}
	free(tail);
	return ok;
}

static bool ends_at(const struct zip_directory *directory, uint64_t position)
{
	return directory->offset <= position && directory->size == position - directory->offset;
}

static bool read_end64(const struct zip_source *source, uint64_t position,
                       struct zip_directory *directory, pack_error *error)
{
	unsigned char locator[LOCATOR_SIZE], end[END64_SIZE];
	if (position < LOCATOR_SIZE + END64_SIZE)
		return fail_misplaced(error);
	if (!zip_source_read(source, locator, sizeof locator, position - LOCATOR_SIZE, error))
		return false;
	const uint64_t stated = zip_u64(locator + 8);
	if (zip_u32(locator) != LOCATOR_SIGNATURE || stated > position - LOCATOR_SIZE - END64_SIZE)
		return fail_misplaced(error);
	if (!zip_source_read(source, end, sizeof end, stated, error))
		return false;
	*directory =
		(struct zip_directory){ zip_u64(end + 48), zip_u64(end + 40), zip_u64(end + 32) };
	const bool meets_locator = zip_u64(end + 4) == position - LOCATOR_SIZE - stated - 12;
	return (zip_u32(end) == END64_SIGNATURE && meets_locator && ends_at(directory, stated)) ||
	       fail_misplaced(error);
}

bool zip_find_directory(const struct zip_source *source, struct zip_directory *directory,
                        pack_error *error)
{
	unsigned char end[END_SIZE];
	if (source->size < END_SIZE)
		return fail_no_end(error);
	uint64_t position = source->size - END_SIZE;
	if (!zip_source_read(source, end, END_SIZE, position, error) ||
	    (!is_end_record(end, END_SIZE) && !find_commented_end(source, end, &position, error)))
		return false;
	if (zip_u16(end + 4) != 0 && zip_u16(end + 4) != UINT16_MAX)
		return error_set(error, PACK_ERROR_DAMAGED,
		                 "the ZIP is one part of a split archive");
	*directory =
		(struct zip_directory){ zip_u32(end + 16), zip_u32(end + 12), zip_u16(end + 10) };
	if (!ends_at(directory, position) && !read_end64(source, position, directory, error))
		return false;
	if (directory->count > ZIP_ENTRY_LIMIT)
		return error_set(error, PACK_ERROR_DAMAGED,
		                 "the ZIP has %" PRIu64 " entries; the limit is 2,000,000",
		                 directory->count);
	if (directory->size > ZIP_DIRECTORY_LIMIT)
		return error_set(error, PACK_ERROR_DAMAGED,
		                 "the ZIP's directory is larger than the limit of 1 GiB");
	return true;
}

/* The field has only those of the three numbers that were too large for the record. */
static void read_zip64(const unsigned char *field, size_t size, struct zip_entry *entry)
{
	uint64_t *const numbers[] = { &entry->size, &entry->packed_size, &entry->offset };
	for (size_t i = 0, at = 0; i < COUNT_OF(numbers) && at + 8 <= size; i++) {
		if (*numbers[i] == UINT32_MAX) {
			*numbers[i] = zip_u64(field + at);
			at += 8;
		}
	}
}

/* Info-ZIP and WinZip put the real name here when the record's is in a local code page. */
static void read_unicode_path(const unsigned char *field, size_t size, struct zip_record *record)
{
	if (size > 5 && field[0] == 1 &&
	    zip_u32(field + 1) == libdeflate_crc32(0, record->name, record->name_length)) {
		record->name = (const char *)field + 5;
		record->name_length = size - 5;
	}
}

static void read_extras(const unsigned char *at, size_t left, struct zip_record *record)
{
	while (left >= 4 && zip_u16(at + 2) <= left - 4) {
		const size_t size = zip_u16(at + 2);
		if (zip_u16(at) == EXTRA_ZIP64)
			read_zip64(at + 4, size, &record->entry);
		else if (zip_u16(at) == EXTRA_UNICODE_PATH)
			read_unicode_path(at + 4, size, record);
		at += 4 + size;
		left -= 4 + size;
	}
}

static enum zip_kind kind_of(const unsigned char *bytes, const struct zip_record *record)
{
	const uint32_t attributes = zip_u32(bytes + 38);
	const bool has_mode = bytes[5] == HOST_UNIX || bytes[5] == HOST_MACOS;
	const uint32_t type = has_mode ? attributes >> 16 & MODE_TYPE : 0;
	const int last = record->name_length ? record->name[record->name_length - 1] : 0;
	if (type == MODE_LINK)
		return ZIP_LINK;
	if (last == '/' || last == '\\' ||
	    (!record->entry.size && (type == MODE_FOLDER || attributes & DOS_FOLDER)))
		return ZIP_FOLDER;
	/* What zip reads from a pipe gets the pipe's mode, and is a file all the same. */
	if (!type || type == MODE_FILE || (type == MODE_PIPE && record->entry.size))
		return ZIP_FILE;
	return ZIP_SPECIAL;
}

size_t zip_parse_record(const unsigned char *bytes, size_t size, struct zip_record *record)
{
	if (size < ZIP_RECORD_SIZE || zip_u32(bytes) != RECORD_SIGNATURE)
		return 0;
	const size_t name_length = zip_u16(bytes + 28), extra_length = zip_u16(bytes + 30);
	const size_t length = ZIP_RECORD_SIZE + name_length + extra_length + zip_u16(bytes + 32);
	if (length > size)
		return 0;
	record->entry = (struct zip_entry){
		.offset = zip_u32(bytes + 42),
		.packed_size = zip_u32(bytes + 20),
		.size = zip_u32(bytes + 24),
		.crc = zip_u32(bytes + 16),
		.method = bytes[8] & FLAG_ENCRYPTED ? ZIP_ENCRYPTED : zip_u16(bytes + 10),
	};
	record->name = (const char *)bytes + ZIP_RECORD_SIZE;
	record->name_length = name_length;
	read_extras(bytes + ZIP_RECORD_SIZE + name_length, extra_length, record);
	record->kind = kind_of(bytes, record);
	return length;
}

/* Marks a byte that is not ASCII, a NUL or a backslash. */
static uint64_t unusual_bytes(uint64_t word)
{
	return word | (word - EVERY_BYTE(1)) | ((word ^ EVERY_BYTE('\\')) - EVERY_BYTE(1));
}

bool zip_name_is_plain(const char *name, size_t length)
{
	return !any_word(name, length, unusual_bytes);
}

/* The UTF-8 flag is no guide: many writers leave it out, and CP437 is hardly ever valid UTF-8. */
void zip_decode_name(struct buffer *out, const char *name, size_t length)
{
	static const uint16_t cp437[128] = {
		0x00c7, 0x00fc, 0x00e9, 0x00e2, 0x00e4, 0x00e0, 0x00e5, 0x00e7, 0x00ea, 0x00eb,
		0x00e8, 0x00ef, 0x00ee, 0x00ec, 0x00c4, 0x00c5, 0x00c9, 0x00e6, 0x00c6, 0x00f4,
		0x00f6, 0x00f2, 0x00fb, 0x00f9, 0x00ff, 0x00d6, 0x00dc, 0x00a2, 0x00a3, 0x00a5,
		0x20a7, 0x0192, 0x00e1, 0x00ed, 0x00f3, 0x00fa, 0x00f1, 0x00d1, 0x00aa, 0x00ba,
		0x00bf, 0x2310, 0x00ac, 0x00bd, 0x00bc, 0x00a1, 0x00ab, 0x00bb, 0x2591, 0x2592,
		0x2593, 0x2502, 0x2524, 0x2561, 0x2562, 0x2556, 0x2555, 0x2563, 0x2551, 0x2557,
		0x255d, 0x255c, 0x255b, 0x2510, 0x2514, 0x2534, 0x252c, 0x251c, 0x2500, 0x253c,
		0x255e, 0x255f, 0x255a, 0x2554, 0x2569, 0x2566, 0x2560, 0x2550, 0x256c, 0x2567,
		0x2568, 0x2564, 0x2565, 0x2559, 0x2558, 0x2552, 0x2553, 0x256b, 0x256a, 0x2518,
		0x250c, 0x2588, 0x2584, 0x258c, 0x2590, 0x2580, 0x03b1, 0x00df, 0x0393, 0x03c0,
		0x03a3, 0x03c3, 0x00b5, 0x03c4, 0x03a6, 0x0398, 0x03a9, 0x03b4, 0x221e, 0x03c6,
		0x03b5, 0x2229, 0x2261, 0x00b1, 0x2265, 0x2264, 0x2320, 0x2321, 0x00f7, 0x2248,
		0x00b0, 0x2219, 0x00b7, 0x221a, 0x207f, 0x00b2, 0x25a0, 0x00a0,
	};
	const bool is_utf8 = utf8_is_valid(name, length);
	for (size_t i = 0; i < length; i++) {
		const unsigned char byte = (unsigned char)name[i];
		if (byte >= 0x80 && !is_utf8)
			utf8_add(out, cp437[byte - 0x80]);
		else
			buffer_add(out, byte == '\\' ? "/" : name + i, 1);
	}
}
