/* Reading parts of an entry in any order, with zlib. */
#include "libpack/zip/restarts.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_STEP = 1 << 30, OWN_POINTS = 128 };

struct zip_stream {
	struct zip_source data;
	struct zip_entry entry;
	/* If it is stored, `crc` covers `summed` bytes from the start. */
	uint64_t summed;
	uint32_t crc;
	/* If it is deflated: */
	struct zip_restarts *restarts;
	unsigned char *skipped; /* DEFLATE_WINDOW bytes; NULL until they are needed */
	uint64_t skip_allowance;
};

static size_t at_most(uint64_t size, size_t limit)
{
	return size < limit ? (size_t)size : limit;
}

static bool read_stored(struct zip_stream *stream, unsigned char *bytes, size_t size,
                        uint64_t offset, pack_error *error)
{
	if (!zip_source_read(&stream->data, bytes, size, offset, error))
		return false;
	if (offset <= stream->summed && stream->summed < offset + size) {
		const size_t known = (size_t)(stream->summed - offset);
		stream->crc = libdeflate_crc32(stream->crc, bytes + known, size - known);
		stream->summed = offset + size;
	}
	return stream->summed < stream->entry.size || stream->crc == stream->entry.crc ||
	       zip_fail_crc(error);
}

/* Inflates until `size` bytes are out or the data ends; zlib.avail_out tells which. */
static bool inflate_into(const struct zip_stream *stream, struct inflater *inflater,
                         unsigned char *out, size_t size, pack_error *error)
{
	z_stream *zlib = &inflater->zlib;
	zlib->next_out = out;
	zlib->avail_out = (uInt)size;
	while (zlib->avail_out && !inflater->ended) {
		const size_t more = at_most(stream->data.size - inflater->fetched, DEFLATE_WINDOW);
		if (!zlib->avail_in && more) {
			if (!zip_source_read(&stream->data, inflater->input, more,
			                     inflater->fetched, error))
				return false;
			zlib->next_in = inflater->input;
			zlib->avail_in = (uInt)more;
			inflater->fetched += more;
		}
		const int result = inflate(zlib, Z_NO_FLUSH);
		if (result == Z_MEM_ERROR)
			return error_memory(error);
		if (result != Z_OK && result != Z_STREAM_END)
			return zip_fail_data(error);
		inflater->ended = result == Z_STREAM_END;
	}
	return true;
}

static bool check_end(const struct zip_stream *stream, struct inflater *inflater, pack_error *error)
{
	unsigned char surplus;
	return inflate_into(stream, inflater, &surplus, 1, error) &&
	       (inflater->zlib.avail_out || zip_fail_size(&stream->entry, error)) &&
	       (inflater->crc == stream->entry.crc || zip_fail_crc(error));
}

/* Inflates up to `end`, into `out` unless that is NULL. */
static bool advance(const struct zip_stream *stream, struct inflater *inflater, unsigned char *out,
                    uint64_t end, pack_error *error)
{
	while (inflater->produced < end) {
		const uint64_t to_point = restarts_distance(stream->restarts, inflater->produced);
		const size_t size = at_most(end - inflater->produced,
		                            at_most(to_point, out ? LARGEST_STEP : DEFLATE_WINDOW));
		unsigned char *bytes = out ? out : stream->skipped;
		if (!inflate_into(stream, inflater, bytes, size, error))
			return false;
		if (inflater->zlib.avail_out)
			return zip_fail_size(&stream->entry, error);
		inflater->produced += size;
		inflater->crc = libdeflate_crc32(inflater->crc, bytes, size);
		if (inflater->produced == stream->entry.size)
			return check_end(stream, inflater, error);
		if (!restarts_note(stream->restarts, inflater))
			return error_memory(error);
		if (out)
			out += size;
	}
	return true;
}

