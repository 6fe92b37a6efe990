#include "libpack/common/unicode.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

size_t utf8_next(const char *text, size_t size, int32_t *character)
{
	utf8proc_int32_t found = 0;
	const utf8proc_ssize_t length =
		utf8proc_iterate((const utf8proc_uint8_t *)text, (utf8proc_ssize_t)size, &found);
	if (character)
		*character = found;
	return length > 0 ? (size_t)length : 0;
}

bool utf8_is_valid(const char *text, size_t size)
{
	if (ascii_only(text, size))
		return true;
	for (size_t at = 0, step; at < size; at += step) {
		step = utf8_next(text + at, size - at, NULL);
		if (!step)
			return false;
	}
	return true;
}

size_t utf8_cut(const char *text, size_t most)
{
	size_t length = strnlen(text, most);
	while (length && ((unsigned char)text[length] & 0xc0) == 0x80)
		length--;
	return length;
}

void utf8_add(struct buffer *out, int32_t character)
{
	utf8proc_uint8_t bytes[4];
	buffer_add(out, bytes, (size_t)utf8proc_encode_char(character, bytes));
}

void utf8_add_windows_1252(struct buffer *out, const char *bytes, size_t size)
{
	/* Only 0x80 to 0x9f differ from Latin-1. */
	static const uint16_t upper[32] = {
		0x20ac, 0x0081, 0x201a, 0x0192, 0x201e, 0x2026, 0x2020, 0x2021,
		0x02c6, 0x2030, 0x0160, 0x2039, 0x0152, 0x008d, 0x017d, 0x008f,
		0x0090, 0x2018, 0x2019, 0x201c, 0x201d, 0x2022, 0x2013, 0x2014,
		0x02dc, 0x2122, 0x0161, 0x203a, 0x0153, 0x009d, 0x017e, 0x0178,
	};
	for (size_t i = 0; i < size; i++) {
		const unsigned char byte = (unsigned char)bytes[i];
		utf8_add(out, byte >= 0x80 && byte < 0xa0 ? upper[byte - 0x80] : byte);
	}
}

bool ascii_same(const char *a, const char *b, size_t size)
{
	for (size_t i = 0; i < size && (a[i] || b[i]); i++)
		if (ascii_lower(a[i]) != ascii_lower(b[i]))
			return false;
	return true;
}

bool ascii_only(const char *text, size_t size)
{
	uint64_t seen = 0, word;
	size_t at = 0;
	for (; at + sizeof word <= size; at += sizeof word) {
		memcpy(&word, text + at, sizeof word);
		seen |= word;
	}
	for (; at < size; at++)
		seen |= (unsigned char)text[at];
	return !(seen & 0x8080808080808080U);
}

void fold_add(struct buffer *out, const char *text, size_t size)
{
	if (!ascii_only(text, size)) {
		utf8proc_uint8_t *folded = NULL;
		const utf8proc_ssize_t length = utf8proc_map(
			(const utf8proc_uint8_t *)text, (utf8proc_ssize_t)size, &folded,
			UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_CASEFOLD);
		if (length >= 0)
			buffer_add(out, folded, (size_t)length);
		else if (length != UTF8PROC_ERROR_INVALIDUTF8)
			out->failed = true;
		free(folded);
		if (length != UTF8PROC_ERROR_INVALIDUTF8)
			return;
	}
	const size_t start = out->length;
	buffer_add(out, text, size);
	for (size_t i = start; i < out->length; i++)
		out->data[i] = ascii_lower(out->data[i]);
}
