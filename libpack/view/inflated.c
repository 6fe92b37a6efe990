#include "libpack/view/inflated.h"

#include <stdlib.h>
#include <string.h>

enum { BYTES_KEPT = 64 << 20 };

bool inflated_cache_init(struct inflated_cache *cache)
{
	cache->count = 0;
	return pthread_mutex_init(&cache->lock, NULL) == 0;
}

void inflated_cache_destroy(struct inflated_cache *cache)
{
	while (cache->count)
		inflated_release(cache->recent[--cache->count]);
	pthread_mutex_destroy(&cache->lock);
}

void inflated_release(struct inflated *inflated)
{
	if (!inflated || atomic_fetch_sub(&inflated->references, 1) != 1)
		return;
	free(inflated->bytes);
	free(inflated);
}

static bool same_zip(const struct nested_zip *a, const struct nested_zip *b)
{
	return identity_same(&a->file, &b->file) && a->step_count == b->step_count &&
	       memcmp(a->steps, b->steps, a->step_count * sizeof *a->steps) == 0;
}

static struct inflated *move_to_front(struct inflated_cache *cache, size_t index)
{
	struct inflated *used = cache->recent[index];
	memmove((void *)(cache->recent + 1), (void *)cache->recent, index * sizeof *cache->recent);
	cache->recent[0] = used;
	atomic_fetch_add(&used->references, 1);
	return used;
}

static struct inflated *find_locked(struct inflated_cache *cache, const struct nested_zip *zip)
{
	for (size_t i = 0; i < cache->count; i++)
		if (same_zip(&cache->recent[i]->zip, zip))
			return move_to_front(cache, i);
	return NULL;
}

struct inflated *inflated_find(struct inflated_cache *cache, const struct nested_zip *zip)
{
	pthread_mutex_lock(&cache->lock);
	struct inflated *found = find_locked(cache, zip);
	pthread_mutex_unlock(&cache->lock);
	return found;
}

static void make_room(struct inflated_cache *cache, uint64_t size)
{
	size_t kept = 0;
	while (kept < cache->count && kept + 1 < INFLATED_KEPT &&
	       (size += cache->recent[kept]->size) <= BYTES_KEPT)
		kept++;
	while (cache->count > kept)
		inflated_release(cache->recent[--cache->count]);
}

static struct inflated *make_locked(struct inflated_cache *cache, const struct nested_zip *zip,
                                    int fd, const struct zip_source *outer, pack_error *error)
{
	const struct zip_entry *entry = &zip->steps[zip->step_count - 1];
	if (entry->size > ZIP_NESTED_LIMIT) {
		zip_fail_size(entry, error);
		return NULL;
	}
	make_room(cache, entry->size);
	unsigned char *bytes = zip_read(outer, entry, error);
	const bool ok = identity_check(fd, &zip->file, error) && bytes;
	struct inflated *made = ok ? malloc(sizeof *made) : NULL;
	if (!made) {
		if (ok)
			(void)error_memory(error);
		free(bytes);
		return NULL;
	}
	*made = (struct inflated){ 1, *zip, bytes, (size_t)entry->size };
	cache->recent[cache->count] = made;
	return move_to_front(cache, cache->count++);
}

/* The lock is held throughout, or each of many threads would inflate a copy of its own. */
struct inflated *inflated_make(struct inflated_cache *cache, const struct nested_zip *zip, int fd,
                               const struct zip_source *outer, pack_error *error)
{
	pthread_mutex_lock(&cache->lock);
	struct inflated *found = find_locked(cache, zip);
	if (!found)
		found = make_locked(cache, zip, fd, outer, error);
	pthread_mutex_unlock(&cache->lock);
	return found;
}
