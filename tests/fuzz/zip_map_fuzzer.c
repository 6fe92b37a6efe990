/* A map, and a ZIP to make one of. A map that was made reads back with the same groups, and each
 * group's slice of the directory gives the same hash again. */
#include "daemon/store/repository/format/zip_map.h"
#include "tests/fuzz/fuzz.h"

static void check_round_trip(struct arena *arena, const struct zip_source *zip,
                             const struct zip_map *map)
{
	struct buffer *bytes = arena_buffer(arena), *records = arena_buffer(arena);
	struct zip_map again;
	zip_map_write(map, bytes);
	REQUIRE(zip_map_parse(arena, bytes, zip->size, &again) &&
	        again.groups.count == map->groups.count);
	LIST_EACH (group, &again.groups) {
		unsigned char hash[GROUP_HASH_SIZE];
		REQUIRE(group_read_entries(arena, zip, group) && group_hash(zip, group, hash) &&
		        memcmp(hash, group->hash, sizeof hash) == 0);
		LIST_EACH (entry, &group->entries)
			entry_add_record(entry, 1, records);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	enum { ZIP_SIZE = 20000 };
	struct arena arena = { 0 };
	const struct zip_source zip = { .fd = -1, .memory = data, .size = size };
	struct buffer *bytes = arena_buffer(&arena);
	struct zip_map map;
	buffer_add(bytes, data, size);
	if (size && zip_map_make(&arena, &zip, &map))
		check_round_trip(&arena, &zip, &map);
	else if (zip_map_parse(&arena, bytes, ZIP_SIZE, &map))
		LIST_EACH (group, &map.groups)
			REQUIRE(group->data.start + group->data.size <= ZIP_SIZE &&
			        group->directory.start + group->directory.size <= ZIP_SIZE);
	arena_free(&arena);
	return 0;
}
