/* cJSON with every allocation checked. */
#ifndef SUPPORT_JSON_H
#define SUPPORT_JSON_H

#include "cli/support/memory.h"

#include <stdbool.h>
#include <stdint.h>

/* Each is kept until the exit: an empty object, and objects with one member. */
cJSON *keep_object(void);
cJSON *object_with_text(const char *key, const char *text);
cJSON *object_with_true(const char *key);

/* A member by its exact name. One that is absent, or of another type, gives NULL, "" or 0. */
cJSON *member(const cJSON *object, const char *key);
const char *member_text(const cJSON *object, const char *key);
uint64_t member_count(const cJSON *object, const char *key);
/* The member `key` of a row from packd, with the bytes that JSON could not hold. */
const char *member_bytes(const cJSON *row, const char *key);
void member_delete(cJSON *object, const char *key);

/* Each adds to an object, or with a NULL key to an array. The key is not copied. */
cJSON *put(cJSON *parent, const char *key, cJSON *value);
void put_text(cJSON *parent, const char *key, const char *text);
void put_count(cJSON *parent, const char *key, uint64_t count);
void put_true(cJSON *parent, const char *key);
/* Adds the "id", "path" and "size" of a file. */
void put_entry(cJSON *object, const pack_view *view, const pack_entry *entry);
/* Adds the member "text" if the bytes can be that, else "base64". A NUL follows the bytes. */
void put_bytes(cJSON *object, const char *bytes, size_t size);
/* Adds to the "notices" of a result. */
PRINTF_LIKE(2) void put_notice(cJSON *result, const char *format, ...);
/* The array under `key`, which is added if need be. */
cJSON *member_array(cJSON *object, const char *key);

#endif
