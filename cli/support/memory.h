/* packctl is short-lived: what it passes to keep() is freed at exit, and a failed allocation ends
 * it. */
#ifndef SUPPORT_MEMORY_H
#define SUPPORT_MEMORY_H

#include "libpack/common/error.h"

#include <cjson/cJSON.h>
#include <stdarg.h>
#include <stddef.h>

/* `report` prints the error when memory runs out, and returns the exit status. */
void memory_on_failure(int (*report)(void));
_Noreturn void fail_for_memory(void);
/* Returns `pointer`, or calls fail_for_memory() if it is NULL. */
void *check_alloc(void *pointer);
/* Has `release(resource)` run by memory_release(), latest first. Returns check_alloc(resource). */
void *keep(void *resource, void (*release)(void *resource));
void *keep_array(size_t count, size_t size); /* zeroed */
cJSON *keep_json(cJSON *value);
PRINTF_LIKE(1) char *keep_printf(const char *format, ...);
VPRINTF_LIKE(1) char *keep_vprintf(const char *format, va_list arguments);
/* `text` as one word of a shell command. */
const char *keep_shell_word(const char *text);
void memory_release(void);

#endif
