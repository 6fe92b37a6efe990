#include "cli/support/json.h"

#include "libpack/common/json.h"
#include "libpack/common/unicode.h"

#include <stdlib.h>
#include <string.h>

cJSON *keep_object(void)
{
	return keep_json(cJSON_CreateObject());
}

cJSON *object_with_text(const char *key, const char *text)
{
	cJSON *object = keep_object();
	put_text(object, key, text);
	return object;
}

cJSON *object_with_true(const char *key)
{
	cJSON *object = keep_object();
	put_true(object, key);
	return object;
}

cJSON *member(const cJSON *object, const char *key)
{
	return cJSON_GetObjectItemCaseSensitive(object, key);
}

const char *member_text(const cJSON *object, const char *key)
{
	const char *text = json_get_text(object, key);
	return text ? text : "";
}

const char *member_bytes(const cJSON *row, const char *key)
{
	const char *hex = member_text(row, "hex");
	if (!*hex)
		return member_text(row, key);
	const size_t length = strlen(hex) / 2;
	char *bytes = keep_array(length + 1, 1);
	for (size_t i = 0; i < length; i++)
		bytes[i] = (char)strtoul((char[]){ hex[2 * i], hex[2 * i + 1], '\0' }, NULL, 16);
	return bytes;
}

uint64_t member_count(const cJSON *object, const char *key)
{
	return json_get_count(object, key, 0);
}

void member_delete(cJSON *object, const char *key)
{
	cJSON_DeleteItemFromObjectCaseSensitive(object, key);
}

cJSON *put(cJSON *parent, const char *key, cJSON *value)
{
	if (key)
		cJSON_AddItemToObjectCS(parent, key, check_alloc(value));
	else
		cJSON_AddItemToArray(parent, check_alloc(value));
	return value;
}

void put_text(cJSON *parent, const char *key, const char *text)
{
	put(parent, key, cJSON_CreateString(text));
}

void put_count(cJSON *parent, const char *key, uint64_t count)
{
	put(parent, key, cJSON_CreateNumber((double)count));
}

void put_true(cJSON *parent, const char *key)
{
	put(parent, key, cJSON_CreateTrue());
}

void put_entry(cJSON *object, const pack_view *view, const pack_entry *entry)
{
	put_text(object, "id", pack_entry_id(view, entry));
	put_text(object, "path", pack_entry_path(view, entry));
	put_count(object, "size", pack_entry_size(view, entry));
}

static const char *base64(const unsigned char *bytes, size_t size)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=";
	char *text = keep_array(size / 3 + 2, 4), *next = text;
	for (size_t at = 0; at < size; at += 3) {
		uint32_t group = 0;
		for (size_t i = 0; i < 3; i++)
			group = group << 8 | (at + i < size ? bytes[at + i] : 0U);
		for (size_t i = 0; i < 4; i++)
			*next++ = digits[at + i <= size ? group >> (18 - 6 * i) & 63 : 64];
	}
	return text;
}

void put_bytes(cJSON *object, const char *bytes, size_t size)
{
	if (strlen(bytes) == size && utf8_is_valid(bytes, size))
		put_text(object, "text", bytes);
	else
		put(object, "base64",
		    cJSON_CreateStringReference(base64((const unsigned char *)bytes, size)));
}

void put_notice(cJSON *result, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	put_text(member_array(result, "notices"), NULL, keep_vprintf(format, arguments));
	va_end(arguments);
}

cJSON *member_array(cJSON *object, const char *key)
{
	cJSON *array = member(object, key);
	return array ? array : put(object, key, cJSON_CreateArray());
}
