#include "daemon/publish/links/extract.h"

#include "daemon/index/catalog/folder.h"
#include "daemon/publish/links/unpack.h"
#include "daemon/publish/links/unpack_cache.h"
#include "daemon/support/sha256.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A copy is FOLDER/ARCHIVE/SELECTION/NAME: the identity of the outermost ZIP, a hash of what was
 * taken from it, and the pack's own file name, from which a game may take its id. */

static const char *archive_place(struct arena *arena, const char *folder, const struct pack *pack)
{
	const struct stamp stamp =
		stamp_at(arena_slice(arena, pack->site.path, pack->site.disk_length));
	return arena_printf(arena, "%s/%" PRIx64 "-%" PRIx64 "-%" PRIx64, folder, stamp.inode,
	                    stamp.size, (uint64_t)stamp.changed_ns);
}

/* A NULL `selection` is the whole pack. */
static const char *copy_place(const struct extraction *work, const struct pack *pack,
                              const struct listing *selection)
{
	struct arena *arena = work->report->arena;
	struct sha256_ctx hash;
	sha256_init(&hash);
	sha256_update(&hash, strlen(pack->site.path) + 1, (const uint8_t *)pack->site.path);
	for (size_t i = 0; selection && i < selection->files.count; i++) {
		const struct listed_file *file = &selection->files.at[i];
		sha256_update(&hash, file->key_length + 1, (const uint8_t *)file->key);
	}
	uint8_t digest[SHA256_DIGEST_SIZE];
	uint64_t key;
	sha256_finish(&hash, digest);
	memcpy(&key, digest, sizeof key);
	return arena_printf(arena, "%s/%016" PRIx64, archive_place(arena, work->folder, pack), key);
}

static bool open_listing(struct extraction *work, const struct pack *pack, struct listing *listing)
{
	if (!work->cursor)
		work->cursor = archive_cursor_create(work->report->arena);
	return listing_open_with(work->cursor, pack, listing, work->report);
}

static bool needs_copy(const struct extraction *work, const char *place)
{
	return !work->dry_run && access(place, F_OK) != 0;
}

/* The copy gets its name only once it is whole. Another request may be making the same one. */
static bool make_copy(struct extraction *work, const struct listing *listing, const char *place)
{
	struct report *report = work->report;
	char *staged = arena_printf(report->arena, "%s.XXXXXX", place);
	const char *parent =
		arena_slice(report->arena, place, (size_t)(strrchr(place, '/') - place));
	if (!make_folders(parent, 0755) || !mkdtemp(staged))
		return report_errno(report, "cannot write in %s", work->folder);
	work->has_added = true;
	const char *copy = arena_path(report->arena, staged, path_name(listing->pack->site.path));
	bool ok = unpack_listing(listing, copy, NULL, report);
	if (ok && ((work->is_shared && !os_sync_trees(&copy, 1)) ||
	           (rename(staged, place) != 0 && errno != EEXIST && errno != ENOTEMPTY)))
		ok = report_errno(report, "cannot write in %s", work->folder);
	remove_tree(AT_FDCWD, staged);
	return ok || report_fail(report, report->code, "cannot unpack %s\n  %s",
	                         listing->pack->id.text, report->message);
}

/* A folder that has the pack's files. */
static const char *folder_of(struct extraction *work, const struct pack *pack)
{
	if (site_is_folder(&pack->site))
		return pack->site.path;
	const char *place = copy_place(work, pack, NULL);
	struct listing listing;
	if (needs_copy(work, place) &&
	    !(open_listing(work, pack, &listing) && make_copy(work, &listing, place)))
		return NULL;
	return arena_path(work->report->arena, place, path_name(pack->site.path));
}

const char *extract_pack(struct extraction *work, const struct pack *pack)
{
	return pack->site.path[pack->site.disk_length] ? folder_of(work, pack) : pack->site.path;
}

static int compare_keys(const void *a, const void *b)
{
	return strcmp(((const struct listed_file *)a)->key, ((const struct listed_file *)b)->key);
}

/* `whole` with only the files `paths`. Adds their keys to `keys`, in the order of `paths`. */
static bool select_files(const struct listing *whole, const text_list *paths,
                         struct listing *selection, text_list *keys, struct report *report)
{
	struct arena *arena = report->arena;
	struct map seen = { 0 };
	*selection = *whole;
	memset(&selection->files, 0, sizeof selection->files);
	LIST_EACH (path, paths) {
		const struct listed_file *file = listing_find(whole, name_of(arena, *path).key);
		if (!file)
			return report_fail(report, PACK_ERROR_NOT_FOUND,
			                   "%s has no file %s\n  try: packctl ls /packs/%s",
			                   whole->pack->id.text, *path,
			                   shell_word(arena, whole->pack->id.text));
		LIST_ADD(arena, keys, file->key);
		if (map_add(arena, &seen, file->key))
			LIST_ADD(arena, &selection->files, *file);
	}
	LIST_SORT(&selection->files, compare_keys);
	return true;
}

bool extract_files(struct extraction *work, const struct pack *pack, const text_list *paths,
                   text_list *real)
{
	struct arena *arena = work->report->arena;
	struct listing whole, selection;
	text_list keys = { 0 };
	if (!open_listing(work, pack, &whole) ||
	    !select_files(&whole, paths, &selection, &keys, work->report))
		return false;
	if (!pack->site.archived) {
		LIST_EACH (key, &keys) {
			const struct listed_file *file = listing_find(&selection, *key);
			LIST_ADD(arena, real,
			         site_is_lone_file(&pack->site)
			                 ? pack->site.path
			                 : arena_path(arena, pack->site.path,
			                              file->disk_path ? file->disk_path
			                                              : file->path));
		}
		return true;
	}
	const char *place = copy_place(work, pack, &selection);
	if (needs_copy(work, place) && !make_copy(work, &selection, place))
		return false;
	LIST_EACH (key, &keys)
		LIST_ADD(arena, real,
		         arena_printf(arena, "%s/%s/%s", place, path_name(pack->site.path),
		                      listed_path(arena, &selection, *key)));
	return true;
}

bool extract_links(struct extraction *work, const struct snapshot *snapshot, const char *place)
{
	struct report *report = work->report;
	if (mkdir(place, 0755) != 0)
		return report_errno(report, "cannot make %s", place);
	LIST_EACH (provided, &snapshot->names) {
		if (!is_linked(provided))
			continue;
		const char *target = folder_of(work, provided->pack);
		if (!target)
			return false;
		const char *link = arena_path(report->arena, place, provided->name->text);
		if (symlink(target, link) != 0)
			return report_errno(report, "cannot make the link %s", link);
	}
	return true;
}

void extract_prune(const struct extraction *work, const struct catalog *catalog)
{
	struct arena *arena = work->report->arena;
	struct unpacked_set used = { 0 };
	if (!work->has_added)
		return;
	for (size_t i = 0; i < catalog->packs.count; i++) {
		const struct pack *pack = catalog->packs.at[i];
		if (!site_is_folder(&pack->site))
			LIST_ADD(arena, &used.copies,
			         (struct unpacked){ .folder = archive_place(arena, "", pack) });
	}
	unpack_cache_prune(work->folder, &used, arena);
}

void extract_clear(const char *folder, bool dry_run, text_list *cleared, struct arena *arena)
{
	if (folder_entries(arena, folder).count)
		LIST_ADD(arena, cleared, folder);
	if (!dry_run)
		unpack_cache_prune(folder, &(struct unpacked_set){ 0 }, arena);
}
