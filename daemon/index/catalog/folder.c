#include "daemon/index/catalog/folder.h"

#include "libpack/os/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

struct entry_collector {
	struct os_folder folder;
	struct arena *arena;
	entry_list *entries;
};

static enum entry_type entry_type_of(unsigned type)
{
	if (type == DT_DIR)
		return ENTRY_FOLDER;
	if (type == DT_REG)
		return ENTRY_FILE;
	return type == DT_LNK ? ENTRY_LINK : ENTRY_OTHER;
}

static void add_entries(void *context)
{
	struct entry_collector *collector = context;
	unsigned type;
	for (const char *name; (name = os_folder_next(&collector->folder, &type));) {
		const size_t length = strlen(name);
		if (!is_litter(name, length))
			LIST_ADD(collector->arena, collector->entries,
			         (struct entry){ arena_slice(collector->arena, name, length),
			                         length, entry_type_of(type) });
	}
}

bool folder_list(struct arena *arena, int fd, entry_list *entries)
{
	struct entry_collector collector; /* not zeroed: it holds a large block */
	collector.arena = arena;
	collector.entries = entries;
	os_folder_open(&collector.folder, fd);
	const bool had_memory = attempt(add_entries, &collector);
	const bool ok = os_folder_close(&collector.folder);
	if (!had_memory)
		out_of_memory();
	return ok;
}

bool folder_list_at(struct arena *arena, const char *path, entry_list *entries)
{
	int *fd = arena_own_fd(arena, -1);
	*fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	const bool listed = *fd >= 0 && folder_list(arena, *fd, entries);
	close_quietly(*fd);
	*fd = -1;
	if (!listed && errno == ENOMEM)
		out_of_memory();
	return listed;
}

entry_list folder_entries(struct arena *arena, const char *path)
{
	entry_list entries = { 0 };
	folder_list_at(arena, path, &entries);
	return entries;
}
