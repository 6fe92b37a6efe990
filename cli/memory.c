#include "cli/memory.h"

#include "cli/print/output.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static struct kept {
	struct kept *earlier;
	void *resource;
	void (*release)(void *resource);
} * latest;

void *need(void *pointer)
{
	if (!pointer)
		fail_for_memory();
	return pointer;
}

void *keep(void *resource, void (*release)(void *resource))
{
	need(resource);
	struct kept *kept = malloc(sizeof *kept);
	if (!kept) {
		release(resource);
		fail_for_memory();
	}
	*kept = (struct kept){ latest, resource, release };
	latest = kept;
	return resource;
}

void *keep_array(size_t count, size_t size)
{
	return keep(calloc(count ? count : 1, size), free);
}

static void release_json(void *value)
{
	cJSON_Delete(value);
}

cJSON *keep_json(cJSON *value)
{
	return keep(value, release_json);
}

char *keep_printf(const char *format, ...)
{
	char *text;
	va_list arguments;
	va_start(arguments, format);
	const int length = vasprintf(&text, format, arguments);
	va_end(arguments);
	return keep(length < 0 ? NULL : text, free);
}

void memory_release(void)
{
	while (latest) {
		struct kept *kept = latest;
		latest = kept->earlier;
		kept->release(kept->resource);
		free(kept);
	}
}
