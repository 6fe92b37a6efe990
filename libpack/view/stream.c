/* A file's bytes, in parts. A stream keeps all that it needs, so that it may outlive its view. */
#include "libpack/view/read.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { STREAM_BLOCK = 16384 };

struct pack_stream {
	struct open_zip zip;
	struct file_reader reader;
	struct buffer subject; /* of its error messages */
	uint64_t size, position;
	/* Small reads are served from here, with no system call. */
	uint64_t block_start;
	size_t block_size;
	char block[STREAM_BLOCK];
};

static bool open_stream(const pack_view *view, const pack_entry *entry, pack_stream *stream,
                        pack_error *error)
{
	const struct view_pack *part = part_of(view, entry->pack);
	const struct zip_entry wanted = zip_entry_of(entry);
	stream->zip.fd = -1;
	stream->size = entry->size;
	buffer_printf(&stream->subject, SUBJECT_FORMAT, pack_entry_path(view, entry),
	              part_id(view, entry->pack), part_text(view, part, part->path));
	if (stream->subject.failed)
		return error_memory(error);
	if (!part->archived)
		return open_in_folder(view, part, entry, &stream->reader, error);
	return open_zip(view, part, &stream->zip, error) &&
	       file_reader_open_entry(&stream->reader, stream->zip.fd, &part->archive,
	                              &stream->zip.source, &wanted, error);
}

pack_stream *pack_stream_open(const pack_view *view, const pack_entry *entry, pack_error *error)
{
	if (!is_readable(view, entry, error))
		return NULL;
	pack_stream *stream = calloc(1, sizeof *stream);
	if (stream ? open_stream(view, entry, stream, error) : error_memory(error))
		return stream;
	add_error_subject(view, entry, error);
	pack_stream_close(stream);
	return NULL;
}

/* Gives some of the `size` bytes at `offset`; 0 on failure. */
static size_t read_some(pack_stream *stream, char *out, size_t size, uint64_t offset,
                        pack_error *error)
{
	if (offset < stream->block_start || offset - stream->block_start >= stream->block_size) {
		if (size >= STREAM_BLOCK)
			return file_reader_read(&stream->reader, out, size, offset, error) ? size
			                                                                   : 0;
		const uint64_t left = stream->size - offset;
		const size_t block_size = left < STREAM_BLOCK ? (size_t)left : STREAM_BLOCK;
		stream->block_size = 0;
		if (!file_reader_read(&stream->reader, stream->block, block_size, offset, error))
			return 0;
		stream->block_start = offset;
		stream->block_size = block_size;
	}
	const size_t skipped = (size_t)(offset - stream->block_start);
	const size_t taken =
		size < stream->block_size - skipped ? size : stream->block_size - skipped;
	memcpy(out, stream->block + skipped, taken);
	return taken;
}

int64_t pack_stream_read(pack_stream *stream, void *buffer, size_t size, pack_error *error)
{
	if (size > stream->size - stream->position)
		size = (size_t)(stream->size - stream->position);
	for (size_t done = 0, got; done < size; done += got) {
		got = read_some(stream, (char *)buffer + done, size - done, stream->position + done,
		                error);
		if (!got) {
			if (error)
				error_format(error, error->code, "%s: %s", stream->subject.data,
				             error->message);
			return -1;
		}
	}
	stream->position += size;
	return (int64_t)size;
}

bool pack_stream_seek(pack_stream *stream, uint64_t offset, pack_error *error)
{
	if (offset > stream->size)
		return error_set(error, PACK_ERROR_USAGE,
		                 "%s: offset %" PRIu64 " is past its end, at %" PRIu64,
		                 stream->subject.data, offset, stream->size);
	stream->position = offset;
	return true;
}

uint64_t pack_stream_tell(const pack_stream *stream)
{
	return stream->position;
}

void pack_stream_close(pack_stream *stream)
{
	if (!stream)
		return;
	file_reader_close(&stream->reader);
	close_zip(&stream->zip);
	buffer_free(&stream->subject);
	free(stream);
}
