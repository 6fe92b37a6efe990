/* A file's bytes, in parts. A stream keeps all that it needs, so that it may outlive its view. */
#include "libpack/view/read.h"

#include "libpack/view/sequential.h"
#include "libpack/view/stale.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

enum {
	STREAM_BLOCK = 16384,
	/* After a seek, a read of this size is likely to be followed by another seek. */
	LONE_READ = 4096,
	/* Opening a file in a folder computes its CRC, if it is no larger than this. */
	SUMMED_LIMIT = 1 << 20
};

struct pack_stream {
	struct entry_reader reader;
	struct buffer subject; /* of its error messages */
	uint64_t size, position, revision;
	struct stale_log *stale_log;
	/* To tell whether the bytes are intact once the file's identity has changed. */
	struct zip_entry entry; /* for a file in a folder only `crc`, if it is summed */
	struct stat status;     /* of a file in a folder that is not summed */
	/* Small reads are served from here, with no system call. */
	uint64_t block_start;
	size_t block_size;
	bool has_jumped; /* since the last read */
	char block[STREAM_BLOCK];
};

static bool read_block(pack_stream *stream, uint64_t offset, pack_error *error)
{
	const uint64_t left = stream->size - offset;
	const size_t size = left < STREAM_BLOCK ? (size_t)left : STREAM_BLOCK;
	stream->block_size = 0;
	if (!file_reader_read(&stream->reader.file, stream->block, size, offset, error))
		return false;
	stream->block_start = offset;
	stream->block_size = size;
	return true;
}

/* Leaves the last block in the stream. A ZIP's entry is checked against its CRC on the way. */
static bool read_through(pack_stream *stream, uint32_t *crc, pack_error *error)
{
	*crc = 0;
	for (uint64_t offset = 0; offset < stream->size; offset += stream->block_size) {
		if (!read_block(stream, offset, error))
			return false;
		*crc = libdeflate_crc32(*crc, stream->block, stream->block_size);
	}
	return true;
}

static bool set_up(const pack_view *view, const pack_entry *entry, enum access_pattern pattern,
                   pack_stream *stream, pack_error *error)
{
	const struct view_pack *part = part_of(view, entry->pack);
	if (!entry_reader_open(&stream->reader, view, entry, pattern, error))
		return false;
	stream->size = entry->size;
	stream->revision = part->revision;
	stream->stale_log = stale_log_retain(view->stale_log);
	stream->entry = zip_entry_of(entry);
	buffer_printf(&stream->subject, SUBJECT_FORMAT, pack_entry_path(view, entry),
	              part_id(view, entry->pack), part_path(view, part));
	if (stream->subject.failed)
		return error_memory(error);
	if (part_is_archived(view, part))
		return true;
	if (stream->size <= SUMMED_LIMIT)
		return read_through(stream, &stream->entry.crc, error);
	return fstat(stream->reader.file.fd, &stream->status) == 0 ||
	       error_errno(error, "cannot examine it");
}

static pack_stream *stream_open(const pack_view *view, const pack_entry *entry,
                                enum access_pattern pattern, pack_error *error)
{
	if (!is_readable(view, entry, error))
		return NULL;
	pack_error cause;
	pack_stream *stream = checked_calloc(1, sizeof *stream, &cause);
	if (stream && set_up(view, entry, pattern, stream, &cause))
		return stream;
	fail_read(view, entry, &cause, error);
	pack_stream_close(stream);
	return NULL;
}

pack_stream *pack_stream_open(const pack_view *view, const pack_entry *entry, pack_error *error)
{
	return stream_open(view, entry, ACCESS_RANDOM, error);
}

pack_stream *stream_open_sequential(const pack_view *view, const pack_entry *entry,
                                    pack_error *error)
{
	return stream_open(view, entry, ACCESS_SEQUENTIAL, error);
}

/* Whether the new ctime is explained by a link, a removal or new permissions. */
static bool only_status_differs(const struct stat *before, const struct stat *now)
{
	return stamp_of(before).modified_ns == stamp_of(now).modified_ns &&
	       (before->st_nlink != now->st_nlink || before->st_mode != now->st_mode ||
	        before->st_uid != now->st_uid || before->st_gid != now->st_gid);
}

static bool has_same_bytes(pack_stream *stream, const struct stat *now)
{
	struct file_reader *reader = &stream->reader.file;
	uint32_t crc;
	if (reader->zip) {
		/* The open stream may have buffered bytes of a half-written file. */
		struct zip_stream *again =
			zip_stream_open(&stream->reader.zip.source, &stream->entry, NULL);
		if (!again)
			return false;
		zip_stream_close(reader->zip);
		reader->zip = again;
	} else if ((uint64_t)now->st_size != stream->size) {
		return false;
	} else if (stream->size > SUMMED_LIMIT) {
		return only_status_differs(&stream->status, now);
	}
	return read_through(stream, &crc, NULL) && crc == stream->entry.crc;
}

/* Goes on with the file's new identity if its bytes are still those that were opened. */
static bool accept_new_identity(pack_stream *stream)
{
	const struct identity before = stream->reader.file.identity;
	struct stat now;
	if (fstat(stream->reader.file.fd, &now) != 0)
		return false;
	stream->reader.file.identity = identity_of(&now);
	if (has_same_bytes(stream, &now)) {
		stream->status = now;
		return true;
	}
	stream->reader.file.identity = before;
	stream->block_size = 0;
	return false;
}

/* Gives some of the `size` bytes at `offset`; 0 on failure. */
static size_t read_some(pack_stream *stream, char *out, size_t size, uint64_t offset,
                        pack_error *error)
{
	if (offset < stream->block_start || offset - stream->block_start >= stream->block_size) {
		struct file_reader *file = &stream->reader.file;
		if (size >= (stream->has_jumped ? LONE_READ : STREAM_BLOCK))
			return file_reader_read(file, out, size, offset, error) ? size : 0;
		if (!read_block(stream, offset, error))
			return 0;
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
		pack_error cause;
		got = read_some(stream, (char *)buffer + done, size - done, stream->position + done,
		                &cause);
		if (got)
			continue;
		if (cause.code == PACK_ERROR_STALE)
			stale_log_add(stream->stale_log, stream->revision);
		if (cause.code != PACK_ERROR_STALE || !accept_new_identity(stream)) {
			error_format(error, cause.code, "%s: %s", stream->subject.data,
			             cause.message);
			return -1;
		}
	}
	stream->position += size;
	stream->has_jumped = false;
	return (int64_t)size;
}

bool pack_stream_seek(pack_stream *stream, uint64_t offset, pack_error *error)
{
	if (offset > stream->size)
		return error_set(error, PACK_ERROR_USAGE,
		                 "%s: offset %" PRIu64 " is past its end, at %" PRIu64,
		                 stream->subject.data, offset, stream->size);
	stream->has_jumped |= offset != stream->position;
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
	entry_reader_close(&stream->reader);
	buffer_free(&stream->subject);
	stale_log_release(stream->stale_log);
	free(stream);
}
