/* Finding a pack's files by its path, through the ZIPs around it. */
#include "daemon/index/archive/gather.h"

#include <errno.h>
#include <limits.h>

struct open_archive {
	struct arena arena;
	const char *path;
	size_t length;
	struct zip_entry entry; /* in the archive around it */
	struct archive_index index;
};

struct archive_cursor {
	struct open_archive levels[PACK_DEPTH_LIMIT + 1]; /* the file on disk, then those in it */
	size_t count;
	int fd;
	struct identity identity;
	const char *other_name;
};

static char cache_folder[PATH_MAX];

void archive_set_cache_folder(const char *folder)
{
	if (strlen(folder) < sizeof cache_folder)
		stpcpy(cache_folder, folder);
}

static void keep_levels(struct archive_cursor *cursor, size_t count)
{
	for (size_t i = COUNT_OF(cursor->levels); i-- > count;)
		if (cursor->levels[i].arena.chunks)
			arena_free(&cursor->levels[i].arena);
	cursor->count = count;
}

static void close_cursor(void *cursor)
{
	keep_levels(cursor, 0);
}

struct archive_cursor *archive_cursor_create(struct arena *arena)
{
	struct archive_cursor *cursor = NEW(arena, struct archive_cursor);
	arena_defer(arena, close_cursor, cursor);
	return cursor;
}

static bool fail_gone(pack_error *error)
{
	return error_set(error, PACK_ERROR_STALE, "it has changed on disk");
}

static bool open_outermost(struct archive_cursor *cursor, struct listing *listing,
                           const char *other_name, pack_error *error)
{
	const struct pack_site *site = &listing->pack->site;
	struct open_archive *level = cursor->levels;
	keep_levels(cursor, 0);
	level->length = site->disk_length;
	level->path = arena_slice(&level->arena, site->path, site->disk_length);
	cursor->other_name = arena_text(&level->arena, other_name);
	cursor->fd = pack_file_open(level->path, 0, error);
	if (cursor->fd < 0) {
		listing->lacked_resources = is_shortage(errno);
		return false;
	}
	arena_own_fd(&level->arena, cursor->fd);
	struct stat status;
	if (fstat(cursor->fd, &status) != 0)
		return error_errno(error, "cannot examine it");
	if (!S_ISREG(status.st_mode))
		return fail_gone(error);
	cursor->identity = identity_of(&status);
	const struct archive_origin origin = { { .fd = cursor->fd, .size = cursor->identity.size },
		                               path_name(level->path),
		                               cursor->other_name,
		                               0,
		                               NAMES_OF_ZIP };
	struct archive_budget budget = archive_budget_for(cursor->identity.size);
	if (!archive_index_read(&level->arena, &origin, &budget, &level->index, error))
		return false;
	cursor->count = 1;
	return true;
}

static bool is_within(const char *path, const struct open_archive *level)
{
	return strncmp(path, level->path, level->length) == 0 &&
	       (path[level->length] == '/' || !path[level->length]);
}

/* The node on the way along `rest` that is a ZIP, else the one at its end; or NULL. */
static const struct archive_node *next_node(struct open_archive *level, const char *rest,
                                            size_t *length)
{
	for (size_t at = 0;; at = *length + 1) {
		*length = at + strcspn(rest + at, "/");
		const bool last = !rest[*length];
		if (is_pack_name(rest + at, *length - at)) {
			const struct name name =
				name_of(&level->arena, arena_slice(&level->arena, rest, *length));
			const uint32_t found =
				map_get(&level->index.node_by_key, name.key, name.hash);
			if (found == MAP_NONE)
				return NULL;
			if (last || level->index.nodes.at[found].zip)
				return &level->index.nodes.at[found];
		}
		if (last)
			return NULL;
	}
}

static struct archive_copy copy_of(const struct archive_cursor *cursor,
                                   const struct open_archive *inner)
{
	struct archive_copy copy = { { *cache_folder ? cache_folder : NULL, cursor->levels->path,
		                       .key.file = cursor->identity },
		                     cursor->fd };
	for (const struct open_archive *level = cursor->levels + 1; level <= inner; level++)
		copy.zip.key.steps[copy.zip.key.step_count++] = level->entry;
	return copy;
}

static const struct archive_node *descend(struct archive_cursor *cursor, const char *path,
                                          pack_error *error)
{
	for (;;) {
		struct open_archive *outer = &cursor->levels[cursor->count - 1];
		if (!path[outer->length])
			return outer->index.nodes.at;
		size_t length;
		const struct archive_node *node =
			next_node(outer, path + outer->length + 1, &length);
		if (!node || node->depth >= PACK_DEPTH_LIMIT) {
			fail_gone(error);
			return NULL;
		}
		if (!node->zip)
			return node;
		struct open_archive *inner = outer + 1;
		struct archive_budget budget = archive_budget_for(cursor->identity.size);
		inner->length = outer->length + 1 + length;
		inner->path = arena_slice(&inner->arena, path, inner->length);
		inner->entry = node->zip->zip;
		const struct archive_copy copy = copy_of(cursor, inner);
		if (!archive_index_nested(&inner->arena, &outer->index, node, &copy, &budget,
		                          &inner->index, error))
			return NULL;
		cursor->count++;
	}
}

bool archive_cursor_seek(struct archive_cursor *cursor, struct listing *listing, pack_error *error)
{
	const struct pack_site *site = &listing->pack->site;
	const char *name = site->path[site->disk_length] ? NULL : site->name;
	size_t kept = 0;
	while (!name && kept < cursor->count && is_within(site->path, &cursor->levels[kept]))
		kept++;
	if (kept && cursor->levels->length == site->disk_length)
		keep_levels(cursor, kept);
	else if (!open_outermost(cursor, listing, name, error))
		return false;
	const struct archive_node *node = descend(cursor, site->path, error);
	/* Scanned under another name, the ZIP was unwrapped where its own name would not do it. */
	const char *sole_pack = cursor->levels->index.sole_pack;
	if (!node && sole_pack && !cursor->other_name && strlen(sole_pack) <= NAME_MAX) {
		char copy[NAME_MAX + 1];
		stpcpy(copy, sole_pack);
		if (open_outermost(cursor, listing, copy, error))
			node = descend(cursor, site->path, error);
		if (!node)
			keep_levels(cursor, 0);
	}
	if (!node)
		return false;
	struct listed_archive *archive = &listing->archive;
	archive->identity = cursor->identity;
	archive->fd = cursor->fd;
	archive->index = &cursor->levels[cursor->count - 1].index;
	archive->source = archive->index->source;
	archive->node = node;
	archive->step_count = cursor->count - 1;
	for (size_t i = 1; i < cursor->count; i++)
		archive->steps[i - 1] = cursor->levels[i].entry;
	return true;
}
