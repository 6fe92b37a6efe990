/* UTF-8, and the folding under which names and paths match. None of it depends on the locale. */
#ifndef COMMON_UNICODE_H
#define COMMON_UNICODE_H

#include "libpack/common/buffer.h"

/* The length of the character at `text`, stored in *character if not NULL; 0 if it is invalid. */
size_t utf8_next(const char *text, size_t size, int32_t *character);
bool utf8_is_valid(const char *text, size_t size);
/* The length of `text` when cut to at most `most` bytes, between two characters. */
size_t utf8_cut(const char *text, size_t most);
void utf8_add(struct buffer *out, int32_t character);
/* Adds bytes in Windows-1252, the fallback for text that is not UTF-8. */
void utf8_add_windows_1252(struct buffer *out, const char *bytes, size_t size);

static inline char ascii_lower(char c)
{
	return (char)(c >= 'A' && c <= 'Z' ? c | 0x20 : c);
}

/* Compares `size` bytes, stopping at a NUL, without regard to ASCII letter case. */
bool ascii_same(const char *a, const char *b, size_t size);
bool ascii_only(const char *text, size_t size);

/* Adds the key of `text`: case-folded and composed. Text that is not UTF-8 is folded as ASCII. */
void fold_add(struct buffer *out, const char *text, size_t size);

#endif
