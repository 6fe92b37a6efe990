#include "cli/support/text.h"

#include "libpack/common/unicode.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

enum { INVALID = -1, FIRST_ROOM = 256 };

static void text_free(void *resource)
{
	struct text *text = resource;
	free(text->data);
	free(text);
}

struct text *text_create(void)
{
	struct text *text = keep(calloc(1, sizeof *text), text_free);
	text->data = check_alloc(calloc(1, FIRST_ROOM));
	text->room = FIRST_ROOM;
	return text;
}

void text_clear(struct text *text)
{
	text->data[0] = '\0';
	text->length = 0;
}

void text_add_bytes(struct text *text, const void *bytes, size_t size)
{
	if (size >= text->room - text->length) {
		const size_t room = text->room * 2 + size;
		text->data = check_alloc(realloc(text->data, room));
		text->room = room;
	}
	memcpy(text->data + text->length, bytes, size);
	text->length += size;
	text->data[text->length] = '\0';
}

void text_add(struct text *text, const char *string)
{
	text_add_bytes(text, string, strlen(string));
}

void text_printf(struct text *text, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	text_add(text, keep_vprintf(format, arguments));
	va_end(arguments);
}

void text_add_spaces(struct text *text, size_t count)
{
	while (count--)
		text_add(text, " ");
}

/* Starts a style, which lasts until PLAIN. */
static void text_set_style(struct text *text, enum style style)
{
	static const char *const codes[] = {
		[PLAIN] = "\033[0m", [BOLD] = "\033[1m",   [DIM] = "\033[2m",
		[RED] = "\033[31m",  [GREEN] = "\033[32m", [YELLOW] = "\033[33m",
		[BLUE] = "\033[34m", [CYAN] = "\033[36m",
	};
	if (text->colours)
		text_add(text, codes[style]);
}

void text_add_styled(struct text *text, enum style style, const char *string)
{
	if (style != PLAIN)
		text_set_style(text, style);
	text_add(text, string);
	if (style != PLAIN)
		text_set_style(text, PLAIN);
}

/* The length of the character at `string`. A byte that starts none is one INVALID character. */
static size_t next_character(const char *string, int32_t *character)
{
	*character = (unsigned char)*string;
	if (*character < 0x80)
		return 1;
	const size_t length = utf8_next(string, strnlen(string, 4), character);
	if (length)
		return length;
	*character = INVALID;
	return 1;
}

/* Those that break lines or reorder the text around them count too. */
static bool is_control(int32_t c)
{
	return c < ' ' || (c >= 0x7f && c < 0xa0) || (c >= 0x2028 && c <= 0x202e) ||
	       (c >= 0x2066 && c <= 0x2069);
}

static void add_code(struct text *text, bool is_byte, unsigned code)
{
	char spelled[sizeof "\\uffffffff"];
	snprintf(spelled, sizeof spelled, is_byte ? "\\x%02x" : "\\u%04x", code);
	text_add(text, spelled);
}

static size_t plain_run(const char *string)
{
	size_t length = 0;
	while (string[length] >= ' ' && string[length] < 0x7f && string[length] != '\\')
		length++;
	return length;
}

void text_add_escaped(struct text *text, const char *string, enum escaping escaping)
{
	for (size_t length; *string; string += length) {
		int32_t c = ' ';
		if (!(length = plain_run(string)))
			length = next_character(string, &c);
		if (c == '\\' && escaping == ESCAPE_REVERSIBLY)
			text_add(text, "\\\\");
		else if (!is_control(c) ||
		         (escaping == ESCAPE_IN_LINES && (c == '\n' || c == '\t')))
			text_add_bytes(text, string, length);
		else if (c == '\n' || c == '\r' || c == '\t')
			text_add(text, c == '\n' ? "\\n" : c == '\r' ? "\\r" : "\\t");
		else
			add_code(text, length == 1,
			         length == 1 ? (unsigned char)*string : (unsigned)c);
	}
}

void text_add_json(struct text *text, const cJSON *value)
{
	char *json = check_alloc(cJSON_PrintUnformatted(value));
	size_t length;
	for (const char *at = json; *at; at += length) {
		int32_t c = ' ';
		if (!(length = plain_run(at)))
			length = next_character(at, &c);
		if (is_control(c))
			add_code(text, false, c == INVALID ? 0xfffd : (unsigned)c);
		else
			text_add_bytes(text, at, length);
	}
	cJSON_free(json);
}

/* Takes characters from the first `size` bytes while they fit in *cells, and counts that down. */
static size_t take_cells(const char *string, size_t size, size_t *cells)
{
	size_t taken = 0;
	while (taken < size && string[taken]) {
		int32_t c;
		const size_t length = next_character(string + taken, &c);
		const size_t width = c < 0x80 ? 1 : (size_t)utf8proc_charwidth(c);
		if (width > *cells)
			break;
		*cells -= width;
		taken += length;
	}
	return taken;
}

static size_t width_of_bytes(const char *string, size_t size)
{
	size_t cells = SIZE_MAX;
	take_cells(string, size, &cells);
	return SIZE_MAX - cells;
}

size_t width_of(const char *string)
{
	return width_of_bytes(string, SIZE_MAX);
}

size_t widest_word(const char *string)
{
	size_t widest = 0;
	for (size_t length; *(string += strspn(string, " ")); string += length) {
		length = strcspn(string, " ");
		const size_t width = width_of_bytes(string, length);
		widest = width > widest ? width : widest;
	}
	return widest;
}

size_t bytes_within(const char *string, size_t width)
{
	return take_cells(string, SIZE_MAX, &width);
}

void text_add_wrapped(struct text *text, const char *string, size_t column, size_t indent,
                      size_t width)
{
	for (bool first = true; *string; first = false) {
		const size_t gap = strspn(string, " "), length = strcspn(string + gap, " ");
		const size_t cells = width_of_bytes(string + gap, length);
		if (!first && length && column + gap + cells > width) {
			text_add(text, "\n");
			text_add_spaces(text, column = indent);
		} else {
			text_add_spaces(text, gap);
			column += gap;
		}
		text_add_bytes(text, string + gap, length);
		column += cells;
		string += gap + length;
	}
}

const char *escaped(const char *string)
{
	if (!string[plain_run(string)])
		return string;
	struct text *text = text_create();
	text_add_escaped(text, string, ESCAPE_CONTROLS);
	return text->data;
}

bool starts_with(const char *string, const char *prefix)
{
	return strncmp(string, prefix, strlen(prefix)) == 0;
}

static const char *folded(const char *name)
{
	struct buffer key = { 0 };
	fold_add(&key, name, strlen(name));
	return keep(buffer_take(&key), free);
}

bool same_name(const char *a, const char *b)
{
	return strcmp(folded(a), folded(b)) == 0;
}

const char *counted(unsigned long long count, const char *noun)
{
	return keep_printf("%llu %s%s", count, noun, count == 1 ? "" : "s");
}
