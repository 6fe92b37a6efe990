#include "tests/unit/zip_maker.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { ZLIB_HEADER = 2, ZLIB_TRAILER = 4 };

static void add_number(struct buffer *out, uint64_t number, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		const unsigned char byte = i < 8 ? (unsigned char)(number >> 8 * i) : 0;
		buffer_add(out, &byte, 1);
	}
}

static void add_fields(struct buffer *out, const struct zip_entry *entry, const char *name,
                       bool wide)
{
	add_number(out, 45, 4);
	add_number(out, entry->method, 6);
	add_number(out, entry->crc, 4);
	add_number(out, wide ? UINT32_MAX : entry->packed_size, 4);
	add_number(out, wide ? UINT32_MAX : entry->size, 4);
	add_number(out, strlen(name), 2);
	add_number(out, wide ? 28 : 0, 2);
}

static void add_record(struct zip_maker *maker, const struct zip_entry *entry, const char *name)
{
	struct buffer *out = &maker->directory;
	buffer_add_text(out, "PK\1\2\55\3");
	add_fields(out, entry, name, maker->wide);
	add_number(out, 0, 10);
	add_number(out, maker->wide ? UINT32_MAX : entry->offset, 4);
	buffer_add_text(out, name);
	if (maker->wide) {
		add_number(out, 24 << 16 | 1, 4);
		add_number(out, entry->size, 8);
		add_number(out, entry->packed_size, 8);
		add_number(out, entry->offset, 8);
	}
	maker->count++;
}

void zip_maker_add(struct zip_maker *maker, const char *name, const void *bytes, size_t size,
                   enum zip_method method)
{
	uLongf room = compressBound(size);
	unsigned char *wrapped = malloc(room);
	if (!wrapped || compress(wrapped, &room, bytes, size) != Z_OK)
		abort();
	const bool stored = method == ZIP_STORED;
	const struct zip_entry entry = { maker->body.length,
		                         stored ? size : room - ZLIB_HEADER - ZLIB_TRAILER, size,
		                         (uint32_t)crc32(0, bytes, (uInt)size), method };
	buffer_add_text(&maker->body, "PK\3\4");
	add_fields(&maker->body, &entry, name, false);
	buffer_add_text(&maker->body, name);
	buffer_add(&maker->body, stored ? bytes : wrapped + ZLIB_HEADER, entry.packed_size);
	add_record(maker, &entry, name);
	free(wrapped);
}

static void add_end64(struct buffer *out, const struct zip_directory *directory)
{
	const size_t position = out->length;
	buffer_add_text(out, "PK\6\6");
	add_number(out, 44, 20);
	add_number(out, directory->count, 8);
	add_number(out, directory->count, 8);
	add_number(out, directory->size, 8);
	add_number(out, directory->offset, 8);
	buffer_add_text(out, "PK\6\7");
	add_number(out, 0, 4);
	add_number(out, position, 8);
	add_number(out, 1, 4);
}

struct buffer zip_maker_finish(struct zip_maker *maker, const char *comment)
{
	struct buffer out = maker->body;
	struct zip_directory directory = { out.length, maker->directory.length, maker->count, 0 };
	buffer_add(&out, maker->directory.data, maker->directory.length);
	if (maker->wide) {
		add_end64(&out, &directory);
		directory = (struct zip_directory){ UINT32_MAX, UINT32_MAX, UINT16_MAX, 0 };
	}
	buffer_add_text(&out, "PK\5\6");
	add_number(&out, 0, 4);
	add_number(&out, directory.count, 2);
	add_number(&out, directory.count, 2);
	add_number(&out, directory.size, 4);
	add_number(&out, directory.offset, 4);
	add_number(&out, strlen(comment), 2);
	buffer_add_text(&out, comment);
	if (out.failed || maker->directory.failed)
		abort();
	buffer_free(&maker->directory);
	*maker = (struct zip_maker){ 0 };
	return out;
}
