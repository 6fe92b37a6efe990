/* What is at a path: a file, or a folder, which exists wherever a file lies under it. */
#include "libpack/common/hash.h"
#include "libpack/view/path.h"
#include "libpack/view/read.h"

#include <stdlib.h>

/* The folders of the merged tree, with linear probing. Each is the start of some file's key. */
struct folder_set {
	uint32_t count, slot_count;
	struct folder_slot {
		const char *key; /* NULL if free */
		uint32_t length, hash;
	} slots[];
};

static struct folder_slot *find_slot(struct folder_set *set, struct folder_slot wanted)
{
	uint32_t at = view_first_slot(wanted.hash, set->slot_count);
	for (;; at = view_next_slot(at, set->slot_count)) {
		struct folder_slot *slot = &set->slots[at];
		if (!slot->key || (slot->hash == wanted.hash && slot->length == wanted.length &&
		                   memcmp(slot->key, wanted.key, wanted.length) == 0))
			return slot;
	}
}

static struct folder_slot folder_named(const char *key, size_t length)
{
	return (struct folder_slot){ key, (uint32_t)length, hash_bytes(key, length) };
}

/* Frees `old`, which may be NULL, also on failure. */
static struct folder_set *grow(struct folder_set *old)
{
	const uint32_t slot_count = old ? 2 * old->slot_count : 64;
	struct folder_set *set = slot_count < INT32_MAX / sizeof *set->slots
	                                 ? calloc(1, sizeof *set + slot_count * sizeof *set->slots)
	                                 : NULL;
	if (set) {
		set->slot_count = slot_count;
		set->count = old ? old->count : 0;
		for (uint32_t i = 0; old && i < old->slot_count; i++)
			if (old->slots[i].key)
				*find_slot(set, old->slots[i]) = old->slots[i];
	}
	free(old);
	return set;
}

static struct folder_set *add_folders_of(struct folder_set *set, const pack_entry *file)
{
	size_t length = file->key_length;
	for (const char *slash; set && (slash = memrchr(file->key, '/', length));) {
		length = (size_t)(slash - file->key);
		const struct folder_slot folder = folder_named(file->key, length);
		struct folder_slot *slot = find_slot(set, folder);
		if (slot->key)
			break;
		*slot = folder;
		if (++set->count > set->slot_count / 2)
			set = grow(set);
	}
	return set;
}

/* Made on first use. Asking each pack instead would cost a search for every one that is loaded. */
static struct folder_set *merged_folders(const pack_view *view)
{
	_Atomic(struct folder_set *) *cached = &((pack_view *)view)->folders;
	struct folder_set *known = *cached;
	if (known)
		return known;
	struct folder_set *set = grow(NULL);
	for (uint32_t i = 0; set && i < view->loaded_count; i++) {
		struct file_walk files = walk_part(view, loaded_at(view, i));
		for (const pack_entry *file; set && (file = walk_next(&files));)
			set = add_folders_of(set, file);
	}
	if (!set || atomic_compare_exchange_strong(cached, &known, set))
		return set;
	free(set);
	return known;
}

/* What the packs that were searched have under a folder. */
struct folder_search {
	const pack_view *view;
	const struct path_key *folder; /* ends in '/' */
	bool found, is_changed, failed;
};

static void search_packs(struct folder_search *search, const uint32_t *numbers, uint32_t count)
{
	const pack_view *view = search->view;
	for (uint32_t i = 0; i < count && !search->found && !search->failed; i++) {
		struct file_slice files;
		if (numbers[i] >= view->pack_count || !part_rank(view, numbers[i]))
			continue;
		search->failed = !part_files(view, numbers[i], &files, NULL);
		files = files_under(files, search->folder->text, search->folder->length);
		search->is_changed |= files.changed.count > 0;
		search->found = files_next(&files) != NULL;
	}
}

/* The set is of the full table. It cannot tell whether a change has emptied a folder. */
static void search_merged(struct folder_search *search)
{
	const pack_view *view = search->view;
	const struct path_key *folder = search->folder;
	search_packs(search, view->amended, view->amended_count);
	if (search->is_changed) {
		search_packs(search, view->loaded, view->loaded_count);
	} else if (!search->found && !search->failed) {
		struct folder_set *set = merged_folders(without_changes(view));
		search->failed = !set;
		search->found =
			set && find_slot(set, folder_named(folder->text, folder->length - 1))->key;
	}
}

/* `provider` is NULL for the merged tree. False if out of memory. */
static bool find_folder(const pack_view *view, const struct provider *provider,
                        struct path_key *key, bool *found)
{
	key_end_folder(key);
	struct folder_search search = { view, key, .failed = key->failed };
	if (provider)
		search_packs(&search, &provider->number, 1);
	else
		search_merged(&search);
	*found = search.found;
	return !search.failed;
}

static bool is_folder(const pack_view *view, const char *path, pack_error *error)
{
	const struct split_path split = path_split(path);
	const bool named = split.scope == SCOPE_NAMED;
	struct provider provider;
	struct path_key key;
	key_start(&key);
	bool found = (!named || provider_find(view, split.name, split.name_length, &provider)) &&
	             key_walk(&key, split.rest, strlen(split.rest));
	const bool ok = !key.failed && (!found || !key.length ||
	                                find_folder(view, named ? &provider : NULL, &key, &found));
	key_free(&key);
	if (!ok)
		return error_memory(error);
	return found || error_set(error, PACK_ERROR_NOT_FOUND, "no loaded pack has %s", path);
}

bool pack_stat(const pack_view *view, const char *path, pack_status *status, pack_error *error)
{
	if (!path || !status)
		return error_set(error, PACK_ERROR_USAGE, "pack_stat() needs a path and a status");
	*status = (pack_status){ 0 };
	const pack_entry *entry = pack_lookup(view, path);
	if (!entry || entry->flags & VIEW_PLACEHOLDER) {
		status->is_folder = is_folder(view, path, error);
		return status->is_folder || (entry && is_readable(view, entry, error));
	}
	const struct view_pack *part = part_of(view, entry->pack);
	status->entry = entry;
	status->size = entry->size;
	status->is_executable = entry->flags & VIEW_EXECUTABLE;
	status->changed_ns = part->archived ? part->archive.changed_ns : (int64_t)entry->detail;
	if (view->frozen)
		status->changed_ns = view->frozen->changed_ns;
	status->is_compressed = entry_is_compressed(view, entry);
	return true;
}
