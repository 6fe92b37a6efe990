#include "tests/unit/info_files.h"

#include "tests/unit/harness.h"

#include <string.h>

static const char *read_memory(void *context, const char *path, size_t limit, struct buffer *out)
{
	for (const struct memory_file *file = context; file->path; file++) {
		if (strcasecmp(file->path, path) != 0)
			continue;
		const size_t size = file->size ? file->size : strlen(file->bytes);
		if (size > limit)
			return info_too_large;
		buffer_add(out, file->bytes, size);
		return NULL;
	}
	return "no such file";
}

struct info read_memory_files(const struct memory_file *files)
{
	struct info info = { 0 };
	info_read(&test_arena, &(struct info_reader){ read_memory, (void *)files, NULL },
	          files->path, &info);
	return info;
}

struct info read_memory_info(const char *text)
{
	return read_memory_files((const struct memory_file[]){ { "Info", text, 0 }, { 0 } });
}
