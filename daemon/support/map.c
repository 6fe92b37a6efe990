#include "daemon/support/map.h"

struct map_slot {
	const char *key;
	uint32_t hash, value;
};

static struct map_slot *probe(const struct map *map, const char *key, uint32_t hash)
{
	for (size_t i = hash;; i++) {
		struct map_slot *slot = &map->slots[i & map->mask];
		if (!slot->key ||
		    (slot->hash == hash && (slot->key == key || strcmp(slot->key, key) == 0)))
			return slot;
	}
}

void map_reserve(struct arena *arena, struct map *map, size_t count)
{
	if (map->slots && count + count / 2 <= map->mask)
		return;
	struct map larger = { NULL, map->count, 7 };
	while (count + count / 2 > larger.mask)
		larger.mask = larger.mask * 2 + 1;
	larger.slots = NEW_ARRAY(arena, struct map_slot, larger.mask + 1);
	for (size_t i = 0; map->slots && i <= map->mask; i++)
		if (map->slots[i].key)
			*probe(&larger, map->slots[i].key, map->slots[i].hash) = map->slots[i];
	*map = larger;
}

uint32_t map_get(const struct map *map, const char *key, uint32_t hash)
{
	const struct map_slot *slot = map->slots ? probe(map, key, hash) : NULL;
	return slot && slot->key ? slot->value : MAP_NONE;
}

uint32_t *map_slot(struct arena *arena, struct map *map, const char *key, uint32_t hash)
{
	map_reserve(arena, map, map->count + 1);
	struct map_slot *slot = probe(map, key, hash);
	if (!slot->key) {
		*slot = (struct map_slot){ key, hash, MAP_NONE };
		map->count++;
	}
	return &slot->value;
}

bool map_add(struct arena *arena, struct map *map, const char *key)
{
	uint32_t *slot = map_at(arena, map, key);
	if (*slot != MAP_NONE)
		return false;
	*slot = 0;
	return true;
}
