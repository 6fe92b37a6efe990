/* A hash table in an arena, from borrowed texts to numbers such as indexes. Start with { 0 }. */
#ifndef SUPPORT_MAP_H
#define SUPPORT_MAP_H

#include "daemon/support/arena.h"
#include "libpack/common/hash.h"

#define MAP_NONE UINT32_MAX

struct map {
	struct map_slot *slots;
	size_t count, mask;
};

/* Makes room for `count` keys in all. */
void map_reserve(struct arena *arena, struct map *map, size_t count);
/* The value of `key`, or MAP_NONE. `hash` is hash_text(key). */
uint32_t map_get(const struct map *map, const char *key, uint32_t hash);
/* Where the value of `key` is, until the next call. A new key starts as MAP_NONE. */
uint32_t *map_slot(struct arena *arena, struct map *map, const char *key, uint32_t hash);

#endif
