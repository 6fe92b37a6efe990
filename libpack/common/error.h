/* Filling a pack_error. Both return false, so that a caller can `return error_set(...)`. */
#ifndef COMMON_ERROR_H
#define COMMON_ERROR_H

#include "libpack/pack.h"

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

/* Macros, so that static analysis sees the result. */
#define error_set(error, code, ...) (error_format(error, code, __VA_ARGS__), failure())
#define error_errno(error, ...) (error_format_errno(error, __VA_ARGS__), failure())
#define error_memory(error) error_set(error, PACK_ERROR_MEMORY, "out of memory")

#endif
