#include "libpack/common/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_ROOM = 256 };

bool buffer_reserve(struct buffer *buffer, size_t more)
{
	if (buffer->failed)
		return false;
	if (buffer->data && more < buffer->room - buffer->length)
		return true;
	size_t room = buffer->room ? buffer->room * 2 : FIRST_ROOM;
	if (room <= buffer->length + more)
		room = buffer->length + more + 1;
	char *data = more < SIZE_MAX / 4 ? realloc(buffer->data, room) : NULL;
	if (!data) {
		buffer->failed = true;
		return false;
	}
	data[buffer->length] = '\0';
	buffer->data = data;
	buffer->room = room;
	return true;
}

void buffer_add(struct buffer *buffer, const void *bytes, size_t size)
{
	if (!buffer_reserve(buffer, size) || !size)
		return;
	memcpy(buffer->data + buffer->length, bytes, size);
	buffer->length += size;
	buffer->data[buffer->length] = '\0';
}

void buffer_add_text(struct buffer *buffer, const char *text)
{
	buffer_add(buffer, text, strlen(text));
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	for (size_t needed = 0; buffer_reserve(buffer, needed);) {
		const size_t room = buffer->room - buffer->length;
		va_list arguments;
		va_start(arguments, format);
		const int length =
			vsnprintf(buffer->data + buffer->length, room, format, arguments);
		va_end(arguments);
		if (length >= 0 && (size_t)length < room) {
			buffer->length += (size_t)length;
			return;
		}
		buffer->data[buffer->length] = '\0';
		buffer->failed = length < 0;
		needed = (size_t)length;
	}
}

void buffer_add_shell_word(struct buffer *buffer, const char *text)
{
	const bool is_plain = *text && !strpbrk(text, " \t\n!\"#$&'()*;<>?[\\]`{|}~");
	const char *quote = is_plain ? "" : "'";
	buffer_add_text(buffer, quote);
	for (; *text; text++)
		buffer_add(buffer, *text == '\'' ? "'\\''" : text, *text == '\'' ? 4 : 1);
	buffer_add_text(buffer, quote);
}

void buffer_truncate(struct buffer *buffer, size_t length)
{
	buffer->length = length;
	buffer->failed = false;
	if (buffer->data)
		buffer->data[length] = '\0';
}

void buffer_drop_front(struct buffer *buffer, size_t size)
{
	if (!size)
		return;
	buffer->length -= size;
	memmove(buffer->data, buffer->data + size, buffer->length);
	buffer->data[buffer->length] = '\0';
}

char *buffer_take(struct buffer *buffer)
{
	char *data = NULL;
	if (buffer_reserve(buffer, 0)) {
		data = buffer->data;
		buffer->data = NULL;
	}
	buffer_free(buffer);
	return data;
}

void buffer_free(struct buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct buffer){ 0 };
}
