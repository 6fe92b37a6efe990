/* Structs that callers fill begin with their size, which is that of the header they were built
 * with. */
#ifndef COMMON_SIZED_H
#define COMMON_SIZED_H

#include <stdbool.h>
#include <string.h>

/* Copies the fields that both sides know, and zeroes the rest. False if `given` is NULL, or has
 * fewer than `least` bytes. */
static inline bool copy_sized(void *copy, size_t size, const void *given, size_t least)
{
	const size_t stated = given ? *(const size_t *)given : 0;
	memset(copy, 0, size);
	if (!given || stated < least)
		return false;
	memcpy(copy, given, stated < size ? stated - stated % sizeof(void *) : size);
	return true;
}

#endif
