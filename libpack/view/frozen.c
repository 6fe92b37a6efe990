/* Opening and checking a frozen file. */
#include "libpack/view/frozen.h"

#include "libpack/view/create.h"
#include "libpack/view/read.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libdeflate.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ENTRY_CRC_AT = 14, ENTRY_NAME_AT = 30, CHECK_BLOCK = 1 << 16 };

#define GET_ANOTHER "\n  try: copying or downloading it again"

static bool fail_damaged(const struct frozen_file *file, const char *what, pack_error *error)
{
	return error_set(error, PACK_ERROR_DAMAGED, "%s is damaged: %s" GET_ANOTHER, file->path,
	                 what);
}

static bool fail_not_frozen(const struct frozen_file *file, pack_error *error)
{
	return error_set(error, PACK_ERROR_DAMAGED,
	                 "%s is not a frozen file\n  try: making one with packctl freeze",
	                 file->path);
}

static bool open_file(struct frozen_file *file, pack_error *error)
{
	struct stat status;
	file->source.fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (file->source.fd < 0 || fstat(file->source.fd, &status) != 0) {
		const bool absent = errno == ENOENT || errno == ENOTDIR;
		error_format_errno(error, "cannot open %s", file->path);
		if (absent && error)
			error->code = PACK_ERROR_NOT_FOUND;
		return false;
	}
	file->source.size = (uint64_t)status.st_size;
	file->changed_ns = stamp_of(&status).changed_ns;
	return S_ISREG(status.st_mode) || fail_not_frozen(file, error);
}

static struct view_array array_at(const unsigned char *at)
{
	return (struct view_array){ zip_u32(at), zip_u32(at + 4) };
}

static bool read_header(const struct frozen_file *file, struct frozen_header *header,
                        pack_error *error)
{
	unsigned char entry[FROZEN_HEADER_AT + FROZEN_HEADER_SIZE] = { 0 };
	const unsigned char *at = entry + FROZEN_HEADER_AT;
	const int64_t got = read_at(file->source.fd, entry, sizeof entry, 0);
	if (got < 0)
		return error_errno(error, "cannot read %s", file->path);
	if (memcmp(entry, "PK\3\4", 4) != 0 ||
	    memcmp(entry + ENTRY_NAME_AT, FROZEN_HEADER_NAME, strlen(FROZEN_HEADER_NAME)) != 0)
		return fail_not_frozen(file, error);
	if (got < (int64_t)sizeof entry)
		return fail_damaged(file, "it is cut short", error);
	if (zip_u32(at) != FROZEN_VERSION || zip_u32(at + 4) != FROZEN_BYTE_ORDER)
		return error_set(error, PACK_ERROR_VERSION,
		                 "%s has format %" PRIu32 " in byte order %08" PRIx32
		                 ", and libpack " PACK_VERSION " reads format %d in %08x\n"
		                 "  try: a later libpack, or freezing it with this release",
		                 file->path, zip_u32(at), zip_u32(at + 4), FROZEN_VERSION,
		                 (unsigned)FROZEN_BYTE_ORDER);
	if (libdeflate_crc32(0, at, FROZEN_HEADER_SIZE) != zip_u32(entry + ENTRY_CRC_AT))
		return fail_damaged(file, "the CRC of its header does not match", error);
	*header = (struct frozen_header){ zip_u64(at + 8),   zip_u64(at + 16),  zip_u64(at + 24),
		                          array_at(at + 32), array_at(at + 40), array_at(at + 48) };
	return header->size == file->source.size ||
	       error_set(error, PACK_ERROR_DAMAGED,
	                 "%s is damaged: it has %" PRIu64 " bytes, not %" PRIu64 GET_ANOTHER,
	                 file->path, file->source.size, header->size);
}

static bool fail_outside(const struct frozen_file *file, pack_error *error)
{
	return fail_damaged(file, "its tables are not where its header says", error);
}

static bool map_tables(struct frozen_file *file, const struct frozen_header *header, bool writable,
                       struct image *image, pack_error *error)
{
	const uint64_t at = header->tables_at, size = header->tables_size;
	const uint64_t skipped = at % (uint64_t)sysconf(_SC_PAGESIZE);
	if (at % VIEW_UNIT || at > header->size || size > header->size - at || size < VIEW_UNIT ||
	    size > VIEW_SIZE_LIMIT)
		return fail_outside(file, error);
	if (skipped + size != (size_t)(skipped + size))
		return error_memory(error);
	file->mapping_size = (size_t)(skipped + size);
	char *pages = mmap(NULL, file->mapping_size, PROT_READ | (writable ? PROT_WRITE : 0),
	                   MAP_PRIVATE, file->source.fd, (off_t)(at - skipped));
	if (pages == MAP_FAILED)
		return error_errno(error, "cannot map %s", file->path);
	file->mapping = pages;
	*image = (struct image){ pages + skipped, (size_t)size };
	return !image->bytes[size - 1] || fail_outside(file, error);
}

