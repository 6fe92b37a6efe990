/* JSON text, in and out. */
#ifndef COMMON_JSON_H
#define COMMON_JSON_H

#include "libpack/common/buffer.h"

#include <cjson/cJSON.h>

/* Parses exactly one JSON text, for cJSON_Delete(). Refuses, as PACK_ERROR_DAMAGED, what cJSON
 * alone would misread: invalid UTF-8, "\u0000", bad escapes and numbers, and trailing bytes. */
cJSON *json_parse(const char *text, size_t size, pack_error *error);
void json_delete(void *json); /* cJSON_Delete(), as a callback */
/* Members of an object, by exact name; NULL or `fallback` if absent or of another type. */
const cJSON *json_member(const cJSON *object, const char *key);
const char *json_get_text(const cJSON *object, const char *key);
uint64_t json_get_count(const cJSON *object, const char *key, uint64_t fallback);

/* Writing goes straight into a buffer, with no tree in between: replies can have 100,000 rows.
 * Commas are added as needed. `key` is NULL in an array or at the top. The output is always
 * valid UTF-8 on one line: an invalid byte becomes U+FFFD. */
void json_object(struct buffer *out, const char *key);
void json_end_object(struct buffer *out);
void json_array(struct buffer *out, const char *key);
void json_end_array(struct buffer *out);
void json_text(struct buffer *out, const char *key, const char *text); /* NULL gives null */
void json_texts(struct buffer *out, const char *key, const char *const *texts, size_t count);
void json_integer(struct buffer *out, const char *key, int64_t number);
void json_bool(struct buffer *out, const char *key, bool value);
void json_raw(struct buffer *out, const char *key, const char *json);

#endif
