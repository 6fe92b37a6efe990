/* packctl is short-lived, so what it keeps lasts until it exits, and running out ends it. */
#ifndef CLI_MEMORY_H
#define CLI_MEMORY_H

#include <cjson/cJSON.h>
#include <stddef.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Returns `pointer`, unless it is NULL. */
void *need(void *pointer);
/* Has `release(resource)` run by memory_release(), latest first. Returns need(resource). */
void *keep(void *resource, void (*release)(void *resource));
void *keep_array(size_t count, size_t size); /* zeroed */
cJSON *keep_json(cJSON *value);
PRINTF_LIKE(1) char *keep_printf(const char *format, ...);
void memory_release(void);

#endif
