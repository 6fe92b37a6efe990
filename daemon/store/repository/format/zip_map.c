#include "daemon/store/repository/format/zip_map.h"

#include "daemon/support/sha256.h"

#include <libdeflate.h>
#include <string.h>

#define MAP_MAGIC "packmap1"

enum { MAP_HEADER_SIZE = 16, GROUP_SIZE = 16, DATA_WIDTH = 5, DIRECTORY_WIDTH = 3 };
enum { ENTRIES_PER_GROUP = 32, MOST_IN_GROUP = 1024, OFFSET_FIELD = 42, EXTRA_ZIP64 = 1 };

static void put_number(unsigned char *at, uint64_t number, size_t width)
{
	for (size_t i = 0; i < width; i++)
		at[i] = (unsigned char)(number >> 8 * i);
}

/* Where a directory record has the offset of its entry. */
static struct span offset_field(const struct map_entry *entry)
{
	const unsigned char *bytes = entry->bytes;
	size_t at = ZIP_RECORD_SIZE + zip_u16(bytes + 28);
	const size_t end = at + zip_u16(bytes + 30);
	for (; zip_u32(bytes + OFFSET_FIELD) == UINT32_MAX && at + 4 <= end;
	     at += 4 + zip_u16(bytes + at + 2)) {
		const size_t field = at + 4 + (zip_u32(bytes + 24) == UINT32_MAX ? 8 : 0) +
		                     (zip_u32(bytes + 20) == UINT32_MAX ? 8 : 0);
		if (zip_u16(bytes + at) == EXTRA_ZIP64 && field + 8 <= end)
			return (struct span){ field, 8 };
	}
	return (struct span){ OFFSET_FIELD, 4 };
}

void entry_add_record(const struct map_entry *entry, uint64_t offset, struct buffer *out)
{
	const struct span field = offset_field(entry);
	buffer_add(out, entry->bytes, entry->length);
	buffer_check(out);
	put_number((unsigned char *)out->data + out->length - entry->length + field.start, offset,
	           (size_t)field.size);
}

bool entry_packed_span(const struct zip_source *zip, const struct map_entry *entry,
                       struct span *packed)
{
	struct zip_source data;
	if (!zip_entry_data(zip, &entry->record.entry, &data, NULL))
		return false;
	*packed = (struct span){ data.start - zip->start - entry->record.entry.offset, data.size };
	return packed->start <= entry->size && packed->size <= entry->size - packed->start;
}

bool group_read_entries(struct arena *arena, const struct zip_source *zip, struct map_group *group)
{
	size_t left = (size_t)group->directory.size;
	unsigned char *at = arena_alloc(arena, left + 1, 1);
	if (!zip_source_read(zip, at, left, group->directory.start, NULL))
		return false;
	for (struct map_entry entry = { 0 }; left; at += entry.length, left -= entry.length) {
		entry.bytes = at;
		if (!(entry.length = zip_parse_record(at, left, &entry.record)))
			return false;
		LIST_ADD(arena, &group->entries, entry);
	}
	uint64_t end = group->data.start + group->data.size;
	for (size_t i = group->entries.count; i-- > 0;) {
		struct map_entry *entry = &group->entries.at[i];
		if (entry->record.entry.offset >= end)
			return false;
		entry->size = end - entry->record.entry.offset;
		end = entry->record.entry.offset;
	}
	return group->entries.count && end == group->data.start;
}

static bool hash_span(struct sha256_ctx *hash, const struct zip_source *zip, uint64_t at,
                      uint64_t end)
{
	unsigned char block[4096];
	for (size_t size; at < end; at += size) {
		size = end - at < sizeof block ? (size_t)(end - at) : sizeof block;
		if (!zip_source_read(zip, block, size, at, NULL))
			return false;
		sha256_update(hash, size, block);
	}
	return true;
}

/* The CRC in a record stands for the packed bytes, so that a large ZIP is grouped without being
 * read. */