/* Fills the start of `bytes` with what `inflater` has passed already. */
static bool copy_from_window(const struct zip_stream *stream, struct inflater *inflater,
                             unsigned char *bytes, size_t size, uint64_t offset, pack_error *error)
{
	const size_t back = (size_t)(inflater->produced - offset);
	uInt length = 0;
	if (inflateGetDictionary(&inflater->zlib, stream->skipped, &length) != Z_OK ||
	    length < back)
		return zip_fail_data(error);
	memcpy(bytes, stream->skipped + length - back, at_most(back, size));
	return true;
}

static bool reach_offset(struct zip_stream *stream, struct inflater *inflater, unsigned char *bytes,
                         size_t size, uint64_t offset, pack_error *error)
{
	if (inflater->produced == offset)
		return true;
	if (!stream->skipped && !(stream->skipped = malloc(DEFLATE_WINDOW)))
		return error_memory(error);
	if (inflater->produced > offset)
		return copy_from_window(stream, inflater, bytes, size, offset, error);
	if (offset - inflater->produced > stream->skip_allowance)
		return error_set(error, PACK_ERROR_DAMAGED,
		                 "the compressed ZIP around it is so out of order that reading it "
		                 "is past the limit; store that one without compression");
	stream->skip_allowance -= offset - inflater->produced;
	return advance(stream, inflater, NULL, offset, error);
}

static bool read_deflated(struct zip_stream *stream, unsigned char *bytes, size_t size,
                          uint64_t offset, pack_error *error)
{
	struct inflater *inflater = restarts_take(stream->restarts, offset);
	if (!inflater)
		return error_memory(error);
	if (reach_offset(stream, inflater, bytes, size, offset, error) &&
	    advance(stream, inflater, bytes + at_most(inflater->produced - offset, size),
	            offset + size, error) &&
	    (stream->entry.size || check_end(stream, inflater, error))) {
		restarts_give_back(stream->restarts, inflater);
		return true;
	}
	inflater_free(inflater);
	return false;
}

bool zip_stream_read(struct zip_stream *stream, void *bytes, size_t size, uint64_t offset,
                     pack_error *error)
{
	return !size || (stream->restarts ? read_deflated(stream, bytes, size, offset, error)
	                                  : read_stored(stream, bytes, size, offset, error));
}

struct zip_stream *zip_stream_open_with(const struct zip_source *source,
                                        const struct zip_entry *entry,
                                        struct zip_restarts *restarts, pack_error *error)
{
	struct zip_source data;
	if (!zip_entry_data(source, entry, &data, error))
		return NULL;
	struct zip_stream *stream = checked_calloc(1, sizeof *stream, error);
	if (!stream)
		return NULL;
	*stream = (struct zip_stream){ data, *entry, .skip_allowance = UINT64_MAX };
	bool ok = true;
	if (entry->method == ZIP_DEFLATED) {
		stream->restarts = restarts ? zip_restarts_retain(restarts)
		                            : zip_restarts_create(entry->size, OWN_POINTS);
		ok = stream->restarts || error_memory(error);
	}
	/* No read will ever reach the end of an entry that claims to be empty. */
	unsigned char none;
	if (ok && !entry->size && data.size)
		ok = read_deflated(stream, &none, 0, 0, error);
	if (ok)
		return stream;
	zip_stream_close(stream);
	return NULL;
}

struct zip_stream *zip_stream_open(const struct zip_source *source, const struct zip_entry *entry,
                                   pack_error *error)
{
	return zip_stream_open_with(source, entry, NULL, error);
}

struct zip_source zip_stream_as_source(struct zip_stream *stream)
{
	if (stream->restarts)
		zip_restarts_expect_seeks(stream->restarts);
	return (struct zip_source){ .fd = -1, .size = stream->entry.size, .stream = stream };
}

void zip_stream_limit_skips(struct zip_stream *stream, uint64_t bytes)
{
	stream->skip_allowance = bytes;
}

void zip_stream_close(struct zip_stream *stream)
{
	if (!stream)
		return;
	zip_restarts_release(stream->restarts);
	free(stream->skipped);
	free(stream);
}
