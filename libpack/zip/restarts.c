/* A point is a copy of zlib's whole state. One with just the window would be a fifth smaller, but
 * could only lie between two blocks, and a block can inflate to any size. */
#include "libpack/zip/restarts.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { LEAST_GAP = 1 << 16, MOST_IDLE = 8, POINT_MEMORY = 40 << 10 };

struct zip_restarts {
	atomic_uint references;
	uint64_t gap;
	size_t room; /* for points */
	atomic_bool keeps_points;
	atomic_size_t point_count;

	pthread_mutex_t lock;             /* guards what follows */
	uint64_t furthest;                /* offset that any read has reached */
	struct inflater *idle[MOST_IDLE]; /* latest last */
	size_t idle_count;
	struct inflater *points[]; /* number i is at (i + 1) * gap; NULL if it is not kept */
};

struct zip_restarts *zip_restarts_create(uint64_t size, size_t most_points)
{
	const uint64_t even = size / most_points + 1, gap = even > LEAST_GAP ? even : LEAST_GAP;
	const size_t room = size ? (size_t)((size - 1) / gap) : 0;
	struct zip_restarts *restarts =
		calloc(1, sizeof *restarts + room * sizeof *restarts->points);
	if (!restarts)
		return NULL;
	restarts->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	restarts->gap = gap;
	restarts->room = room;
	return zip_restarts_retain(restarts);
}

struct zip_restarts *zip_restarts_retain(struct zip_restarts *restarts)
{
	restarts->references++;
	return restarts;
}

void inflater_free(struct inflater *inflater)
{
	if (inflater)
		inflateEnd(&inflater->zlib);
	free(inflater);
}

void zip_restarts_release(struct zip_restarts *restarts)
{
	if (!restarts || --restarts->references)
		return;
	for (size_t i = 0; i < restarts->room; i++)
		inflater_free(restarts->points[i]);
	for (size_t i = 0; i < restarts->idle_count; i++)
		inflater_free(restarts->idle[i]);
	pthread_mutex_destroy(&restarts->lock);
	free(restarts);
}

void zip_restarts_expect_seeks(struct zip_restarts *restarts)
{
	restarts->keeps_points = true;
}

size_t zip_restarts_memory(const struct zip_restarts *restarts)
{
	return restarts->point_count * POINT_MEMORY;
}

void zip_restarts_halve(struct zip_restarts *restarts)
{
	pthread_mutex_lock(&restarts->lock);
	for (size_t i = 0, seen = 0; i < restarts->room; i++) {
		if (restarts->points[i] && seen++ % 2 == 0) {
			inflater_free(restarts->points[i]);
			restarts->points[i] = NULL;
			restarts->point_count--;
		}
	}
	pthread_mutex_unlock(&restarts->lock);
}

/* One at the entry's start if `model` is NULL. Unread input is not copied: it is fetched again. */
static struct inflater *inflater_create(struct inflater *model, size_t input_size)
{
	struct inflater *made = malloc(sizeof *made + input_size);
	if (!made)
		return NULL;
	*made = model ? *model : (struct inflater){ 0 };
	if ((model ? inflateCopy(&made->zlib, &model->zlib)
	           : inflateInit2(&made->zlib, -MAX_WBITS)) != Z_OK) {
		free(made);
		return NULL;
	}
	made->fetched -= made->zlib.avail_in;
	made->zlib.avail_in = 0;
	return made;
}

static struct inflater *remove_idle(struct zip_restarts *restarts, size_t index)
{
	struct inflater *removed = restarts->idle[index];
	memmove((void *)(restarts->idle + index), (void *)(restarts->idle + index + 1),
	        (--restarts->idle_count - index) * sizeof *restarts->idle);
	return removed;
}

static struct inflater *take_locked(struct zip_restarts *restarts, uint64_t offset)
{
	size_t passed = (size_t)(offset / restarts->gap);
	while (passed && !restarts->points[passed - 1])
		passed--;
	uint64_t nearest = passed * restarts->gap;
	size_t chosen = MOST_IDLE;
	for (size_t i = 0; i < restarts->idle_count; i++) {
		const uint64_t at = restarts->idle[i]->produced;
		if (at == offset)
			return remove_idle(restarts, i);
		if (at >= nearest && at <= offset + DEFLATE_WINDOW) {
			nearest = at;
			chosen = i;
		}
	}
	if (chosen < MOST_IDLE)
		return remove_idle(restarts, chosen);
	/* Only an entry in which a reader has gone back pays for points. */
	if (offset && offset < restarts->furthest)
		restarts->keeps_points = true;
	return inflater_create(passed ? restarts->points[passed - 1] : NULL, DEFLATE_WINDOW);
}

struct inflater *restarts_take(struct zip_restarts *restarts, uint64_t offset)
{
	pthread_mutex_lock(&restarts->lock);
	struct inflater *taken = take_locked(restarts, offset);
	pthread_mutex_unlock(&restarts->lock);
	return taken;
}

void restarts_give_back(struct zip_restarts *restarts, struct inflater *inflater)
{
	pthread_mutex_lock(&restarts->lock);
	if (inflater->produced > restarts->furthest)
		restarts->furthest = inflater->produced;
	struct inflater *oldest =
		restarts->idle_count == MOST_IDLE ? remove_idle(restarts, 0) : NULL;
	restarts->idle[restarts->idle_count++] = inflater;
	pthread_mutex_unlock(&restarts->lock);
	inflater_free(oldest);
}

uint64_t restarts_distance(const struct zip_restarts *restarts, uint64_t offset)
{
	return restarts->gap - offset % restarts->gap;
}

bool restarts_note(struct zip_restarts *restarts, struct inflater *inflater)
{
	if (!restarts->keeps_points || inflater->produced % restarts->gap)
		return true;
	pthread_mutex_lock(&restarts->lock);
	struct inflater **point = &restarts->points[inflater->produced / restarts->gap - 1];
	if (!*point && (*point = inflater_create(inflater, 0)))
		restarts->point_count++;
	const bool kept = *point != NULL;
	pthread_mutex_unlock(&restarts->lock);
	return kept;
}
