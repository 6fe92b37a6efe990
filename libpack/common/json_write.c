#include "libpack/common/json.h"
#include "libpack/common/unicode.h"

#include <string.h>

static bool is_plain(unsigned char byte)
{
	return byte >= 0x20 && byte < 0x7f && byte != '"' && byte != '\\';
}

/* Adds the character at `text`, which is not plain, and returns its length. */
static size_t add_special(struct buffer *out, const char *text)
{
	int32_t character;
	const size_t length = utf8_next(text, strnlen(text, 4), &character);
	if (!length)
		utf8_add(out, 0xfffd);
	else if (character == '"' || character == '\\')
		buffer_printf(out, "\\%c", character);
	else if (character == '\n' || character == '\t')
		buffer_add_text(out, character == '\n' ? "\\n" : "\\t");
	else if (character < 0xa0)
		buffer_printf(out, "\\u%04x", (unsigned)character);
	else
		buffer_add(out, text, length);
	return length ? length : 1;
}

static size_t plain_length(const char *text)
{
	size_t length = 0;
	while (is_plain((unsigned char)text[length]))
		length++;
	return length;
}

static void add_string(struct buffer *out, const char *text)
{
	size_t run = plain_length(text);
	if (!text[run] && buffer_reserve(out, run + 2)) {
		char *at = out->data + out->length;
		*at = '"';
		memcpy(at + 1, text, run);
		memcpy(at + 1 + run, "\"", sizeof "\"");
		out->length += run + 2;
		return;
	}
	buffer_add(out, "\"", 1);
	for (; *text; run = plain_length(text)) {
		buffer_add(out, text, run);
		text += run;
		if (*text)
			text += add_special(out, text);
	}
	buffer_add(out, "\"", 1);
}

static void begin_value(struct buffer *out, const char *key)
{
	const int last = out->length ? out->data[out->length - 1] : '\n';
	if (last != '{' && last != '[' && last != ':' && last != '\n')
		buffer_add(out, ",", 1);
	if (key) {
		add_string(out, key);
		buffer_add(out, ":", 1);
	}
}

void json_raw(struct buffer *out, const char *key, const char *json)
{
	begin_value(out, key);
	buffer_add_text(out, json);
}

void json_object(struct buffer *out, const char *key)
{
	json_raw(out, key, "{");
}

void json_end_object(struct buffer *out)
{
	buffer_add(out, "}", 1);
}

void json_array(struct buffer *out, const char *key)
{
	json_raw(out, key, "[");
}

void json_end_array(struct buffer *out)
{
	buffer_add(out, "]", 1);
}

void json_text(struct buffer *out, const char *key, const char *text)
{
	begin_value(out, key);
	if (text)
		add_string(out, text);
	else
		buffer_add_text(out, "null");
}

void json_texts(struct buffer *out, const char *key, const char *const *texts, size_t count)
{
	json_array(out, key);
	for (size_t i = 0; i < count; i++)
		json_text(out, NULL, texts[i]);
	json_end_array(out);
}

void json_integer(struct buffer *out, const char *key, int64_t number)
{
	char digits[24], *start = digits + sizeof digits;
	uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
	do
		*--start = (char)('0' + rest % 10);
	while (rest /= 10);
	if (number < 0)
		*--start = '-';
	begin_value(out, key);
	buffer_add(out, start, (size_t)(digits + sizeof digits - start));
}

void json_bool(struct buffer *out, const char *key, bool value)
{
	json_raw(out, key, value ? "true" : "false");
}
