/* Reading parts of an entry in any order, with zlib. */
#include "libpack/zip/zip.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <zlib.h>

enum { BLOCK = 32768, LARGEST_STEP = 1 << 30, MOST_MARKS = 64, LEAST_MARK_GAP = 1 << 18 };

/* A point in the compressed data from which inflating can go on. */
struct inflater {
	z_stream zlib;
	bool started, ended;
	uint64_t fetched, produced;
};

struct zip_stream {
	struct zip_source data;
	struct zip_entry entry;
	uint64_t summed; /* `crc` covers this many bytes from the start */
	uint32_t crc;
	struct inflater now;
	/* Mark i is at (i + 1) * mark_gap. Only a reader that has gone back pays for them. */
	struct inflater *marks;
	uint64_t mark_gap;
	unsigned char input[BLOCK], skipped[BLOCK];
};

static size_t at_most(uint64_t size, size_t limit)
{
	return size < limit ? (size_t)size : limit;
}

static void stop(struct inflater *inflater)
{
	if (inflater->started)
		inflateEnd(&inflater->zlib);
	*inflater = (struct inflater){ 0 };
}

/* Unread input is not copied: it is fetched again. */
static bool copy_inflater(struct inflater *to, struct inflater *from)
{
	if (inflateCopy(&to->zlib, &from->zlib) != Z_OK)
		return false;
	to->zlib.avail_in = 0;
	to->started = true;
	to->ended = from->ended;
	to->fetched = from->fetched - from->zlib.avail_in;
	to->produced = from->produced;
	return true;
}

static bool add_to_sum(struct zip_stream *stream, const unsigned char *bytes, size_t size,
                       uint64_t offset, pack_error *error)
{
	if (offset <= stream->summed && stream->summed < offset + size) {
		const size_t known = (size_t)(stream->summed - offset);
		stream->crc = libdeflate_crc32(stream->crc, bytes + known, size - known);
		stream->summed = offset + size;
	}
	return stream->summed < stream->entry.size || stream->crc == stream->entry.crc ||
	       zip_fail_crc(error);
}

/* Inflates until `size` bytes are out or the data ends; zlib.avail_out tells which. */
static bool pump(struct zip_stream *stream, unsigned char *out, size_t size, pack_error *error)
{
	struct inflater *now = &stream->now;
	now->zlib.next_out = out;
	now->zlib.avail_out = (uInt)size;
	while (now->zlib.avail_out && !now->ended) {
		const size_t more = at_most(stream->data.size - now->fetched, BLOCK);
		if (!now->zlib.avail_in && more) {
			if (!zip_source_read(&stream->data, stream->input, more, now->fetched,
			                     error))
				return false;
			now->zlib.next_in = stream->input;
			now->zlib.avail_in = (uInt)more;
			now->fetched += more;
		}
		const int result = inflate(&now->zlib, Z_NO_FLUSH);
		if (result == Z_MEM_ERROR)
			return error_memory(error);
		if (result != Z_OK && result != Z_STREAM_END)
			return zip_fail_data(error);
		now->ended = result == Z_STREAM_END;
	}
	return true;
}

static bool expect_end(struct zip_stream *stream, pack_error *error)
{
	unsigned char surplus;
	return pump(stream, &surplus, 1, error) &&
	       (stream->now.zlib.avail_out || zip_fail_size(&stream->entry, error));
}

static bool leave_mark(struct zip_stream *stream, pack_error *error)
{
	const uint64_t offset = stream->now.produced;
	if (!stream->marks || offset % stream->mark_gap)
		return true;
	struct inflater *mark = &stream->marks[offset / stream->mark_gap - 1];
	return mark->started || copy_inflater(mark, &stream->now) || error_memory(error);
}

/* Inflates up to `end`, into `out` unless that is NULL. */
static bool advance(struct zip_stream *stream, unsigned char *out, uint64_t end, pack_error *error)
{
	struct inflater *now = &stream->now;
	while (now->produced < end) {
		const uint64_t to_mark = stream->mark_gap - now->produced % stream->mark_gap;
		const size_t size =
			at_most(end - now->produced, at_most(to_mark, out ? LARGEST_STEP : BLOCK));
		unsigned char *bytes = out ? out : stream->skipped;
		if (!pump(stream, bytes, size, error))
			return false;
		if (now->zlib.avail_out)
			return zip_fail_size(&stream->entry, error);
		now->produced += size;
		const bool last = now->produced == stream->entry.size;
		if (!(last ? expect_end(stream, error) : leave_mark(stream, error)) ||
		    !add_to_sum(stream, bytes, size, now->produced - size, error))
			return false;
		if (out)
			out += size;
	}
	return true;
}

/* Goes to the nearest known point at or before `offset`. */
static bool approach(struct zip_stream *stream, uint64_t offset, pack_error *error)
{
	struct inflater *now = &stream->now;
	if (offset < now->produced && !stream->marks && stream->entry.size > stream->mark_gap) {
		stream->marks = calloc(MOST_MARKS, sizeof *stream->marks);
		if (!stream->marks)
			return error_memory(error);
	}
	size_t passed = stream->marks ? (size_t)(offset / stream->mark_gap) : 0;
	while (passed && !stream->marks[passed - 1].started)
		passed--;
	if (now->started && now->produced <= offset && now->produced >= passed * stream->mark_gap)
		return true;
	stop(now);
	if (passed)
		return copy_inflater(now, &stream->marks[passed - 1]) || error_memory(error);
	now->started = inflateInit2(&now->zlib, -MAX_WBITS) == Z_OK;
	return now->started || error_memory(error);
}

bool zip_stream_read(struct zip_stream *stream, void *bytes, size_t size, uint64_t offset,
                     pack_error *error)
{
	if (!size)
		return true;
	if (stream->entry.method == ZIP_STORED)
		return zip_source_read(&stream->data, bytes, size, offset, error) &&
		       add_to_sum(stream, bytes, size, offset, error);
	const bool ok = approach(stream, offset, error) && advance(stream, NULL, offset, error) &&
	                advance(stream, bytes, offset + size, error);
	if (!ok)
		stop(&stream->now);
	return ok;
}

struct zip_stream *zip_stream_open(const struct zip_source *source, const struct zip_entry *entry,
                                   pack_error *error)
{
	struct zip_source data;
	if (!zip_entry_data(source, entry, &data, error))
		return NULL;
	struct zip_stream *stream = malloc(sizeof *stream);
	if (!stream) {
		(void)error_memory(error);
		return NULL;
	}
	const uint64_t gap = entry->size / MOST_MARKS + 1;
	stream->data = data;
	stream->entry = *entry;
	stream->summed = 0;
	stream->crc = 0;
	stream->now = (struct inflater){ 0 };
	stream->marks = NULL;
	stream->mark_gap = gap > LEAST_MARK_GAP ? gap : LEAST_MARK_GAP;
	/* No read will ever reach the end of an entry that claims to be empty. */
	if (!entry->size && data.size &&
	    !(approach(stream, 0, error) && expect_end(stream, error))) {
		zip_stream_close(stream);
		return NULL;
	}
	return stream;
}

void zip_stream_close(struct zip_stream *stream)
{
	if (!stream)
		return;
	for (size_t i = 0; stream->marks && i < MOST_MARKS; i++)
		stop(&stream->marks[i]);
	stop(&stream->now);
	free(stream->marks);
	free(stream);
}
