#include "daemon/store/frozen/container.h"

#include "daemon/store/frozen/numbers.h"
#include "libpack/common/unicode.h"

#include <libdeflate.h>
#include <string.h>
#define ZLIB_CONST
#include <zlib.h>

enum {
	LOCAL_SIGNATURE = 0x04034b50,
	RECORD_SIGNATURE = 0x02014b50,
	END_SIGNATURE = 0x06054b50,
	END64_SIGNATURE = 0x06064b50,
	LOCATOR_SIGNATURE = 0x07064b50,
	END64_REST = 44, /* what follows its size */
	PLAIN_VERSION = 20,
	ZIP64_VERSION = 45,
	MADE_ON_UNIX = 3 << 8 | ZIP64_VERSION,
	FLAG_UTF8 = 1 << 11,
	FIRST_DAY = 1 << 5 | 1, /* of 1980 */
	EXTRA_ZIP64 = 1,
	EXTRA_PADDING = 0xd935, /* as Android aligns entries: the alignment, then zeros */
	PADDING_LEAST = 6,
	BLOCK = 1 << 20,
	DEFLATE_MEMORY = 8
};

/* Whether an entry needs ZIP64 is decided before it is deflated, which may make it larger. */
#define ZIP64_FROM 0xff000000U

struct member_file {
	const char *name;
	struct zip_entry entry;
	bool executable;
	size_t padding;
};

struct container {
	const struct staged *file;
	struct report *report;
	struct buffer *pending; /* not yet written; it goes at `written` */
	uint64_t written;
	struct buffer *local, *directory;
	uint64_t count;
	struct member_file current;
	z_stream deflater;
	/* Of all after the header that is not the contents of a pack's file. */
	uint32_t sum;
	uint64_t summed;
};

static uint64_t position(const struct container *zip)
{
	return zip->written + zip->pending->length;
}

static bool write_at(const struct container *zip, const void *bytes, size_t size, uint64_t offset)
{
	return staged_write_at(zip->file, bytes, size, offset, zip->report);
}

static bool flush(struct container *zip)
{
	buffer_check(zip->pending);
	const bool ok = write_at(zip, zip->pending->data, zip->pending->length, zip->written);
	zip->written = position(zip);
	buffer_truncate(zip->pending, 0);
	return ok;
}

static bool append(struct container *zip, const void *bytes, size_t size)
{
	if (size < BLOCK) {
		buffer_add(zip->pending, bytes, size);
		buffer_check(zip->pending);
		return zip->pending->length < BLOCK || flush(zip);
	}
	const bool ok = flush(zip) && write_at(zip, bytes, size, zip->written);
	zip->written += size;
	return ok;
}

static void add_to_sum(struct container *zip, const struct buffer *bytes)
{
	buffer_check(bytes);
	zip->sum = libdeflate_crc32(zip->sum, bytes->data, bytes->length);
	zip->summed += bytes->length;
}

/* ---- Records ---- */

static uint64_t at_most(uint64_t value, uint64_t limit)
{
	return value < limit ? value : limit;
}

static bool is_large(const struct zip_entry *entry)
{
	return entry->size >= ZIP64_FROM;
}

/* From the version needed to the length of the name. */
static void add_common_fields(struct buffer *out, const struct member_file *file)
{
	const struct zip_entry *entry = &file->entry;
	const size_t length = strlen(file->name);
	add_u16(out,
	        is_large(entry) || entry->offset >= UINT32_MAX ? ZIP64_VERSION : PLAIN_VERSION);
	add_u16(out, ascii_only(file->name, length) ? 0 : FLAG_UTF8);
	add_u16(out, entry->method);
	add_u16(out, 0);
	add_u16(out, FIRST_DAY);
	add_u32(out, entry->crc);
	add_u32(out, is_large(entry) ? UINT32_MAX : entry->packed_size);
	add_u32(out, is_large(entry) ? UINT32_MAX : entry->size);
	add_u16(out, length);
}

static size_t zip64_size(bool sizes, bool offset)
{
	return sizes || offset ? 4U + 16U * sizes + 8U * offset : 0;
}

static void add_zip64(struct buffer *out, const struct zip_entry *entry, bool offset)
{
	if (!is_large(entry) && !offset)
		return;
	add_u16(out, EXTRA_ZIP64);
	add_u16(out, zip64_size(is_large(entry), offset) - 4);
	if (is_large(entry)) {
		add_u64(out, entry->size);
		add_u64(out, entry->packed_size);
	}
	if (offset)
		add_u64(out, entry->offset);
}

