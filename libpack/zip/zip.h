/* The one ZIP reader. It reads with pread and never maps, so a file that shrinks is only an error.
 * A message gives just the cause: the caller knows which archive and entry it is about. */
#ifndef ZIP_ZIP_H
#define ZIP_ZIP_H

#include "libpack/common/buffer.h"

enum {
	ZIP_ENTRY_LIMIT = 2000000,
	ZIP_DIRECTORY_LIMIT = 1 << 30, /* bytes */
	ZIP_NESTED_LIMIT = 1 << 30,    /* bytes of a compressed ZIP inside a ZIP */
	ZIP_RECORD_SIZE = 46           /* of a directory record, less its name and extras */
};

/* The bytes of an archive: a range of `memory`, of what `stream` gives or, if both are NULL, of a
 * file. All are borrowed. With a stream it is for one thread at a time. */
struct zip_source {
	int fd;
	const unsigned char *memory;
	uint64_t start, size;
	struct zip_stream *stream;
};

enum zip_method { ZIP_STORED = 0, ZIP_DEFLATED = 8, ZIP_ENCRYPTED = 0xffff };

/* All that it takes to read an entry. */
struct zip_entry {
	uint64_t offset; /* of its local header */
	uint64_t packed_size, size;
	uint32_t crc;
	uint32_t method; /* an enum zip_method, or the number of one that cannot be read */
};

/* ---- The directory ---- */

struct zip_directory {
	uint64_t offset, size, count;
	uint64_t prefix; /* the bytes in front of a ZIP that is refused for them; else 0 */
};

enum zip_kind { ZIP_FILE, ZIP_FOLDER, ZIP_LINK, ZIP_SPECIAL };

struct zip_record {
	struct zip_entry entry;
	/* A last backslash after a byte that is not ASCII may be half of a character. It makes a
	 * folder only if it is still there once the name is decoded. */
	enum zip_kind kind;
	bool executable, says_utf8;
	const char *name; /* in no particular encoding, and with no NUL after it */
	size_t name_length;
};

/* Reads the last end record. The directory has to be right before it, at the offset that it
 * states. Up to 1 MiB of anything may follow. */
bool zip_find_directory(const struct zip_source *source, struct zip_directory *directory,
                        pack_error *error);
/* Parses the record at the start of `size` bytes. Returns its length, or 0 if it is damaged. */
size_t zip_parse_record(const unsigned char *bytes, size_t size, struct zip_record *record);
/* Whether a name is ASCII with no NUL or backslash, and so needs no decoding. */
bool zip_name_is_plain(const char *name, size_t length);

/* ---- Entries ---- */

bool zip_source_read(const struct zip_source *source, void *bytes, size_t size, uint64_t offset,
                     pack_error *error);
/* Refuses, without reading, a method that we lack and sizes that cannot be true. */
bool zip_check_entry(const struct zip_source *source, const struct zip_entry *entry,
                     pack_error *error);
/* The entry's packed bytes, as a source: a stored ZIP is read in place through it. */
bool zip_entry_data(const struct zip_source *source, const struct zip_entry *entry,
                    struct zip_source *data, pack_error *error);
/* Refuses an entry whose local header spells its name otherwise: no checksum covers names. */
bool zip_check_name(const struct zip_source *source, const struct zip_entry *entry,
                    const char *name, size_t length, pack_error *error);
/* The whole entry with a NUL after it, its size and CRC checked, for the caller to free(). */
void *zip_read(const struct zip_source *source, const struct zip_entry *entry, pack_error *error);

/* The failures that whole reads and streams have in common. They return false. */
bool zip_fail_crc(pack_error *error);
bool zip_fail_data(pack_error *error);
bool zip_fail_size(const struct zip_entry *entry, pack_error *error);

/* ---- Streams ---- */

/* Where inflating one entry can go on from, in memory that does not grow with its size: each point
 * takes 40 KiB. Streams of that entry may share them, on any thread. */
struct zip_restarts;

struct zip_restarts *zip_restarts_create(uint64_t size, size_t most_points); /* NULL: no memory */
struct zip_restarts *zip_restarts_retain(struct zip_restarts *restarts);
void zip_restarts_release(struct zip_restarts *restarts); /* accepts NULL */
/* Keeps points from now on. Otherwise that begins with the first read that goes back. */
void zip_restarts_expect_seeks(struct zip_restarts *restarts);
size_t zip_restarts_memory(const struct zip_restarts *restarts);
/* Drops every other point. Reads that pass their places bring them back. */
void zip_restarts_halve(struct zip_restarts *restarts);

struct zip_stream *zip_stream_open(const struct zip_source *source, const struct zip_entry *entry,
                                   pack_error *error);
/* The same with shared `restarts`, unless that is NULL. */
struct zip_stream *zip_stream_open_with(const struct zip_source *source,
                                        const struct zip_entry *entry,
                                        struct zip_restarts *restarts, pack_error *error);
/* Reads exactly `size` bytes at `offset`, which the entry must have. A read of the last byte checks
 * the CRC, unless the entry is stored and the stream has skipped part of it. */
bool zip_stream_read(struct zip_stream *stream, void *bytes, size_t size, uint64_t offset,
                     pack_error *error);
/* For an entry that is a ZIP itself. */
struct zip_source zip_stream_as_source(struct zip_stream *stream);
/* Has reads fail once they have inflated that much only to get to their offsets. */
void zip_stream_limit_skips(struct zip_stream *stream, uint64_t bytes);
void zip_stream_close(struct zip_stream *stream); /* accepts NULL */

/* ---- Little-endian fields ---- */

static inline uint32_t zip_u16(const unsigned char *at)
{
	return at[0] | (uint32_t)at[1] << 8;
}

static inline uint32_t zip_u32(const unsigned char *at)
{
	return at[0] | (uint32_t)at[1] << 8 | (uint32_t)at[2] << 16 | (uint32_t)at[3] << 24;
}

static inline uint64_t zip_u64(const unsigned char *at)
{
	return zip_u32(at) | (uint64_t)zip_u32(at + 4) << 32;
}

#endif
