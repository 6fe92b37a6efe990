#include "libpack/extension/record.h"

#include <libdeflate.h>
#include <string.h>

enum { FORMAT_VERSION = 1, NUMBER_SIZE = 4, VERSION_AT = 4, SIZE_AT = 8, HEAD_SIZE = 12 };

static const char magic[] = { 'P', 'K', 'O', 'B' };

struct span span_of_text(const char *text)
{
	return (struct span){ (const unsigned char *)text, strlen(text) };
}

int span_compare(struct span a, struct span b)
{
	const int order = memcmp(a.bytes, b.bytes, a.size < b.size ? a.size : b.size);
	return order ? order : (a.size > b.size) - (a.size < b.size);
}

static uint32_t get_number(const unsigned char *bytes)
{
	uint32_t number = 0;
	for (int i = NUMBER_SIZE; i--;)
		number = number << 8 | bytes[i];
	return number;
}

static unsigned char *put_number(unsigned char *out, size_t number)
{
	for (int i = 0; i < NUMBER_SIZE; i++, number >>= 8)
		*out++ = (unsigned char)number;
	return out;
}

static bool take(struct span *from, size_t size, struct span *taken)
{
	if (size > from->size)
		return false;
	*taken = (struct span){ from->bytes, size };
	*from = (struct span){ from->bytes + size, from->size - size };
	return true;
}

static bool take_id(struct span *from, struct span *id)
{
	struct span length;
	return take(from, 1, &length) && *length.bytes && take(from, *length.bytes, id);
}

static unsigned char *put_id(unsigned char *out, struct span id)
{
	*out++ = (unsigned char)id.size;
	memcpy(out, id.bytes, id.size);
	return out + id.size;
}

bool section_next(struct span *sections, struct section *section)
{
	struct span size;
	return take_id(sections, &section->id) && take(sections, NUMBER_SIZE, &size) &&
	       take(sections, get_number(size.bytes), &section->data);
}

static bool sections_are_valid(struct span sections)
{
	struct section section;
	for (struct span last_id = span_of_text(""); sections.size; last_id = section.id)
		if (!section_next(&sections, &section) || !section.data.size ||
		    span_compare(last_id, section.id) >= 0)
			return false;
	return true;
}

static bool fail_damaged(pack_error *error, const char *cause)
{
	return error_set(error, PACK_ERROR_DAMAGED, "the saved object %s", cause);
}

/* Finds what lies between the head and the checksum. */
static bool open_frame(struct span stream, struct span *body, size_t *size, pack_error *error)
{
	if (stream.size < HEAD_SIZE)
		return fail_damaged(error, "is cut short");
	if (memcmp(stream.bytes, magic, sizeof magic) != 0)
		return error_set(error, PACK_ERROR_DAMAGED, "the bytes are not a saved object");
	const uint32_t version = get_number(stream.bytes + VERSION_AT);
	if (version != FORMAT_VERSION)
		return error_set(error, PACK_ERROR_VERSION,
		                 "the object was saved in format %u, and this libpack reads %d",
		                 version, FORMAT_VERSION);
	*size = get_number(stream.bytes + SIZE_AT);
	if (*size < HEAD_SIZE + NUMBER_SIZE)
		return fail_damaged(error, "has an impossible size");
	if (*size > stream.size)
		return fail_damaged(error, "is cut short");
	const size_t covered = *size - NUMBER_SIZE;
	if (libdeflate_crc32(0, stream.bytes, covered) != get_number(stream.bytes + covered))
		return fail_damaged(error, "fails its checksum");
	*body = (struct span){ stream.bytes + HEAD_SIZE, covered - HEAD_SIZE };
	return true;
}

bool record_open(struct span stream, const char *type, struct span *sections, size_t *size,
                 pack_error *error)
{
	struct span saved_type;
	if (!open_frame(stream, sections, size, error))
		return false;
	if (!take_id(sections, &saved_type) || !sections_are_valid(*sections))
		return fail_damaged(error, "has malformed sections");
	return !span_compare(saved_type, span_of_text(type)) ||
	       error_set(error, PACK_ERROR_DAMAGED, "the saved object is not of the type %s", type);
}

size_t record_overhead(const char *type)
{
	return HEAD_SIZE + 1 + strlen(type) + NUMBER_SIZE;
}

size_t section_overhead(struct span id)
{
	return 1 + id.size + NUMBER_SIZE;
}

unsigned char *record_begin(unsigned char *record, const char *type, size_t size)
{
	memcpy(record, magic, sizeof magic);
	put_number(record + VERSION_AT, FORMAT_VERSION);
	put_number(record + SIZE_AT, size);
	return put_id(record + HEAD_SIZE, span_of_text(type));
}

unsigned char *section_begin(unsigned char *out, struct span id, size_t size)
{
	return put_number(put_id(out, id), size);
}

void record_seal(unsigned char *record, size_t size)
{
	const size_t covered = size - NUMBER_SIZE;
	put_number(record + covered, libdeflate_crc32(0, record, covered));
}