static void make_local_header(struct buffer *out, const struct member_file *file)
{
	buffer_truncate(out, 0);
	add_u32(out, LOCAL_SIGNATURE);
	add_common_fields(out, file);
	add_u16(out, zip64_size(is_large(&file->entry), false) + file->padding);
	buffer_add_text(out, file->name);
	add_zip64(out, &file->entry, false);
	if (file->padding) {
		add_u16(out, EXTRA_PADDING);
		add_u16(out, file->padding - 4);
		add_u16(out, VIEW_UNIT);
		add_number(out, 0, file->padding - PADDING_LEAST);
	}
	buffer_check(out);
}

static void add_record(struct buffer *out, const struct member_file *file)
{
	const bool is_far = file->entry.offset >= UINT32_MAX;
	add_u32(out, RECORD_SIGNATURE);
	add_u16(out, MADE_ON_UNIX);
	add_common_fields(out, file);
	add_u16(out, zip64_size(is_large(&file->entry), is_far));
	add_number(out, 0, 3 * sizeof(uint16_t)); /* no comment, disk or internal attributes */
	add_u32(out, (file->executable ? 0100755U : 0100644U) << 16);
	add_u32(out, at_most(file->entry.offset, UINT32_MAX));
	buffer_add_text(out, file->name);
	add_zip64(out, &file->entry, is_far);
}

/* All but the text of the comment. */
static void add_end(struct buffer *out, const struct zip_directory *directory)
{
	const uint64_t end = directory->offset + directory->size;
	if (directory->count >= UINT16_MAX || end >= UINT32_MAX) {
		add_u32(out, END64_SIGNATURE);
		add_u64(out, END64_REST);
		add_u16(out, MADE_ON_UNIX);
		add_u16(out, ZIP64_VERSION);
		add_u64(out, 0); /* the numbers of two disks */
		add_u64(out, directory->count);
		add_u64(out, directory->count);
		add_u64(out, directory->size);
		add_u64(out, directory->offset);
		add_u32(out, LOCATOR_SIGNATURE);
		add_u32(out, 0);
		add_u64(out, end);
		add_u32(out, 1);
	}
	add_u32(out, END_SIGNATURE);
	add_u32(out, 0);
	add_u16(out, at_most(directory->count, UINT16_MAX));
	add_u16(out, at_most(directory->count, UINT16_MAX));
	add_u32(out, at_most(directory->size, UINT32_MAX));
	add_u32(out, at_most(directory->offset, UINT32_MAX));
	add_u16(out, FROZEN_COMMENT_SIZE);
}

/* ---- Entries ---- */

static const struct member_file header_file = {
	FROZEN_HEADER_NAME, { 0, FROZEN_HEADER_SIZE, FROZEN_HEADER_SIZE, 0, ZIP_STORED }, false, 0
};

static void end_deflater(void *deflater)
{
	deflateEnd(deflater);
}

struct container *container_create(const struct staged *file, struct report *report)
{
	struct arena *arena = report->arena;
	struct container *zip = NEW(arena, struct container);
	*zip = (struct container){ .file = file,
		                   .report = report,
		                   .pending = arena_buffer(arena),
		                   .written = FROZEN_HEADER_AT + FROZEN_HEADER_SIZE,
		                   .local = arena_buffer(arena),
		                   .directory = arena_buffer(arena),
		                   .count = 1 };
	add_record(zip->directory, &header_file);
	if (deflateInit2(&zip->deflater, Z_DEFAULT_COMPRESSION, Z_DEFLATED, -MAX_WBITS,
	                 DEFLATE_MEMORY, Z_DEFAULT_STRATEGY) != Z_OK)
		out_of_memory();
	arena_defer(arena, end_deflater, &zip->deflater);
	return zip;
}

/* Keeps the place of the local header, whose CRC is not known yet. */
static void begin(struct container *zip, struct member_file file)
{
	zip->current = file;
	make_local_header(zip->local, &file);
	buffer_add(zip->pending, zip->local->data, zip->local->length);
	buffer_check(zip->pending);
}

void container_begin(struct container *zip, const char *name, uint64_t size, bool executable,
                     enum zip_method method)
{
	begin(zip,
	      (struct member_file){ name, { position(zip), 0, size, 0, method }, executable, 0 });
	if (method == ZIP_DEFLATED)
		deflateReset(&zip->deflater);
}

