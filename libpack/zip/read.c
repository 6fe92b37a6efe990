/* Reading a whole entry, with libdeflate. */
#include "libpack/zip/pack_file.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

enum {
	HEADER_SIGNATURE = 0x04034b50,
	HEADER_SIZE = 30,
	USUAL_HEADER = 256,  /* with its name and extras */
	SMALL_ENTRY = 16384, /* read in one call with its header */
	DEFLATE_BEST_RATIO = 1032,
	DEFLATE_SLACK = 1 << 20
};

static bool fail_outside(pack_error *error)
{
	return error_set(error, PACK_ERROR_DAMAGED, "its data lies outside the ZIP");
}

bool zip_fail_crc(pack_error *error)
{
	return error_set(error, PACK_ERROR_DAMAGED, "it is damaged: its CRC does not match");
}

bool zip_fail_data(pack_error *error)
{
	return error_set(error, PACK_ERROR_DAMAGED,
	                 "it is damaged: its compressed data cannot be decoded");
}

bool zip_fail_size(const struct zip_entry *entry, pack_error *error)
{
	return error_set(error, PACK_ERROR_DAMAGED,
	                 "it does not unpack to its declared size of %" PRIu64 " bytes",
	                 entry->size);
}

static bool fail_method(uint32_t method, pack_error *error)
{
	static const struct {
		uint32_t method;
		const char *name;
	} known[] = { { 1, "Shrink" }, { 6, "Implode" },    { 9, "Deflate64" }, { 12, "bzip2" },
		      { 14, "LZMA" },  { 93, "Zstandard" }, { 95, "XZ" },       { 98, "PPMd" } };
	if (method == ZIP_ENCRYPTED)
		return error_set(error, PACK_ERROR_DAMAGED,
		                 "it is encrypted\n  try: making the ZIP again with no password");
	const char *name = "an unknown method";
	for (size_t i = 0; i < COUNT_OF(known); i++)
		if (known[i].method == method)
			name = known[i].name;
	return error_set(error, PACK_ERROR_DAMAGED,
	                 "it is compressed with %s (method %" PRIu32 "), which is not supported\n"
	                 "  try: making the ZIP again with Deflate",
	                 name, method);
}

static bool has_range(const struct zip_source *source, uint64_t offset, uint64_t size)
{
	return offset <= source->size && size <= source->size - offset;
}

bool zip_source_read(const struct zip_source *source, void *bytes, size_t size, uint64_t offset,
                     pack_error *error)
{
	if (!has_range(source, offset, size))
		return fail_outside(error);
	if (source->memory) {
		memcpy(bytes, source->memory + source->start + offset, size);
		return true;
	}
	if (source->stream)
		return zip_stream_read(source->stream, bytes, size, source->start + offset, error);
	const int64_t got = read_at(source->fd, bytes, size, source->start + offset);
	if (got < 0)
		return error_errno(error, "cannot read the ZIP");
	return (size_t)got == size ||
	       error_set(error, PACK_ERROR_STALE, "the ZIP was cut short while it was being read");
}

/* Each size is memory that a whole read takes, so neither may be far above the other. */
static bool sizes_agree(const struct zip_entry *entry)
{
	const uint64_t size = entry->size, packed = entry->packed_size;
	if (entry->method == ZIP_STORED || !packed)
		return size == packed;
	return size / DEFLATE_BEST_RATIO <= packed && packed - packed / 4 <= size + DEFLATE_SLACK;
}

bool zip_check_entry(const struct zip_source *source, const struct zip_entry *entry,
                     pack_error *error)
{
	if (entry->method != ZIP_STORED && entry->method != ZIP_DEFLATED)
		return fail_method(entry->method, error);
	if (!has_range(source, entry->offset, HEADER_SIZE) ||
	    !has_range(source, entry->offset + HEADER_SIZE, entry->packed_size))
		return fail_outside(error);
	if (!sizes_agree(entry))
		return zip_fail_size(entry, error);
	return entry->size || !entry->crc || zip_fail_crc(error);
}

static bool data_after(const unsigned char *header, const struct zip_source *source,
                       const struct zip_entry *entry, struct zip_source *data, pack_error *error)
{
	if (zip_u32(header) != HEADER_SIGNATURE)
		return error_set(error, PACK_ERROR_DAMAGED,
		                 "it is damaged: it is not where the ZIP's directory says");
	const uint64_t offset =
		entry->offset + HEADER_SIZE + zip_u16(header + 26) + zip_u16(header + 28);
	if (!has_range(source, offset, entry->packed_size))
		return fail_outside(error);
	*data = *source;
	data->start += offset;
	data->size = entry->packed_size;
	return true;
}

