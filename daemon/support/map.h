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

/* The same for a key whose hash is not at hand. */
static inline uint32_t map_find(const struct map *map, const char *key)
{
	return map_get(map, key, hash_text(key));
}

static inline uint32_t *map_at(struct arena *arena, struct map *map, const char *key)
{
	return map_slot(arena, map, key, hash_text(key));
}

static inline bool map_has(const struct map *map, const char *key)
{
	return map_find(map, key) != MAP_NONE;
}

/* Uses the map as a set. Returns whether `key` is new. */
bool map_add(struct arena *arena, struct map *map, const char *key);

#endif
