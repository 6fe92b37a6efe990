#include "daemon/index/catalog/info_file.h"

#include "libpack/common/io.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

struct include_folder {
	struct arena *arena;
	const char *folder;
};

static const char *read_beside(void *context, const char *path, size_t limit, struct buffer *out)
{
	const struct include_folder *base = context;
	if (read_file(AT_FDCWD, arena_path(base->arena, base->folder, path), 0, limit, out, NULL))
		return NULL;
	switch (errno) {
	case ENOMEM:
		out_of_memory();
	case ENOENT:
		return "no such file";
	case EFBIG:
		return info_too_large;
	case EINVAL:
		return "it is not a regular file";
	default:
		return strerror(errno);
	}
}

struct info info_read_file(struct arena *arena, const char *path, const char *numbered_type)
{
	const char *name = strrchr(path, '/') + 1;
	struct include_folder base = { arena, arena_slice(arena, path, (size_t)(name - path)) };
	struct info info = { 0 };
	info_read(arena, &(struct info_reader){ read_beside, &base, numbered_type }, name, &info);
	return info;
}