bool zip_entry_data(const struct zip_source *source, const struct zip_entry *entry,
                    struct zip_source *data, pack_error *error)
{
	unsigned char header[HEADER_SIZE];
	return zip_check_entry(source, entry, error) &&
	       zip_source_read(source, header, sizeof header, entry->offset, error) &&
	       data_after(header, source, entry, data, error);
}

/* Like zip_entry_data(), but one read brings the data too, into `window`, unless the header is
 * unusually long. */
static bool fetch_small(const struct zip_source *source, const struct zip_entry *entry,
                        unsigned char *window, struct zip_source *data, pack_error *error)
{
	if (!zip_check_entry(source, entry, error))
		return false;
	const uint64_t left = source->size - entry->offset;
	const uint64_t wanted = entry->packed_size + USUAL_HEADER;
	const size_t size = (size_t)(wanted < left ? wanted : left);
	if (!zip_source_read(source, window, size, entry->offset, error) ||
	    !data_after(window, source, entry, data, error))
		return false;
	const uint64_t header_size = data->start - source->start - entry->offset;
	if (header_size + data->size <= size)
		*data = (struct zip_source){ -1, window, header_size, data->size, NULL };
	return true;
}

static bool inflate_memory(const unsigned char *packed, const struct zip_entry *entry, void *out,
                           pack_error *error)
{
	struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
	if (!inflater)
		return error_memory(error);
	const enum libdeflate_result result = libdeflate_deflate_decompress(
		inflater, packed, (size_t)entry->packed_size, out, (size_t)entry->size, NULL);
	libdeflate_free_decompressor(inflater);
	if (result == LIBDEFLATE_BAD_DATA)
		return zip_fail_data(error);
	return result == LIBDEFLATE_SUCCESS || zip_fail_size(entry, error);
}

static bool unpack(const struct zip_source *data, const struct zip_entry *entry, void *out,
                   pack_error *error)
{
	if (entry->method == ZIP_STORED || !data->size)
		return zip_source_read(data, out, (size_t)entry->size, 0, error);
	if (data->memory)
		return inflate_memory(data->memory + data->start, entry, out, error);
	unsigned char *packed = data->size < SIZE_MAX ? malloc((size_t)data->size) : NULL;
	if (!packed)
		return error_memory(error);
	const bool ok = zip_source_read(data, packed, (size_t)data->size, 0, error) &&
	                inflate_memory(packed, entry, out, error);
	free(packed);
	return ok;
}

static bool check_crc(const struct zip_entry *entry, const void *bytes, pack_error *error)
{
	return libdeflate_crc32(0, bytes, (size_t)entry->size) == entry->crc || zip_fail_crc(error);
}

void *zip_read(const struct zip_source *source, const struct zip_entry *entry, pack_error *error)
{
	unsigned char window[SMALL_ENTRY + USUAL_HEADER];
	struct zip_source data;
	const bool found = !source->memory && entry->packed_size <= SMALL_ENTRY
	                           ? fetch_small(source, entry, window, &data, error)
	                           : zip_entry_data(source, entry, &data, error);
	void *bytes = found ? alloc_contents(entry->size, error) : NULL;
	if (bytes && unpack(&data, entry, bytes, error) && check_crc(entry, bytes, error))
		return bytes;
	free(bytes);
	return NULL;
}

bool zip_check_name(const struct zip_source *source, const struct zip_entry *entry,
                    const char *name, size_t length, pack_error *error)
{
	unsigned char header[USUAL_HEADER];
	const size_t compared =
		length < sizeof header - HEADER_SIZE ? length : sizeof header - HEADER_SIZE;
	if (!has_range(source, entry->offset, HEADER_SIZE + compared))
		return true;
	if (!zip_source_read(source, header, HEADER_SIZE + compared, entry->offset, error))
		return false;
	/* Some writers give the two copies other encodings or separators. */
	for (size_t i = 0; zip_u16(header + 26) == length && i < compared; i++) {
		const char local = (char)header[HEADER_SIZE + i];
		if (local != name[i] && !(strchr("/\\", local) && strchr("/\\", name[i])) &&
		    !(local & name[i] & 0x80))
			return error_set(error, PACK_ERROR_DAMAGED,
			                 "it is damaged: the two copies of its name differ");
	}
	return true;
}
