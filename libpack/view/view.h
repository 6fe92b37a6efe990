/* The internals of pack_view. Nothing in an image is trusted: each accessor checks its own bounds,
 * and gives NULL, or an empty text or array, for what lies outside. */
#ifndef VIEW_VIEW_H
#define VIEW_VIEW_H

#include "libpack/view/frozen.h"
#include "libpack/view/inflated.h"

#include <stdatomic.h>

struct image {
	const char *bytes;
	size_t size;
};

/* A pack's files in byte order of their keys. */
struct sorted_files {
	size_t count;
	const pack_entry *at[];
};

typedef _Atomic(struct sorted_files *) sorted_slot;

/* A mapped file table, which the views of many orders share. */
struct mapped_table {
	atomic_uint references;
	struct image image;
	const struct view_table *header;
	const view_ref *packs;
	const struct view_slot *slots;
	_Atomic(sorted_slot *) sorted; /* by pack; each is made by the first search to need it */
	struct inflated_cache *inflated;
};

struct pack_view {
	atomic_uint references;
	struct mapped_table *table;
	/* Copied from the table, to save lookups a pointer dereference. */
	struct image files;
	const struct view_slot *slots;
	uint32_t slot_count, pack_count, winner_slot_count;

	uint32_t *ranks; /* by pack: its position in the order plus one; 0 if not loaded */
	_Atomic view_ref *winners;            /* a cache, by winner_slot; 0 until it is known */
	_Atomic(struct folder_set *) folders; /* made by the first pack_stat() to need it */
	struct image order;
	const uint32_t *loaded;
	const struct view_link *links;
	uint32_t loaded_count, link_count;
	struct stale_log *stale_log; /* may be NULL */
	struct frozen_file *frozen;  /* NULL for packd's; else there is no `ranks` or `loaded` */

	/* Unless these are NULL, all of the above is borrowed from `plain`, which lacks the
	 * changes. */
	pack_view *plain;
	pack_view *changes;      /* a view of their table alone, with no order */
	const uint32_t *amended; /* the numbers of the packs that have a part there */
	uint32_t amended_count;
};

#define NOT_AMENDED UINT32_MAX

static inline const pack_view *without_changes(const pack_view *view)
{
	return view->plain ? view->plain : view;
}

/* Whether any pack could not be listed. */
static inline bool has_faults(const pack_view *view)
{
	return (view->changes ? view->changes : view)->table->header->fault_count != 0;
}

/* A pack's position in the order plus one; 0 if it is not loaded. */
static inline uint32_t part_rank(const pack_view *view, uint32_t number)
{
	return view->frozen ? number + 1 : view->ranks[number];
}

/* The number of the pack at a position. */
static inline uint32_t loaded_at(const pack_view *view, size_t position)
{
	return view->frozen ? (uint32_t)position : view->loaded[position];
}

static inline const void *image_at(const struct image *image, uint64_t offset, uint64_t size)
{
	return offset <= image->size && size <= image->size - offset ? image->bytes + offset : NULL;
}

/* A file whose key is inside the image, and whose pack has a number that exists. */
static inline const pack_entry *file_at(const pack_view *view, uint64_t ref)
{
	const uint64_t offset = ref * VIEW_UNIT;
	if (offset + sizeof(pack_entry) > view->files.size)
		return NULL;
	const pack_entry *file = (const void *)(view->files.bytes + offset);
	const bool fits = offset + offsetof(pack_entry, key) + file->key_length < view->files.size;
	return fits && file->pack < view->pack_count ? file : NULL;
}

/* ---- parts.c ---- */

/* Which part of view->changes is that of a pack, or NOT_AMENDED. */
uint32_t amendment_of(const pack_view *view, uint32_t number);
/* Never NULL: a part that lies outside the image reads as an empty one. */
const struct view_pack *part_of(const pack_view *view, uint32_t number);
const char *part_text(const pack_view *view, const struct view_pack *part, uint32_t at);
const void *part_item(const pack_view *view, const struct view_pack *part, struct view_array array,
                      size_t index, size_t size);