static bool add_deflated(struct container *zip, const void *bytes, size_t size, int mode)
{
	unsigned char block[1 << 15];
	z_stream *deflater = &zip->deflater;
	deflater->next_in = bytes;
	deflater->avail_in = (uInt)size;
	do {
		deflater->next_out = block;
		deflater->avail_out = sizeof block;
		/* It allocates nothing, and fails only if it is misused. */
		(void)deflate(deflater, mode);
		if (!append(zip, block, sizeof block - deflater->avail_out))
			return false;
	} while (!deflater->avail_out);
	return true;
}

bool container_add(struct container *zip, const void *bytes, size_t size)
{
	struct zip_entry *entry = &zip->current.entry;
	entry->crc = libdeflate_crc32(entry->crc, bytes, size);
	return entry->method == ZIP_DEFLATED ? add_deflated(zip, bytes, size, Z_NO_FLUSH)
	                                     : append(zip, bytes, size);
}

bool container_end(struct container *zip, struct zip_entry *entry)
{
	struct buffer *local = zip->local;
	if (zip->current.entry.method == ZIP_DEFLATED && !add_deflated(zip, NULL, 0, Z_FINISH))
		return false;
	zip->current.entry.packed_size = position(zip) - zip->current.entry.offset - local->length;
	*entry = zip->current.entry;
	make_local_header(local, &zip->current);
	add_to_sum(zip, local);
	add_record(zip->directory, &zip->current);
	zip->count++;
	if (entry->offset < zip->written)
		return write_at(zip, local->data, local->length, entry->offset);
	memcpy(zip->pending->data + (entry->offset - zip->written), local->data, local->length);
	return true;
}

/* ---- The end ---- */

static bool add_tables(struct container *zip, const struct buffer *tables,
                       struct frozen_header *header)
{
	struct member_file file = { FROZEN_TABLES_NAME,
		                    { position(zip), 0, tables->length, 0, ZIP_STORED },
		                    false,
		                    PADDING_LEAST };
	make_local_header(zip->local, &file);
	file.padding += (size_t)(-(position(zip) + zip->local->length) % VIEW_UNIT);
	begin(zip, file);
	header->tables_at = position(zip);
	header->tables_size = tables->length;
	if (!container_add(zip, tables->data, tables->length) || !container_end(zip, &file.entry))
		return false;
	add_to_sum(zip, tables);
	return true;
}

static void add_header(struct buffer *out, const struct frozen_header *header)
{
	add_u32(out, FROZEN_VERSION);
	add_u32(out, FROZEN_BYTE_ORDER);
	add_u64(out, header->size);
	add_u64(out, header->tables_at);
	add_u64(out, header->tables_size);
	add_array(out, header->packs);
	add_array(out, header->slots);
	add_array(out, header->links);
	buffer_check(out);
}

/* Leaves the whole first entry in zip->local, and puts its CRC into the directory. */
static void make_first_entry(struct container *zip, const struct frozen_header *header)
{
	struct member_file file = header_file;
	struct buffer *bytes = arena_buffer(zip->report->arena);
	add_header(bytes, header);
	file.entry.crc = libdeflate_crc32(0, bytes->data, bytes->length);
	make_local_header(zip->local, &file);
	add_header(zip->local, header);
	buffer_truncate(bytes, 0);
	add_record(bytes, &file);
	buffer_check(bytes);
	memcpy(zip->directory->data, bytes->data, bytes->length);
}

bool container_finish(struct container *zip, const struct buffer *tables,
                      struct frozen_header *header)
{
	struct buffer *rest = zip->directory;
	const struct buffer *first = zip->local;
	if (!add_tables(zip, tables, header))
		return false;
	add_end(rest, &(struct zip_directory){
			      .offset = position(zip), .size = rest->length, .count = zip->count });
	buffer_check(rest);
	header->size = position(zip) + rest->length + FROZEN_COMMENT_SIZE;
	make_first_entry(zip, header);
	add_to_sum(zip, rest);
	const uLong sum = crc32_combine(libdeflate_crc32(0, first->data, first->length), zip->sum,
	                                (z_off_t)zip->summed);
	buffer_printf(rest, FROZEN_COMMENT_FORMAT, (unsigned)sum);
	buffer_check(rest);
	return append(zip, rest->data, rest->length) && flush(zip) &&
	       write_at(zip, first->data, first->length, 0);
}
