/* The end record and the central directory, after PKWARE's APPNOTE.TXT. */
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
	LONGEST_COMMENT = 0xffff,
	LONGEST_TRAILER = 1 << 20 /* what may follow the end record and its comment */
};

enum { EXTRA_ZIP64 = 0x0001, EXTRA_UNICODE_PATH = 0x7075 };
enum { FLAG_ENCRYPTED = 1 << 0, FLAG_UTF8 = 1 << 11 };
enum { DOS_FOLDER = 0x10, HOST_UNIX = 3, HOST_MACOS = 19 };
enum { MODE_TYPE = 0170000, MODE_FOLDER = 0040000, MODE_FILE = 0100000, MODE_LINK = 0120000 };
enum { MODE_PIPE = 0010000, MODE_OWNER_RUNS = 0100 };

static bool fail_no_end(pack_error *error)
{
	return error_set(error, PACK_ERROR_DAMAGED,
	                 "not a ZIP file, or not all of one: it has no end record");
}

static bool fail_misplaced(pack_error *error)
{
	return error_set(error, PACK_ERROR_DAMAGED,
	                 "the ZIP's directory is not where its end record says: the file is cut "
	                 "short, or has something in front");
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
	*directory = (struct zip_directory){ zip_u64(end + 48), zip_u64(end + 40),
		                             zip_u64(end + 32), 0 };
	const bool meets_locator = zip_u64(end + 4) == position - LOCATOR_SIZE - stated - 12;
	return (zip_u32(end) == END64_SIGNATURE && meets_locator && ends_at(directory, stated)) ||
	       fail_misplaced(error);
}

static bool has_signature(const struct zip_source *source, uint64_t offset, uint32_t signature)
{
	unsigned char bytes[4];
	return zip_source_read(source, bytes, sizeof bytes, offset, NULL) &&
	       zip_u32(bytes) == signature;
}

/* Whether `end`, at `position`, follows a directory. If not, its signature is there by chance. */
static bool follows_directory(const struct zip_source *source, const unsigned char *end,
                              uint64_t position)
{
	const uint64_t size = zip_u32(end + 12);
	return size + zip_u32(end + 16) == position ||
	       (size && size <= position &&
	        has_signature(source, position - size, RECORD_SIGNATURE)) ||
	       (position >= LOCATOR_SIZE &&
	        has_signature(source, position - LOCATOR_SIZE, LOCATOR_SIGNATURE));
}

/* Finds the last end record in the final `window` bytes. *found tells whether there is one. */
static bool search_end(const struct zip_source *source, size_t window, unsigned char *end,
                       uint64_t *position, bool *found, pack_error *error)
{
	const size_t size = source->size < window ? (size_t)source->size : window;
	unsigned char *tail = malloc(size);
	if (!tail)
		return error_memory(error);
	const bool ok = zip_source_read(source, tail, size, source->size - size, error);
	for (size_t left = END_SIZE; ok && left <= size && !*found; left++) {
		const unsigned char *at = tail + size - left;
		if (zip_u32(at) != END_SIGNATURE || zip_u16(at + 20) > left - END_SIZE)
			continue;
		memcpy(end, at, END_SIZE);
		*position = source->size - left;
		*found = zip_u16(at + 20) == left - END_SIZE ||
		         follows_directory(source, end, *position);
	}
	free(tail);
	return ok;
}

static bool find_end(const struct zip_source *source, unsigned char *end, uint64_t *position,
                     pack_error *error)
{
	if (source->size < END_SIZE)
		return fail_no_end(error);
	*position = source->size - END_SIZE;
	if (!zip_source_read(source, end, END_SIZE, *position, error))
		return false;
	bool found = zip_u32(end) == END_SIGNATURE && !zip_u16(end + 20);
	const size_t windows[] = { END_SIZE + LONGEST_COMMENT,
		                   END_SIZE + LONGEST_COMMENT + LONGEST_TRAILER };
	for (size_t i = 0; i < COUNT_OF(windows) && !found; i++)
		if (!search_end(source, windows[i], end, position, &found, error))
			return false;
	return found || fail_no_end(error);
}

/* Allowing for bytes in front would take a half-copied ZIP for the last one stored inside it. */
static bool check_prefix(const struct zip_source *source, struct zip_directory *directory,
                         uint64_t position, pack_error *error)
{
	const uint64_t stated_end = directory->offset + directory->size;
	if (stated_end >= position ||
	    !has_signature(source, position - directory->size, RECORD_SIGNATURE))
		return true;
	directory->prefix = position - stated_end;
	return error_set(error, PACK_ERROR_DAMAGED,
	                 "the ZIP has %" PRIu64
	                 " bytes in front of it: it is self-extracting, or is "
	                 "inside a file that is only half there",
	                 directory->prefix);
}

bool zip_find_directory(const struct zip_source *source, struct zip_directory *directory,
                        pack_error *error)
{
	unsigned char end[END_SIZE];
	uint64_t position;
	*directory = (struct zip_directory){ 0 };
	if (!find_end(source, end, &position, error))
		return false;
	if (zip_u16(end + 4) != 0 && zip_u16(end + 4) != UINT16_MAX)
		return error_set(error, PACK_ERROR_DAMAGED,
		                 "the ZIP is one part of a split archive");
	*directory = (struct zip_directory){ zip_u32(end + 16), zip_u32(end + 12),
		                             zip_u16(end + 10), 0 };
	if (!ends_at(directory, position) && !(check_prefix(source, directory, position, error) &&
	                                       read_end64(source, position, directory, error)))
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
		record->says_utf8 = true;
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

/* The Unix mode of a record; 0 if it has none. */
static uint32_t mode_of(const unsigned char *bytes)
{
	return bytes[5] == HOST_UNIX || bytes[5] == HOST_MACOS ? zip_u32(bytes + 38) >> 16 : 0;
}

static enum zip_kind kind_of(const unsigned char *bytes, const struct zip_record *record)
{
	const uint32_t type = mode_of(bytes) & MODE_TYPE;
	const size_t length = record->name_length;
	const int last = length ? record->name[length - 1] : 0;
	const bool follows_ascii = length < 2 || (unsigned char)record->name[length - 2] < 0x80;
	if (type == MODE_LINK)
		return ZIP_LINK;
	if (last == '/' || (last == '\\' && follows_ascii) ||
	    (!record->entry.size && (type == MODE_FOLDER || bytes[38] & DOS_FOLDER)))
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
	record->says_utf8 = zip_u16(bytes + 8) & FLAG_UTF8;
	record->executable = mode_of(bytes) & MODE_OWNER_RUNS;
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