#define PART_ITEM(view, part, array, index, type) \
	((const type *)part_item(view, part, array, index, sizeof(type)))
/* An item of an array of texts; NULL past its end. */
const char *part_listed_text(const pack_view *view, const struct view_pack *part,
                             struct view_array array, size_t index);
const char *part_id(const pack_view *view, uint32_t number);
/* Where the pack is, for messages. */
const char *part_path(const pack_view *view, const struct view_pack *part);
/* Fails with the reason if not all of the pack's files are known. */
bool part_is_complete(const pack_view *view, uint32_t number, pack_error *error);
/* The same for all loaded packs. */
bool view_is_complete(const pack_view *view, pack_error *error);
/* Its path in its folder on disk. */
const char *entry_disk_path(const pack_view *view, const pack_entry *entry);

/* What lookups give for the unknown files of a pack that could not be listed; else NULL. */
const pack_entry *part_placeholder(const pack_view *view, uint32_t number);

/* ---- files.c ---- */

/* Goes through the files of one part as they are stored. */
struct file_walk {
	const pack_view *view;
	uint64_t ref;
	size_t left;
};

/* `view` has no changes on top. `index` may be NOT_AMENDED, which has no files. */
struct file_walk walk_part(const pack_view *view, uint32_t index);
const pack_entry *walk_next(struct file_walk *walk);

struct file_run {
	const pack_entry *const *at;
	size_t count;
};

/* Files of one pack: those of the full table, and the changes that override them. */
struct file_slice {
	struct file_run base, changed;
};

/* The files of a pack, sorted by key. */
bool part_files(const pack_view *view, uint32_t number, struct file_slice *files,
                pack_error *error);
/* Those whose keys start with `length` bytes of `prefix`. */
struct file_slice files_under(struct file_slice files, const char *prefix, size_t length);
/* Those that come after all such. */
struct file_slice files_after(struct file_slice files, const char *prefix, size_t length);
/* Takes the first file off; NULL if there is none. */
const pack_entry *files_next(struct file_slice *files);

/* ---- names.c ---- */

/* A name under /packs. */
struct provider {
	uint32_t number;
	const struct view_pack *part;
	const struct view_name *name;
};

bool provider_find(const pack_view *view, const char *name, size_t length,
                   struct provider *provider);
/* False if the slot is free. */
bool provider_at(const pack_view *view, uint32_t slot, struct provider *provider);

/* ---- lookup.c ---- */

/* All files with one key in one table. `many` is NULL if there is just `one`. */
struct owners {
	const pack_entry *one;
	const struct view_owners *many;
};

struct owners owners_of(const pack_view *view, const char *key, size_t length);
/* Those that a slot's target refers to. */
struct owners owners_at(const pack_view *view, view_ref target);
/* The one among them that a pack has, or NULL. */
const pack_entry *owner_numbered(const pack_view *view, struct owners owners, uint32_t number);

/* Goes through all files with one key, changes included, in no order. */
struct owner_walk {
	const pack_view *view;
	struct owners base, changed;
	uint32_t next_base, next_changed;
};

struct owner_walk walk_owners(const pack_view *view, const char *key, size_t length);
const pack_entry *next_owner(struct owner_walk *walk);
/* The file that the merged tree has under a key, or NULL. */
const pack_entry *winner_at(const pack_view *view, const char *key, size_t length);
const pack_entry *file_in_pack(const pack_view *view, uint32_t number, const char *key,
                               size_t length);
/* Whether a later pack hides this file in the merged tree. */
bool is_hidden(const pack_view *view, const pack_entry *file);
/* Whether this is the key of a pack's metadata, which the merged tree leaves out. */
bool is_info_key(const char *key, size_t length);
/* `path` from the folder of the file `from` of a pack, or a path under /packs. */
const pack_entry *lookup_from(const pack_view *view, uint32_t number, const char *from,
                              const char *path);

#endif
