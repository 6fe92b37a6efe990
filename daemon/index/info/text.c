#include "daemon/index/info/text.h"

#include "libpack/common/unicode.h"

#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"
#define ZERO_WIDTH_SPACE "\xe2\x80\x8b"

enum { REPLACEMENT_CHARACTER = 0xfffd, DOS_END_OF_FILE = 0x1a };

static bool starts_with(const char *bytes, size_t size, const char *mark)
{
	return size >= strlen(mark) && memcmp(bytes, mark, strlen(mark)) == 0;
}

static int32_t unit_at(const char *bytes, bool big_endian)
{
	return (unsigned char)bytes[!big_endian] << 8 | (unsigned char)bytes[big_endian];
}

static void add_utf_16(struct buffer *out, const char *bytes, size_t size, bool big_endian)
{
	for (size_t at = 0; at + 2 <= size; at += 2) {
		int32_t character = unit_at(bytes + at, big_endian);
		const int32_t next = at + 4 <= size ? unit_at(bytes + at + 2, big_endian) : 0;
		if ((character & 0xfc00) == 0xd800 && (next & 0xfc00) == 0xdc00) {
			character = 0x10000 + ((character & 0x3ff) << 10 | (next & 0x3ff));
			at += 2;
		} else if ((character & 0xf800) == 0xd800) {
			character = REPLACEMENT_CHARACTER;
		}
		utf8_add(out, character);
	}
}

/* Replaces *bytes and *size by their UTF-8. */
static enum encoding convert(struct arena *arena, const char **bytes, size_t *size)
{
	const char *in = *bytes;
	/* Without a BOM, UTF-16 shows in its first characters, which are ASCII in our formats. */
	const bool pairs = *size >= 4 && *size % 2 == 0;
	const bool big = starts_with(in, *size, "\xfe\xff") || (pairs && !in[0] && in[1] && !in[2]);
	const bool little =
		starts_with(in, *size, "\xff\xfe") || (pairs && in[0] && !in[1] && !in[3]);
	if (!big && !little && utf8_is_valid(in, *size))
		return ENCODING_UTF_8;
	struct buffer *out = arena_buffer(arena);
	if (big || little) {
		add_utf_16(out, in, *size, big);
	} else {
		const size_t mark = starts_with(in, *size, BYTE_ORDER_MARK) ? 3 : 0;
		utf8_add_windows_1252(out, in + mark, *size - mark);
	}
	*bytes = buffer_text(out);
	*size = out->length;
	return big || little ? ENCODING_UTF_16 : ENCODING_WINDOWS_1252;
}

static void unify_line_ends(struct decoded *decoded)
{
	char *out = strchr(decoded->text, '\r');
	if (!out)
		return;
	for (const char *in = out; *in; in++) {
		if (*in != '\r') {
			*out++ = *in;
			continue;
		}
		/* Converting to CRLF twice leaves CR CR LF. */
		if (in[1] == '\n' || (in[1] == '\r' && in[2] == '\n'))
			continue;
		decoded->lone_returns = true;
		*out++ = '\n';
	}
	*out = '\0';
}

struct decoded text_decode(struct arena *arena, const char *bytes, size_t size)
{
	struct decoded decoded = { .encoding = convert(arena, &bytes, &size) };
	for (; starts_with(bytes, size, BYTE_ORDER_MARK); size -= 3)
		bytes += 3;
	if (size > 0 && bytes[size - 1] == DOS_END_OF_FILE)
		size--;
	decoded.text = arena_slice(arena, bytes, size);
	const bool binary = strlen(decoded.text) < size;
	unify_line_ends(&decoded);
	if (binary) {
		decoded.binary_line = 1;
		for (const char *at = decoded.text; *at; at++)
			decoded.binary_line += *at == '\n';
	}
	return decoded;
}

bool is_white_space(int32_t c)
{
	return c == ' ' || (c >= '\t' && c <= '\r') || c == 0x85 || c == 0xa0 || c == 0x1680 ||
	       (c >= 0x2000 && c <= 0x200a) || c == 0x2028 || c == 0x2029 || c == 0x202f ||
	       c == 0x205f || c == 0x3000;
}

/* Zero-width spaces, direction marks, the word joiner and the BOM come along with pasted text. */
static bool is_invisible(int32_t c)
{
	return c == 0x200b || c == 0x200e || c == 0x200f || (c >= 0x202a && c <= 0x202e) ||
	       c == 0x2060 || c == 0xfeff;
}

size_t blank_length(const char *text)
{
	if ((unsigned char)*text < 0x80)
		return *text == ' ' || *text == '\t' || *text == '\f' || *text == '\v';
	int32_t c = 0;
	const size_t length = utf8_next(text, strnlen(text, 3), &c);
	return is_white_space(c) || is_invisible(c) ? length : 0;
}

bool is_word_break(const char *text)
{
	return strncmp(text, NO_BREAK_SPACE, 2) == 0 || strncmp(text, BYTE_ORDER_MARK, 3) == 0 ||
	       strncmp(text, ZERO_WIDTH_SPACE, 3) == 0;
}

void text_trim(const char **start, const char **end)
{
	for (size_t step; *start < *end && (step = blank_length(*start));)
		*start += step;
	for (size_t step = 1; step <= 3 && step <= (size_t)(*end - *start); step++) {
		if (blank_length(*end - step) == step) {
			*end -= step;
			step = 0;
		}
	}
}

const char *lower_case(struct arena *arena, const char *text)
{
	char *lower = arena_text(arena, text);
	for (char *at = lower; *at; at++)
		*at = ascii_lower(*at);
	return lower;
}
