/* A growable byte buffer. A failed allocation sets `failed` and makes later additions do nothing,
 * so one check at the end covers them all. Start with { 0 }. */
#ifndef COMMON_BUFFER_H
#define COMMON_BUFFER_H

#include "libpack/common/error.h"

struct buffer {
	char *data; /* a NUL follows the contents; NULL until something is added */
	size_t length, room;
	bool failed;
};

/* Makes room for `more` bytes and a NUL at data + length. */
bool buffer_reserve(struct buffer *buffer, size_t more);
void buffer_add(struct buffer *buffer, const void *bytes, size_t size);
void buffer_add_text(struct buffer *buffer, const char *text);
PRINTF_LIKE(2) void buffer_printf(struct buffer *buffer, const char *format, ...);
/* Adds `text` as one word of a shell command, in quotes if it needs them. */
void buffer_add_shell_word(struct buffer *buffer, const char *text);
/* Keeps the first `length` bytes, and forgets a failure. */
void buffer_truncate(struct buffer *buffer, size_t length);
void buffer_drop_front(struct buffer *buffer, size_t size);
/* The contents for the caller to free(), or NULL after a failure. Leaves the buffer empty. */
char *buffer_take(struct buffer *buffer);
void buffer_free(struct buffer *buffer);

#endif
