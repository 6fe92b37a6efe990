/* A pack's amendment: the files in which it differs from its part of the sealed table. */
#include "daemon/publish/view/build.h"
#include "libpack/common/unicode.h"

#include <stdlib.h>

typedef LIST(const struct pack_entry *) file_list;

struct amending {
	struct arena *arena;
	const struct file_table *table;
	uint32_t number;
	const struct view_pack *base;
	file_list amended; /* so far, by key */
	/* What was listed anew, and the files that the pack had in those places. */
	struct view_pack *listed;
	file_list former;
	file_list updates;        /* the files that are new, differ, or were removed */
	uint64_t unlisted_digest; /* what the other files add to the revision */
};

/* ---- The files that the pack has so far ---- */

static const void *table_at(const struct file_table *table, view_ref ref)
{
	return table->mapped + (size_t)(ref & ~VIEW_SHARED) * VIEW_UNIT;
}

static int compare_owners(const void *number, const void *owner)
{
	const uint32_t a = *(const uint32_t *)number, b = ((const struct view_owner *)owner)->pack;
	return (a > b) - (a < b);
}

static const struct pack_entry *file_of_target(const struct amending *work, view_ref target)
{
	if (!(target & VIEW_SHARED))
		return table_at(work->table, target);
	const struct view_owners *owners = table_at(work->table, target);
	const struct view_owner *owner =
		bsearch(&work->number, owners->at, owners->count, sizeof *owner, compare_owners);
	return owner ? table_at(work->table, owner->file) : NULL;
}

static const struct pack_entry *base_file(const struct amending *work, const char *key,
                                          uint32_t hash)
{
	const struct view_array array =
		((const struct view_table *)table_at(work->table, 0))->slots;
	const struct view_slot *slots = table_at(work->table, array.at);
	for (uint32_t at = view_first_slot(hash, array.count); slots[at].target;
	     at = view_next_slot(at, array.count)) {
		const struct pack_entry *file =
			slots[at].hash == hash ? file_of_target(work, slots[at].target) : NULL;
		if (file && file->pack == work->number && strcmp(file->key, key) == 0)
			return file;
	}
	return NULL;
}