bool group_hash(const struct zip_source *zip, const struct map_group *group,
                unsigned char hash[static GROUP_HASH_SIZE])
{
	struct sha256_ctx state;
	sha256_init(&state);
	LIST_EACH (entry, &group->entries) {
		const struct span field = offset_field(entry);
		const size_t after = (size_t)(field.start + field.size);
		const uint64_t start = entry->record.entry.offset;
		struct span packed;
		sha256_update(&state, (size_t)field.start, entry->bytes);
		sha256_update(&state, entry->length - after, entry->bytes + after);
		if (!entry_packed_span(zip, entry, &packed) ||
		    !hash_span(&state, zip, start, start + packed.start) ||
		    !hash_span(&state, zip, start + packed.start + packed.size,
		               start + entry->size))
			return false;
	}
	uint8_t digest[SHA256_DIGEST_SIZE];
	sha256_finish(&state, digest);
	memcpy(hash, digest, GROUP_HASH_SIZE);
	return true;
}

/* By the name alone, so that an entry that comes or goes disturbs only its own group. */
static bool ends_group(const struct map_entry *entry)
{
	return libdeflate_crc32(0, entry->record.name, entry->record.name_length) %
	               ENTRIES_PER_GROUP ==
	       0;
}

bool zip_map_make(struct arena *arena, const struct zip_source *zip, struct zip_map *map)
{
	struct zip_directory directory;
	*map = (struct zip_map){ 0 };
	if (!zip_find_directory(zip, &directory, NULL))
		return false;
	struct map_group all = { { 0, directory.offset },
		                 .directory = { directory.offset, directory.size } };
	if (!group_read_entries(arena, zip, &all))
		return false;
	struct map_group group = { .directory.start = directory.offset,
		                   .entries.at = all.entries.at };
	LIST_EACH (entry, &all.entries) {
		group.data.size += entry->size;
		group.directory.size += entry->length;
		if (++group.entries.count < MOST_IN_GROUP && !ends_group(entry) &&
		    entry + 1 < all.entries.at + all.entries.count)
			continue;
		if (group.data.size >> 8 * DATA_WIDTH ||
		    group.directory.size >> 8 * DIRECTORY_WIDTH ||
		    !group_hash(zip, &group, group.hash))
			return false;
		LIST_ADD(arena, &map->groups, group);
		group = (struct map_group){ .data.start = group.data.start + group.data.size,
			                    .directory.start =
			                            group.directory.start + group.directory.size,
			                    .entries.at = entry + 1 };
	}
	return true;
}

void zip_map_write(const struct zip_map *map, struct buffer *out)
{
	unsigned char bytes[GROUP_SIZE];
	buffer_add_text(out, MAP_MAGIC);
	put_number(bytes, map->groups.at[0].directory.start, sizeof(uint64_t));
	buffer_add(out, bytes, sizeof(uint64_t));
	LIST_EACH (group, &map->groups) {
		put_number(bytes, group->data.size, DATA_WIDTH);
		put_number(bytes + DATA_WIDTH, group->directory.size, DIRECTORY_WIDTH);
		memcpy(bytes + GROUP_SIZE - GROUP_HASH_SIZE, group->hash, GROUP_HASH_SIZE);
		buffer_add(out, bytes, sizeof bytes);
	}
}

bool zip_map_parse(struct arena *arena, const struct buffer *bytes, uint64_t zip_size,
                   struct zip_map *map)
{
	const unsigned char *start = (const unsigned char *)bytes->data;
	*map = (struct zip_map){ 0 };
	if (bytes->length <= MAP_HEADER_SIZE || bytes->length % GROUP_SIZE ||
	    bytes->length > MAP_BYTE_LIMIT || memcmp(start, MAP_MAGIC, strlen(MAP_MAGIC)) != 0)
		return false;
	const uint64_t directory = zip_u64(start + strlen(MAP_MAGIC));
	uint64_t data_end = 0, directory_end = directory;
	for (size_t at = MAP_HEADER_SIZE; at < bytes->length && directory <= zip_size;
	     at += GROUP_SIZE) {
		const uint64_t lengths = zip_u64(start + at);
		struct map_group group = {
			{ data_end, lengths & ((UINT64_C(1) << 8 * DATA_WIDTH) - 1) },
			.directory = { directory_end, lengths >> 8 * DATA_WIDTH }
		};
		memcpy(group.hash, start + at + GROUP_SIZE - GROUP_HASH_SIZE, GROUP_HASH_SIZE);
		LIST_ADD(arena, &map->groups, group);
		data_end += group.data.size;
		directory_end += group.directory.size;
	}
	return data_end == directory && directory_end < zip_size &&
	       directory_end - directory <= ZIP_DIRECTORY_LIMIT;
}
