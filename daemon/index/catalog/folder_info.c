/* The Info of a folder pack, and the files that it includes. */
#include "daemon/index/catalog/folder.h"

#include "daemon/index/catalog/info_file.h"
#include "daemon/support/map.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

/* A folder of the pack, listed once however many includes go through it. */
struct listed_folder {
	entry_list entries;
	struct map by_key;
};

struct folder_reader {
	struct arena *arena;
	int fd;
	const entry_list *top;
	struct folder_info *result;
	LIST(struct listed_folder) folders;
	struct map folder_index;
	unsigned files_read;
};

static const char *read_failure(struct folder_reader *reader)
{
	if (errno != EFBIG)
		reader->result->read_errno = errno;
	return info_read_failure(errno);
}

static int compare_entries(const void *a, const void *b)
{
	return strcmp(((const struct entry *)a)->name, ((const struct entry *)b)->name);
}

static bool list_subfolder(struct folder_reader *reader, const char *path, entry_list *entries)
{
	int *fd = arena_own_fd(
		reader->arena,
		openat(reader->fd, path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
	const bool listed = *fd >= 0 && folder_list(reader->arena, *fd, entries);
	close_quietly(*fd);
	*fd = -1;
	return listed;
}

/* NULL with errno set. */
static const struct listed_folder *folder_at(struct folder_reader *reader, const char *path)
{
	struct arena *arena = reader->arena;
	uint32_t *index = map_at(arena, &reader->folder_index, path);
	if (*index != MAP_NONE)
		return &reader->folders.at[*index];
	struct listed_folder folder = { 0 };
	if (!*path)
		folder.entries = *reader->top;
	else if (!list_subfolder(reader, path, &folder.entries))
		return NULL;
	/* Among names that differ only in case, the first in byte order wins. */
	LIST_SORT(&folder.entries, compare_entries);
	for (size_t i = folder.entries.count; i-- > 0;) {
		const struct name name = name_of(arena, folder.entries.at[i].name);
		*map_slot(arena, &folder.by_key, name.key, name.hash) = (uint32_t)i;
	}
	LIST_ADD(arena, &reader->folders, folder);
	*index = (uint32_t)reader->folders.count - 1;
	return &reader->folders.at[*index];
}

/* Turns *path into its spelling on disk. Returns NULL, or why it names no file of this pack. */
static const char *locate(struct folder_reader *reader, const char **path)
{
	const char *found = "";
	for (const char *rest = *path;; rest++) {
		const size_t length = strcspn(rest, "/");
		const struct listed_folder *folder = folder_at(reader, found);
		if (!folder)
			return read_failure(reader);
		const struct name name =
			name_of(reader->arena, arena_slice(reader->arena, rest, length));
		const uint32_t index = map_get(&folder->by_key, name.key, name.hash);
		if (index == MAP_NONE)
			return info_no_such_file;
		const struct entry *entry = &folder->entries.at[index];
		rest += length;
		if (entry->type == ENTRY_LINK)
			return "a symbolic link inside a pack is not followed";
		if (is_pack_name(entry->name, entry->length))
			return "it belongs to a nested pack";
		if (entry->type != (*rest ? ENTRY_FOLDER : ENTRY_FILE))
			return *rest ? info_no_such_file : "it is not a regular file";
		found = arena_path(reader->arena, found, entry->name);
		if (!*rest)
			break;
	}
	*path = found;
	return NULL;
}

static const char *read_for_info(void *context, const char *path, size_t limit, struct buffer *out)
{
	struct folder_reader *reader = context;
	const bool is_include = reader->files_read++ > 0;
	const char *why_not = is_include ? locate(reader, &path) : NULL;
	if (why_not)
		return why_not;
	struct stamp *stamp = is_include ? NULL : &reader->result->stamp;
	return read_file(reader->fd, path, O_NOFOLLOW, limit, out, stamp) ? NULL
	                                                                  : read_failure(reader);
}

static const char *choose_info(struct arena *arena, const entry_list *entries,
                               problem_list *problems)
{
	const char *best = NULL;
	int best_rank = 0;
	LIST_EACH (entry, entries) {
		const int rank = info_name_rank(entry->name, entry->length);
		if (!rank || entry->type == ENTRY_FOLDER)
			continue;
		if (entry->type != ENTRY_FILE) {
			problem_add(arena, problems, SEVERITY_WARNING,
			            (struct origin){ entry->name, 0 },
			            "skipped: it is %s; put a regular file in its place",
			            entry->type == ENTRY_LINK ? "a symbolic link"
			                                      : "a FIFO, socket or device");
		} else if (!best || rank > best_rank ||
		           (rank == best_rank && strcmp(entry->name, best) < 0)) {
			best = entry->name;
			best_rank = rank;
		}
	}
	return best;
}

void folder_read_info(struct arena *arena, int fd, const entry_list *entries,
                      struct folder_info *result)
{
	*result = (struct folder_info){ 0 };
	struct folder_reader reader = {
		.arena = arena, .fd = fd, .top = entries, .result = result
	};
	const char *file = choose_info(arena, entries, &result->info.problems);
	if (file)
		info_read(arena, &(struct info_reader){ read_for_info, &reader, NULL }, file,
		          &result->info);
	else
		LIST_EACH (entry, entries)
			if (entry->type == ENTRY_FILE)
				info_warn_if_misnamed(arena, &result->info.problems, entry->name);
	result->info.file = file;
	result->self_contained =
		reader.files_read <= 1 && !result->read_errno && !result->info.lacked_memory;
}

const char *folder_version(struct arena *arena, const char *path)
{
	const int fd = *arena_own_fd(arena, open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
	entry_list entries = { 0 };
	struct folder_info found;
	if (fd < 0 || !folder_list(arena, fd, &entries))
		return NULL;
	folder_read_info(arena, fd, &entries, &found);
	const struct info_value *value = info_find(&found.info, "version");
	return value && value->count && !(value->flags & INFO_SCRIPT) ? value->items[0] : NULL;
}