/* The last unit is left out, so that converting an array cannot replace the final NUL. */
static const void *array_before_end(struct image image, struct view_array array, size_t size)
{
	image.size -= VIEW_UNIT;
	return image_at(&image, (uint64_t)array.at * VIEW_UNIT, (uint64_t)array.count * size);
}

static bool open_tables(pack_view *view, bool convert, pack_error *error)
{
	struct frozen_file *file = view->frozen;
	struct mapped_table *table = view->table;
	struct frozen_header header;
	if (!open_file(file, error) || !read_header(file, &header, error) ||
	    !map_tables(file, &header, convert, &view->files, error))
		return false;
	file->table_header = (struct view_table){ .packs = header.packs, .slots = header.slots };
	table->header = &file->table_header;
	table->packs = array_before_end(view->files, header.packs, sizeof *table->packs);
	view->slots = array_before_end(view->files, header.slots, sizeof *view->slots);
	view->links = array_before_end(view->files, header.links, sizeof *view->links);
	view->pack_count = view->loaded_count = header.packs.count;
	view->slot_count = header.slots.count;
	view->link_count = header.links.count;
	if (!table->packs || !view->slots || !view->links)
		return fail_outside(file, error);
	return !convert || frozen_convert(view, &header) || error_memory(error);
}

pack_view *frozen_open(const char *path, bool convert, pack_error *error)
{
	pack_view *view = view_create_empty(error);
	const size_t path_size = strlen(path) + 1;
	struct frozen_file *file = view ? checked_calloc(1, sizeof *file + path_size, error) : NULL;
	if (file) {
		file->source.fd = -1;
		memcpy(file->path, path, path_size);
		view->frozen = file;
	}
	if (file && open_tables(view, convert, error))
		return view;
	pack_view_release(view);
	return NULL;
}

pack_view *pack_view_open(const char *frozen_file, pack_error *error)
{
	if (frozen_file)
		return frozen_open(frozen_file, !frozen_is_native(), error);
	error_format(error, PACK_ERROR_USAGE, "pack_view_open() needs a path");
	return NULL;
}

void frozen_close(struct frozen_file *file)
{
	if (!file)
		return;
	if (file->mapping)
		munmap(file->mapping, file->mapping_size);
	close_quietly(file->source.fd);
	free(file);
}

/* ---- Checking ---- */

struct crc_check {
	const struct zip_source *source;
	uint64_t position;
	uint32_t crc;
	pack_error error;
	unsigned char block[CHECK_BLOCK];
};

static bool sum_up_to(struct crc_check *check, uint64_t end)
{
	if (end < check->position)
		return zip_fail_crc(&check->error);
	for (size_t size; check->position < end; check->position += size) {
		const uint64_t left = end - check->position;
		size = left < CHECK_BLOCK ? (size_t)left : CHECK_BLOCK;
		if (!zip_source_read(check->source, check->block, size, check->position,
		                     &check->error))
			return false;
		check->crc = libdeflate_crc32(check->crc, check->block, size);
	}
	return true;
}

/* The files are stored in the order of their records. */
static bool sum_headers(struct crc_check *check, const pack_view *view, uint32_t number)
{
	struct file_walk files = walk_part(view, number);
	for (const pack_entry *file; (file = walk_next(&files));) {
		const struct zip_entry entry = zip_entry_of(file);
		struct zip_source data;
		if (!zip_entry_data(check->source, &entry, &data, &check->error) ||
		    !sum_up_to(check, data.start))
			return false;
		check->position += data.size;
	}
	return true;
}

static bool sums_match(struct crc_check *check, const pack_view *view)
{
	const uint64_t end = check->source->size - FROZEN_COMMENT_SIZE;
	for (uint32_t number = 0; number < view->pack_count; number++)
		if (!sum_headers(check, view, number))
			return false;
	if (!sum_up_to(check, end) ||
	    !zip_source_read(check->source, check->block, FROZEN_COMMENT_SIZE, end, &check->error))
		return false;
	char comment[FROZEN_COMMENT_SIZE + 1];
	snprintf(comment, sizeof comment, FROZEN_COMMENT_FORMAT, (unsigned)check->crc);
	return memcmp(comment, check->block, FROZEN_COMMENT_SIZE) == 0 ||
	       zip_fail_crc(&check->error);
}

bool frozen_check(const pack_view *view, pack_error *error)
{
	const struct frozen_file *file = view->frozen;
	struct crc_check *check = checked_calloc(1, sizeof *check, error);
	if (!check)
		return false;
	check->source = &file->source;
	const bool ok = sums_match(check, view);
	if (!ok && check->error.code == PACK_ERROR_DAMAGED)
		fail_damaged(file, "the CRC of its tables and headers does not match", error);
	else if (!ok)
		error_format(error, check->error.code, "cannot check %s: %s", file->path,
		             check->error.message);
	free(check);
	return ok;
}
