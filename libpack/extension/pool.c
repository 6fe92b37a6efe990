#include "libpack/extension/pool.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { SLAB_SIZE = 32 << 10 };

struct pool_link {
	struct pool_link *next;
};

static void push(struct pool_link **list, void *memory)
{
	struct pool_link *link = memory;
	link->next = *list;
	*list = link;
}

static bool add_slab(struct pool *pool)
{
	const size_t first = align_up(sizeof(struct pool_link), pool->alignment);
	size_t count = SLAB_SIZE / pool->slot_size + 1;
	char *slab = aligned_alloc(pool->alignment, first + count * pool->slot_size);
	if (!slab)
		return false;
	push(&pool->slabs, slab);
	/* Backwards, so that consecutive objects get ascending addresses. */
	do
		push(&pool->free_slots, slab + first + --count * pool->slot_size);
	while (count);
	return true;
}

void *pool_take(struct pool *pool)
{
	if (!pool->free_slots && !add_slab(pool))
		return NULL;
	struct pool_link *slot = pool->free_slots;
	pool->free_slots = slot->next;
	return memset(slot, 0, pool->slot_size);
}

void pool_release(struct pool *pool, void *slot)
{
	push(&pool->free_slots, slot);
}

void pool_empty(struct pool *pool)
{
	while (pool->slabs) {
		struct pool_link *slab = pool->slabs;
		pool->slabs = slab->next;
		free(slab);
	}
	pool->free_slots = NULL;
}
