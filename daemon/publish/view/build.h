/* The steps that make the view's images. */
#ifndef VIEW_BUILD_H
#define VIEW_BUILD_H

#include "daemon/index/archive/listing.h"
#include "daemon/index/catalog/edit_log.h"
#include "daemon/order/state/snapshot.h"
#include "libpack/os/memory_file.h"
#include "libpack/view/format.h"

#include <pthread.h>

/* Where a pack's part is in a table. */
struct part_place {
	uint64_t offset, size;
	uint32_t file_count;
	/* The rest is of the pack as it is now, with its amendment. */
	bool faulty;
	const struct pack *pack;     /* a reference */
	struct view_pack *amendment; /* from malloc; NULL if the part is all there is */
};

/* A sealed file table, and what has changed since. `arena` owns all of it. */
struct file_table {
	struct arena arena;
	struct os_memory_file *image;
	uint64_t id, epoch;
	struct part_place *parts; /* by the pack's number */
	size_t count;
	uint32_t *by_lineage; /* a hash table of numbers plus one */
	size_t mask;
	uint64_t size;
	const char *mapped; /* the image, once an amendment has needed it */

	uint64_t catalog_serial, edit_count; /* of the catalog that it has caught up with */
	uint32_t *amended;                   /* numbers, ascending */
	size_t amended_count;
	uint32_t fault_count;
	uint64_t amendments_made;
};

#define TABLE_LABEL "packd-files"

/* Parts in an image that is not sealed yet, numbered as they came. */
struct table_draft {
	pthread_mutex_t lock;
	struct arena arena;
	struct os_memory_file image;
	LIST(struct part_place) parts;
	struct buffer block; /* the last of them, not yet written */
	uint64_t end;
	atomic_bool failed;
};

/* ---- draft.c ---- */

struct table_draft *draft_create(void); /* NULL if out of memory */
void draft_free(void *context);         /* accepts NULL */
/* For a listing_sink, whose context is the draft. */
void draft_add(void *context, const struct listing *listing, struct arena *scratch);
/* Writes the last parts. False if a table of `catalog` cannot start with them. */
bool draft_finish(struct table_draft *draft, const struct catalog *catalog);

/* ---- table.c ---- */

/* Builds in table->arena, reading from disk only the packs that `previous` and `draft` lack. Either
 * may be NULL. It takes over the image of a draft that fits. */
bool table_build(struct file_table *table, const struct file_table *previous,
                 struct table_draft *draft, const struct catalog *catalog, struct report *report);
/* The number of a pack, or of an earlier record of its lineage; or MAP_NONE. */
uint32_t table_number(const struct file_table *table, const struct pack *pack);
uint32_t table_lineage_number(const struct file_table *table, uint64_t lineage);
/* Gives a number to another record. Allocates nothing. */
void table_set_pack(struct file_table *table, uint32_t number, const struct pack *pack);

/* ---- amend.c ---- */

/* Brings one part up to `pack`, after these edits. A failure leaves it as it was. */
bool part_amend(struct file_table *table, uint32_t number, const struct pack *pack,
                const edit_list *edits, struct report *report);
/* A whole part, in `arena`. */
struct view_pack *part_merge(struct arena *arena, const struct view_pack *part,
                             const struct view_pack *amendment);

/* ---- changes.c ---- */

/* Amends the parts that `catalog` has changes for. *fits is false if its packs need a new table,
 * which can then take over the parts of this one. */
bool table_catch_up(struct file_table *table, const struct catalog *catalog, bool *fits,
                    struct report *report);
/* The bytes that the amendments take. */
uint64_t changes_size(const struct file_table *table);
/* Writes and seals the image of the changes. */
bool changes_write(struct os_memory_file *image, const struct file_table *table,
                   struct report *report);

/* ---- part.c ---- */

/* The part of listing->pack, in `arena`. `failure` is that of listing it, or NULL. */
struct view_pack *part_create(struct arena *arena, const struct listing *listing, uint32_t number,
                              const struct report *failure);
/* Lists a pack, and makes its part. One that cannot be listed gets a part that says why. NULL only
 * if packd itself is short of descriptors or memory. */
struct view_pack *part_read(struct archive_cursor *cursor, const struct pack *pack, uint32_t number,
                            struct report *report);
void part_renumber(struct view_pack *part, uint32_t number);
/* The record of an offer or, for NULL, of the id, less its texts. */
struct view_name part_describe_name(struct arena *arena, const struct pack *pack,
                                    const struct offer *offer);

/* What a file adds to its pack's revision. A sum lets files come in any order and change one by
 * one. Each is even, so that the revision stays odd. */
static inline uint64_t file_digest(const struct pack_entry *file)
{
	const uint64_t size = file->size << 1 | !(file->flags & VIEW_EXECUTABLE);
	/* Renaming a folder to another letter case changes nothing else. */
	const char *path = file->key + file->key_length + 1;
	const uint64_t spelling = file->flags & VIEW_SPELLED ? hash_text(path) : 0;
	return hash_mix(hash_mix(hash_mix(spelling, file->detail), size),
	                (uint64_t)file->hash << 32 | file->check)
	       << 1;
}

static inline const struct pack_entry *first_file(const struct view_pack *part)
{
	return (const void *)((const char *)part + part->files.at);
}

static inline const struct pack_entry *next_file(const struct pack_entry *file)
{
	return (const void *)((const char *)file + (size_t)file->units * VIEW_UNIT);
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define EACH_FILE(file, part)                                  \
	for (const struct pack_entry *file = first_file(part); \
	     (const char *)file < (const char *)(part) + (part)->size; file = next_file(file))
/* NOLINTEND(bugprone-macro-parentheses) */

/* ---- paths.c ---- */

/* Appends the hash table of paths to the image, whose bytes so far are also at `parts`. */
bool paths_append(const struct file_table *table, const void *parts, struct view_table *header,
                  struct report *report);

/* ---- order.c ---- */

/* Writes and seals the order image. */
bool order_write(struct os_memory_file *image, const struct file_table *table,
                 const struct snapshot *snapshot, struct report *report);

/* ---- image.c: failures leave their cause in errno ---- */

static inline uint64_t image_round_up(uint64_t size)
{
	return (size + VIEW_UNIT - 1) / VIEW_UNIT * VIEW_UNIT;
}

/* Zeroed memory for writing all over: in huge pages, if it is large and the kernel has them. */
void *random_access_memory(struct arena *arena, size_t size);
/* Has `owner` close an image. */
struct os_memory_file *image_own(struct arena *owner, struct os_memory_file *image);
/* An empty image that `owner` closes, or NULL. */
struct os_memory_file *image_create(struct arena *owner, const char *name);
bool image_write(int fd, const void *bytes, size_t size, uint64_t offset);
/* Writes at header->size, which grows. *at gets the place. */
bool image_append(int fd, struct view_header *header, const void *bytes, size_t size, view_ref *at);
/* Ends the image, writes the `size` bytes that start with `header`, and seals it. */
bool image_finish(struct os_memory_file *image, struct view_header *header, size_t size);

#endif
