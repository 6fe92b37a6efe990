/* Filling a pack_error. */
#ifndef COMMON_ERROR_H
#define COMMON_ERROR_H

#include "libpack/pack.h"

#include <stdlib.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define VPRINTF_LIKE(format_index) __attribute__((format(printf, format_index, 0)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* `error` may be NULL. A message that is too long is cut at a character, and ends in "...". */
PRINTF_LIKE(3) void error_format(pack_error *error, int code, const char *format, ...);
/* The same with ": " and the text of errno after it. Leaves errno as it was. */
PRINTF_LIKE(2) void error_format_errno(pack_error *error, const char *format, ...);

static inline bool failure(void)
{
	return false;
}

/* These give false, for `return error_set(...)`. As macros, they show that to static analysis. */
#define error_set(error, code, ...) (error_format(error, code, __VA_ARGS__), failure())
#define error_errno(error, ...) (error_format_errno(error, __VA_ARGS__), failure())
#define error_memory(error) error_set(error, PACK_ERROR_MEMORY, "out of memory")

static inline bool error_copy(pack_error *error, const pack_error *cause)
{
	if (error)
		*error = *cause;
	return false;
}

/* calloc() that fills `error` if it fails. */
static inline void *checked_calloc(size_t count, size_t size, pack_error *error)
{
	void *memory = calloc(count, size);
	if (!memory)
		error_memory(error);
	return memory;
}

#endif
