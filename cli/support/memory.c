#include "cli/support/memory.h"

#include "libpack/common/json.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static struct kept {
	struct kept *earlier;
	void *resource;
	void (*release)(void *resource);
} * latest;

static int (*report_failure)(void);

void memory_on_failure(int (*report)(void))
{
	report_failure = report;
}

void fail_for_memory(void)
{
	const int status = report_failure();
	memory_release();
	_exit(status);
}

void *check_alloc(void *pointer)
{
	if (!pointer)
		fail_for_memory();
	return pointer;
}

void *keep(void *resource, void (*release)(void *resource))
{
	check_alloc(resource);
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

cJSON *keep_json(cJSON *value)
{
	return keep(value, json_delete);
}

char *keep_vprintf(const char *format, va_list arguments)
{
	char *text;
	return keep(vasprintf(&text, format, arguments) < 0 ? NULL : text, free);
}

char *keep_printf(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = keep_vprintf(format, arguments);
	va_end(arguments);
	return text;
}

const char *keep_shell_word(const char *text)
{
	struct buffer word = { 0 };
	buffer_add_shell_word(&word, text);
	return keep(buffer_take(&word), free);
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
