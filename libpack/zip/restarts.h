/* The places from which inflating an entry can go on: points at even distances, and the inflaters
 * that the latest reads left behind. All readers of the entry may share them, on any thread. */
#ifndef ZIP_RESTARTS_H
#define ZIP_RESTARTS_H

#include "libpack/zip/zip.h"

#include <zlib.h>

enum { DEFLATE_WINDOW = 32768 };

struct inflater {
	z_stream zlib;
	bool ended;
	uint64_t fetched, produced;
	uint32_t crc;          /* of all that it has produced */
	unsigned char input[]; /* DEFLATE_WINDOW bytes, except in a point */
};

/* An inflater for the caller alone: the nearest before `offset`, or one that has just passed it and
 * still has it in its window. NULL if out of memory. */
struct inflater *restarts_take(struct zip_restarts *restarts, uint64_t offset);
void restarts_give_back(struct zip_restarts *restarts, struct inflater *inflater);
void inflater_free(struct inflater *inflater); /* accepts NULL */

/* The bytes from `offset` to the next place for a point; at least one. */
uint64_t restarts_distance(const struct zip_restarts *restarts, uint64_t offset);
/* Makes a point of `inflater` if one belongs where it is. False if out of memory. */
bool restarts_note(struct zip_restarts *restarts, struct inflater *inflater);

#endif
