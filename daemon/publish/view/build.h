/* The steps that make the view's images. */
#ifndef VIEW_BUILD_H
#define VIEW_BUILD_H

#include "daemon/index/archive/listing.h"
#include "daemon/order/state/snapshot.h"
#include "libpack/os/memory_file.h"
#include "libpack/view/format.h"

/* Where a pack's part is in a table. */
struct part_place {
	uint64_t serial; /* of the pack's record */
	uint64_t offset, size;
	uint32_t file_count;
	bool faulty;
};

/* A sealed file table. `arena` owns all of it. */
struct file_table {
	struct arena arena;
	struct os_memory_file *image;
	uint64_t id, epoch;
	struct part_place *parts; /* by the pack's number */
	size_t count;
	uint32_t *by_serial; /* a hash table of numbers plus one */
	size_t mask;
};

/* ---- table.c ---- */

/* Builds in table->arena, reading from disk only the packs that `previous` lacks. */
bool table_build(struct file_table *table, const struct file_table *previous,
                 const struct catalog *catalog, struct report *report);
/* Whether building again would read nothing and give the same packs. */
bool table_is_current(const struct file_table *table, const struct catalog *catalog);
/* The number of a pack, or MAP_NONE. */
uint32_t table_number(const struct file_table *table, const struct pack *pack);

/* ---- part.c ---- */

/* The part of listing->pack, in `arena`. `failure` is that of listing it, or NULL. */
struct view_pack *part_create(struct arena *arena, const struct listing *listing, uint32_t number,
                              const struct report *failure);
void part_renumber(struct view_pack *part, uint32_t number);
/* The record of an offer or, for NULL, of the id, less its texts. */
struct view_name part_describe_name(struct arena *arena, const struct pack *pack,
                                    const struct offer *offer);

/* ---- paths.c ---- */

/* Appends the hash table of paths to the parts, which end at header->header.size. */
bool paths_append(const struct file_table *table, struct view_table *header, struct report *report);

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
/* An empty image that `owner` closes, or NULL. */
struct os_memory_file *image_create(struct arena *owner, const char *name);
bool image_write(int fd, const void *bytes, size_t size, uint64_t offset);
/* Writes at header->size, which grows. *at gets the place. */
bool image_append(int fd, struct view_header *header, const void *bytes, size_t size, view_ref *at);
/* Ends the image, writes the `size` bytes that start with `header`, and seals it. */
bool image_finish(struct os_memory_file *image, struct view_header *header, size_t size);

#endif
