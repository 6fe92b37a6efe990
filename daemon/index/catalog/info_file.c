#include "daemon/index/catalog/info_file.h"

#include "libpack/common/io.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

struct include_folder {
	struct arena *arena;
	const char *folder;
};

const char *info_read_failure(int cause)
{
	switch (cause) {
	case ENOMEM:
		out_of_memory();
	case ENOENT:
		return info_no_such_file;
	case EFBIG:
		return info_too_large;
	case EINVAL:
		return "it is not a regular file";
	default:
		return strerror(cause);
	}
}

static const char *read_beside(void *context, const char *path, size_t limit, struct buffer *out)
{
	const struct include_folder *base = context;
	path = arena_path(base->arena, base->folder, path);
	return read_file(AT_FDCWD, path, 0, limit, out, NULL) ? NULL : info_read_failure(errno);
}

struct info info_read_file(struct arena *arena, const char *path, const char *numbered_type)
{
	const char *name = path_name(path);
	struct include_folder base = { arena, arena_slice(arena, path, (size_t)(name - path)) };
	struct info info = { 0 };
	info_read(arena, &(struct info_reader){ read_beside, &base, numbered_type }, name, &info);
	return info;
}