/* How many amended files come before `key`. */
static size_t amended_before(const struct amending *work, const char *key)
{
	size_t low = 0, high = work->amended.count;
	while (low < high) {
		const size_t middle = low + (high - low) / 2;
		if (strcmp(work->amended.at[middle]->key, key) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static const struct pack_entry *amended_file(const struct amending *work, const char *key)
{
	const size_t at = amended_before(work, key);
	return at < work->amended.count && strcmp(work->amended.at[at]->key, key) == 0
	               ? work->amended.at[at]
	               : NULL;
}

static const struct pack_entry *known_file(const struct amending *work, const char *key,
                                           uint32_t hash)
{
	const struct pack_entry *file = amended_file(work, key);
	if (!file)
		return base_file(work, key, hash);
	return file->flags & VIEW_REMOVED ? NULL : file;
}

static const char *disk_path_of(const struct pack_entry *file)
{
	const char *path =
		file->flags & VIEW_SPELLED ? file->key + file->key_length + 1 : file->key;
	return file->flags & VIEW_DISK_PATH ? path + strlen(path) + 1 : path;
}

/* ---- What to list anew ---- */

static bool is_within(const char *path, const text_list *folders)
{
	LIST_EACH (folder, folders) {
		const size_t length = strlen(*folder);
		if (!length ||
		    (strncmp(path, *folder, length) == 0 && (path[length] == '/' || !path[length])))
			return true;
	}
	return false;
}

static void add_former_within(struct amending *work, const text_list *folders)
{
	EACH_FILE (file, work->base)
		if (is_within(disk_path_of(file), folders) && !amended_file(work, file->key))
			LIST_ADD(work->arena, &work->former, file);
	LIST_EACH (file, &work->amended)
		if (!((*file)->flags & VIEW_REMOVED) && is_within(disk_path_of(*file), folders))
			LIST_ADD(work->arena, &work->former, *file);
}

/* Adds the paths to list, and finds the former files. False if it is better to list everything. */
static bool choose_paths(struct amending *work, const edit_list *edits, text_list *paths)
{
	enum { MOST_FOLDERS = 64 };
	text_list folders = { 0 };
	struct map chosen = { 0 };
	LIST_EACH (edit, edits) {
		/* The key of such a name is not just its folded path, so it is searched for. */
		const bool is_odd =
			strchr(edit->path, '\\') || !utf8_is_valid(edit->path, strlen(edit->path));
		if (!*edit->path || folders.count > MOST_FOLDERS)
			return false;
		if ((edit->is_folder || is_odd) && !is_within(edit->path, &folders))
			LIST_ADD(work->arena, &folders, edit->path);
	}
	LIST_EACH (folder, &folders) {
		const text_list later = { folder + 1,
			                  folders.count - (size_t)(folder - folders.at) - 1, 0 };
		if (!is_within(*folder, &later))
			LIST_ADD(work->arena, paths, *folder);
	}
	if (folders.count)
		add_former_within(work, &folders);
	LIST_EACH (edit, edits) {
		if (is_within(edit->path, &folders) || !map_add(work->arena, &chosen, edit->path))
			continue;
		LIST_ADD(work->arena, paths, edit->path);
		const struct name name = name_of(work->arena, edit->path);
		const struct pack_entry *file = known_file(work, name.key, name.hash);
		/* Where the file system ignores letter case, it may be this very file. */
		if (file && strcmp(disk_path_of(file), edit->path) != 0)
			return false;
		if (file)
			LIST_ADD(work->arena, &work->former, file);
	}
	return true;
}

/* Whether an edit may have changed a file that it does not name: through a hard link, or by hiding
 * or uncovering one with the same key. */
static bool reaches_further(const struct amending *work, const struct listing *listing)
{
	struct map former = { 0 };
	LIST_EACH (file, &work->former) {
		if ((*file)->flags & VIEW_HAS_TWIN)
			return true;
		map_add(work->arena, &former, (*file)->key);
	}
	LIST_EACH (file, &listing->files) {
		const struct pack_entry *known = known_file(work, file->key, file->hash);
		if ((known && !map_has(&former, file->key)) ||
		    (file->has_links && (!known || known->place != file->identity.inode)))
			return true;
	}
	return false;
}

static bool list_edited(struct amending *work, const struct pack *pack, const edit_list *edits)
{
	const struct part_place *place = &work->table->parts[work->number];
	struct report own = { .arena = work->arena };
	struct listing listing;
	text_list paths = { 0 };
	if (place->faulty || place->pack->lineage != pack->lineage ||
	    !choose_paths(work, edits, &paths) ||
	    !listing_gather_paths(pack, &paths, &listing, &own) || reaches_further(work, &listing))
		return false;
	work->listed = part_create(work->arena, &listing, work->number, NULL);
	const struct listing no_files = { .pack = place->pack };
	work->unlisted_digest = (place->amendment ? place->amendment : work->base)->revision -
	                        part_create(work->arena, &no_files, 0, NULL)->revision;
	LIST_EACH (file, &work->former)
		work->unlisted_digest -= file_digest(*file);
	return true;
}

static bool list_all(struct amending *work, const struct pack *pack, struct report *report)
{
	work->former.count = 0;
	add_former_within(work, &(text_list){ (const char *[]){ "" }, 1, 1 });
	struct report own = { .arena = work->arena };
	work->listed = part_read(pack->site.archived ? archive_cursor_create(work->arena) : NULL,
	                         pack, work->number, &own);
	return work->listed || report_fail(report, own.code, "%s", own.message);
}

/* ---- The new amendment ---- */

static size_t size_of(const struct pack_entry *file)
{
	return (size_t)file->units * VIEW_UNIT;
}

static bool is_same_file(const struct pack_entry *a, const struct pack_entry *b)
{
	return b && a->units == b->units && memcmp(a, b, size_of(a)) == 0;
}

static const struct pack_entry *removal_of(struct arena *arena, const struct pack_entry *file)
{
	struct pack_entry *removal = arena_copy(arena, file, size_of(file), 1);
	removal->flags |= VIEW_REMOVED;
	return removal;
}

static int compare_keys(const void *a, const void *b)
{
	return strcmp((*(const struct pack_entry *const *)a)->key,
	              (*(const struct pack_entry *const *)b)->key);
}

static void find_updates(struct amending *work)
{
	struct map listed = { 0 };
	map_reserve(work->arena, &listed, work->listed->files.count);
	EACH_FILE (file, work->listed) {
		*map_slot(work->arena, &listed, file->key, file->hash) = 0;
		if (!is_same_file(file, known_file(work, file->key, file->hash)))
			LIST_ADD(work->arena, &work->updates, file);
	}
	LIST_EACH (file, &work->former)
		if (map_get(&listed, (*file)->key, (*file)->hash) == MAP_NONE)
			LIST_ADD(work->arena, &work->updates, removal_of(work->arena, *file));
	LIST_SORT(&work->updates, compare_keys);
}

static file_list merge_updates(const struct amending *work)
{
	const file_list *old = &work->amended;
	file_list files = { .room = old->count + work->updates.count };
	files.at = NEW_ARRAY(work->arena, const struct pack_entry *, files.room);
	size_t next = 0;
	LIST_EACH (update, &work->updates) {
		for (const size_t end = amended_before(work, (*update)->key); next < end;)
			files.at[files.count++] = old->at[next++];
		next += next < old->count && compare_keys(&old->at[next], update) == 0;
		const struct pack_entry *base = base_file(work, (*update)->key, (*update)->hash);
		if ((*update)->flags & VIEW_REMOVED ? base != NULL : !is_same_file(*update, base))
			files.at[files.count++] = *update;
	}
	while (next < old->count)
		files.at[files.count++] = old->at[next++];
	return files;
}

/* A part from malloc, with these files and all else from `model`. */
static struct view_pack *part_with_files(const struct view_pack *model, const file_list *files)
{
	size_t size = model->files.at;
	LIST_EACH (file, files)
		size += size_of(*file);
	struct view_pack *part = malloc(size);
	if (!part)
		out_of_memory();
	char *end = (char *)memcpy(part, model, model->files.at) + model->files.at;
	LIST_EACH (file, files)
		end = (char *)memcpy(end, *file, size_of(*file)) + size_of(*file);
	part->size = size;
	part->files.count = (uint32_t)files->count;
	return part;
}

static void add_amended(struct file_table *table, uint32_t number)
{
	size_t at = table->amended_count++;
	for (; at && table->amended[at - 1] > number; at--)
		table->amended[at] = table->amended[at - 1];
	table->amended[at] = number;
}

static void commit(struct file_table *table, const struct amending *work, const struct pack *pack)
{
	struct part_place *place = &table->parts[work->number];
	const file_list files = merge_updates(work);
	struct view_pack *amendment = part_with_files(work->listed, &files);
	amendment->revision += work->unlisted_digest;
	if (!place->amendment)
		add_amended(table, work->number);
	free(place->amendment);
	place->amendment = amendment;
	table->fault_count -= place->faulty;
	place->faulty = amendment->fault_code != 0;
	table->fault_count += place->faulty;
	table_set_pack(table, work->number, pack);
	table->amendments_made++;
}

bool part_amend(struct file_table *table, uint32_t number, const struct pack *pack,
                const edit_list *edits, struct report *report)
{
	if (!table->mapped)
		table->mapped = arena_map(&table->arena, table->image->fd, (size_t)table->size);
	if (!table->mapped)
		return report_errno(report, "cannot map the file table");
	const struct part_place *place = &table->parts[number];
	struct amending work = { .arena = arena_child(report->arena),
		                 .table = table,
		                 .number = number,
		                 .base = (const void *)(table->mapped + place->offset) };
	if (place->amendment) {
		work.amended.at = NEW_ARRAY(work.arena, const struct pack_entry *,
		                            place->amendment->files.count);
		EACH_FILE (file, place->amendment)
			work.amended.at[work.amended.count++] = file;
	}
	const bool is_partial = list_edited(&work, pack, edits);
	const bool ok = is_partial || list_all(&work, pack, report);
	if (ok)
		find_updates(&work);
	if (ok && (work.updates.count || !is_partial || place->pack != pack))
		commit(table, &work, pack);
	arena_free(work.arena);
	return ok;
}

struct view_pack *part_merge(struct arena *arena, const struct view_pack *part,
                             const struct view_pack *amendment)
{
	struct map amended = { 0 };
	file_list files = { .room = (size_t)part->files.count + amendment->files.count };
	files.at = NEW_ARRAY(arena, const struct pack_entry *, files.room);
	EACH_FILE (file, amendment)
		*map_slot(arena, &amended, file->key, file->hash) = 0;
	EACH_FILE (file, part)
		if (map_get(&amended, file->key, file->hash) == MAP_NONE)
			files.at[files.count++] = file;
	EACH_FILE (file, amendment)
		if (!(file->flags & VIEW_REMOVED))
			files.at[files.count++] = file;
	struct view_pack *merged = part_with_files(amendment, &files);
	arena_defer(arena, free, merged);
	return merged;
}
