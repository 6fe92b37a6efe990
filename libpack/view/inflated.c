#include "libpack/view/inflated.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
	MOST_KEPT = 64,
	BYTES_KEPT = 64 << 20,
	/* Restarts that take more are thinned out before anything is dropped, because making them
	 * anew takes a pass over their entry. */
	THIN_ABOVE = 2 << 20
};

struct inflated_cache {
	atomic_uint references;
	char *folder;
	pthread_mutex_t work_lock;
	pthread_mutex_t lock;               /* guards what follows */
	struct inflated *recent[MOST_KEPT]; /* latest first */
	size_t count;
};

struct inflated_cache *inflated_cache_create(const char *cache_folder)
{
	struct inflated_cache *cache = malloc(sizeof *cache);
	if (!cache)
		return NULL;
	*cache = (struct inflated_cache){ .references = 1,
		                          .folder = cache_folder ? strdup(cache_folder) : NULL,
		                          .work_lock = PTHREAD_MUTEX_INITIALIZER,
		                          .lock = PTHREAD_MUTEX_INITIALIZER };
	if (cache->folder || !cache_folder)
		return cache;
	free(cache);
	return NULL;
}

struct inflated_cache *inflated_cache_retain(struct inflated_cache *cache)
{
	cache->references++;
	return cache;
}

void inflated_cache_release(struct inflated_cache *cache)
{
	if (!cache || --cache->references)
		return;
	while (cache->count)
		inflated_release(cache->recent[--cache->count]);
	pthread_mutex_destroy(&cache->lock);
	pthread_mutex_destroy(&cache->work_lock);
	free(cache->folder);
	free(cache);
}

const char *inflated_cache_folder(const struct inflated_cache *cache)
{
	return cache->folder;
}

void inflated_begin_work(struct inflated_cache *cache)
{
	pthread_mutex_lock(&cache->work_lock);
}

void inflated_end_work(struct inflated_cache *cache)
{
	pthread_mutex_unlock(&cache->work_lock);
}

void inflated_release(struct inflated *inflated)
{
	if (!inflated || --inflated->references)
		return;
	zip_restarts_release(inflated->restarts);
	free(inflated->bytes);
	free(inflated);
}

static uint64_t memory_of(const struct inflated *inflated)
{
	return inflated->restarts ? zip_restarts_memory(inflated->restarts)
	                          : entry_key_last(&inflated->key)->size;
}

/* Restarts grow while they are read, so this follows every use. It spares the latest. */
static void trim(struct inflated_cache *cache)
{
	while (cache->count > 1) {
		uint64_t total = 0;
		struct zip_restarts *dense = NULL;
		for (size_t i = 0; i < cache->count; i++) {
			const uint64_t memory = memory_of(cache->recent[i]);
			total += memory;
			if (i && cache->recent[i]->restarts && memory > THIN_ABOVE)
				dense = cache->recent[i]->restarts;
		}
		if (total <= BYTES_KEPT)
			return;
		if (dense)
			zip_restarts_halve(dense);
		else
			inflated_release(cache->recent[--cache->count]);
	}
}

static struct inflated *move_to_front(struct inflated_cache *cache, size_t index)
{
	struct inflated *used = cache->recent[index];
	memmove((void *)(cache->recent + 1), (void *)cache->recent, index * sizeof *cache->recent);
	cache->recent[0] = used;
	used->references++;
	trim(cache);
	return used;
}

static bool same_key(const struct entry_key *a, const struct entry_key *b)
{
	return identity_same(&a->file, &b->file) && a->step_count == b->step_count &&
	       memcmp(a->steps, b->steps, a->step_count * sizeof *a->steps) == 0;
}

/* A directory can list one entry both as a file and as a ZIP, so the form is part of the key. */
static struct inflated *find_locked(struct inflated_cache *cache, const struct entry_key *key,
                                    bool as_bytes)
{
	for (size_t i = 0; i < cache->count; i++)
		if (!cache->recent[i]->restarts == as_bytes &&
		    same_key(&cache->recent[i]->key, key))
			return move_to_front(cache, i);
	return NULL;
}

struct inflated *inflated_find(struct inflated_cache *cache, const struct entry_key *key)
{
	pthread_mutex_lock(&cache->lock);
	struct inflated *found =
		find_locked(cache, key, entry_key_last(key)->size <= NESTED_IN_MEMORY);
	pthread_mutex_unlock(&cache->lock);
	return found;
}

/* Takes over whichever of the two is not NULL. */
static struct inflated *add_locked(struct inflated_cache *cache, const struct entry_key *key,
                                   unsigned char *bytes, struct zip_restarts *restarts)
{
	struct inflated *made = bytes || restarts ? malloc(sizeof *made) : NULL;
	if (!made) {
		zip_restarts_release(restarts);
		free(bytes);
		return NULL;
	}
	*made = (struct inflated){ 1, *key, bytes, restarts };
	if (cache->count == MOST_KEPT)
		inflated_release(cache->recent[--cache->count]);
	cache->recent[cache->count] = made;
	return move_to_front(cache, cache->count++);
}

struct inflated *inflated_add_bytes(struct inflated_cache *cache, const struct entry_key *key,
                                    unsigned char *bytes)
{
	pthread_mutex_lock(&cache->lock);
	struct inflated *added = add_locked(cache, key, bytes, NULL);
	pthread_mutex_unlock(&cache->lock);
	return added;
}

struct zip_restarts *inflated_restarts(struct inflated_cache *cache, const struct entry_key *key,
                                       size_t most_points)
{
	pthread_mutex_lock(&cache->lock);
	struct inflated *found = find_locked(cache, key, false);
	if (!found)
		found = add_locked(cache, key, NULL,
		                   zip_restarts_create(entry_key_last(key)->size, most_points));
	pthread_mutex_unlock(&cache->lock);
	struct zip_restarts *restarts = found ? zip_restarts_retain(found->restarts) : NULL;
	inflated_release(found);
	return restarts;
}
