/* A free list of equal slots, cut from slabs that are kept until the pool is emptied. */
#ifndef EXTENSION_POOL_H
#define EXTENSION_POOL_H

#include <stddef.h>

struct pool {
	size_t slot_size; /* a multiple of `alignment`, which suits a pointer at least */
	size_t alignment;
	struct pool_link *slabs, *free_slots;
};

/* `alignment` is a power of two. */
static inline size_t align_up(size_t size, size_t alignment)
{
	return (size + alignment - 1) & ~(alignment - 1);
}

/* A zeroed slot, or NULL. */
void *pool_take(struct pool *pool);
void pool_release(struct pool *pool, void *slot);
/* Frees the slabs. No slot may be in use. */
void pool_empty(struct pool *pool);

#endif
