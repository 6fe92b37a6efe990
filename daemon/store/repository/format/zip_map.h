/* The map of a ZIP: its entries in groups, each with its lengths and a short hash, by which a
 * client tells what it has already. See pack-repository(5). */
#ifndef FORMAT_ZIP_MAP_H
#define FORMAT_ZIP_MAP_H

#include "daemon/support/list.h"
#include "libpack/zip/zip.h"

enum { GROUP_HASH_SIZE = 8, MAP_BYTE_LIMIT = 64 << 20 };

struct span {
	uint64_t start, size;
};

/* An entry as raw bytes. */
struct map_entry {
	struct zip_record record;
	const unsigned char *bytes; /* of its directory record */
	size_t length;
	uint64_t size; /* from its local header to the next one */
};

typedef LIST(struct map_entry) map_entry_list;

struct map_group {
	struct span data, directory;
	unsigned char hash[GROUP_HASH_SIZE];
	map_entry_list entries; /* none in a map that was parsed */
};

struct zip_map {
	LIST(struct map_group) groups; /* their data are adjacent, and so are their records */
};

/* Groups the entries of a ZIP. False if it is none, or its entries are not in the directory's
 * order. */
bool zip_map_make(struct arena *arena, const struct zip_source *zip, struct zip_map *map);
void zip_map_write(const struct zip_map *map, struct buffer *out);
/* False unless it is a map in our format that fits a ZIP of `zip_size` bytes. */
bool zip_map_parse(struct arena *arena, const struct buffer *bytes, uint64_t zip_size,
                   struct zip_map *map);

/* Fills in a group's entries from its records in `zip`. False if they do not tile its data. */
bool group_read_entries(struct arena *arena, const struct zip_source *zip, struct map_group *group);
bool group_hash(const struct zip_source *zip, const struct map_group *group,
                unsigned char hash[static GROUP_HASH_SIZE]);
/* Where the packed bytes lie within the entry, by its local header in `zip`. */
bool entry_packed_span(const struct zip_source *zip, const struct map_entry *entry,
                       struct span *packed);
/* Adds the entry's directory record, with another offset in it. */
void entry_add_record(const struct map_entry *entry, uint64_t offset, struct buffer *out);

#endif
