/* Mapping the images. */
#include "libpack/view/create.h"

#include "libpack/os/memory_file.h"
#include "libpack/view/stale.h"
#include "libpack/view/view.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static bool fail_damaged(pack_error *error)
{
	return error_set(error, PACK_ERROR_DAMAGED,
	                 "the view that packd sent is damaged\n  try: packctl stop");
}

/* Unsealed, the image could change between a check and a use, or shrink into a SIGBUS. */
static bool map_image(int fd, const char *magic, size_t header_size, struct image *image,
                      pack_error *error)
{
	struct stat status;
	if (!os_memory_file_is_sealed(fd))
		return fail_damaged(error);
	if (fstat(fd, &status) != 0)
		return error_errno(error, "cannot examine the view");
	const uint64_t size = (uint64_t)status.st_size;
	if (size < sizeof(struct view_header) || size > VIEW_SIZE_LIMIT || size != (size_t)size)
		return fail_damaged(error);
	const char *bytes = mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (bytes == MAP_FAILED)
		return error_errno(error, "cannot map the view");
	*image = (struct image){ bytes, (size_t)size };
	const struct view_header *header = (const void *)bytes;
	if (memcmp(header->magic, magic, sizeof header->magic) != 0)
		return fail_damaged(error);
	if (header->version != VIEW_VERSION)
		return error_set(error, PACK_ERROR_VERSION,
		                 "packd's view has another format than this libpack reads\n"
		                 "  try: packctl stop");
	return (header->size == size && size > header_size && !bytes[size - 1]) ||
	       fail_damaged(error);
}

static void unmap_image(const struct image *image)
{
	if (image->bytes)
		munmap((void *)image->bytes, image->size);
}

static const void *array_in(const struct image *image, struct view_array array, size_t size)
{
	return image_at(image, (uint64_t)array.at * VIEW_UNIT, (uint64_t)array.count * size);
}

static void release_table(struct mapped_table *table)
{
	if (!table || atomic_fetch_sub(&table->references, 1) != 1)
		return;
	for (size_t i = 0; table->sorted && i < table->header->packs.count; i++)
		free(table->sorted[i]);
	free((void *)table->sorted);
	inflated_cache_release(table->inflated);
	unmap_image(&table->image);
	free(table);
}

static pack_view *view_alloc(pack_error *error)
{
	pack_view *view = checked_calloc(1, sizeof *view, error);
	return view ? view_retain(view) : NULL;
}

static bool add_table(pack_view *view, pack_error *error)
{
	view->table = checked_calloc(1, sizeof *view->table, error);
	if (!view->table)
		return false;
	atomic_init(&view->table->references, 1);
	view->table->inflated = inflated_cache_create(NULL);
	return view->table->inflated || error_memory(error);
}

static bool open_table(pack_view *view, int fd, const char *magic, pack_error *error)
{
	if (!add_table(view, error))
		return false;
	struct mapped_table *table = view->table;
	if (!map_image(fd, magic, sizeof *table->header, &table->image, error))
		return false;
	const struct view_table *header = table->header = (const void *)table->image.bytes;
	table->packs = array_in(&table->image, header->packs, sizeof *table->packs);
	table->slots = array_in(&table->image, header->slots, sizeof *table->slots);
	if (!table->packs || !table->slots || !header->slots.count ||
	    header->winner_slot_count > header->slots.count)
		return fail_damaged(error);
	return true;
}

static void copy_from_table(pack_view *view)
{
	const struct view_table *table = view->table->header;
	view->files = view->table->image;
	view->slots = view->table->slots;
	view->slot_count = table->slots.count;
	view->pack_count = table->packs.count;
	view->winner_slot_count = table->winner_slot_count;
}

static bool open_order(pack_view *view, int fd, pack_error *error)
{
	const struct view_table *table = view->table->header;
	copy_from_table(view);
	if (!map_image(fd, VIEW_ORDER_MAGIC, sizeof(struct view_order), &view->order, error))
		return false;
	const struct view_order *order = (const void *)view->order.bytes;
	view->loaded = array_in(&view->order, order->loaded, sizeof *view->loaded);
	view->links = array_in(&view->order, order->links, sizeof *view->links);
	view->loaded_count = order->loaded.count;
	view->link_count = order->links.count;
	if (!view->loaded || !view->links || order->header.table_id != table->header.table_id)
		return fail_damaged(error);
	view->ranks = calloc((size_t)view->pack_count + 1, sizeof *view->ranks);
	view->winners = calloc((size_t)view->winner_slot_count + 1, sizeof *view->winners);
	if (!view->ranks || !view->winners)
		return error_memory(error);
	for (uint32_t position = 0; position < view->loaded_count; position++) {
		const uint32_t number = view->loaded[position];
		if (number >= view->pack_count || view->ranks[number])
			return fail_damaged(error);
		view->ranks[number] = position + 1;
	}
	return true;
}

static bool share_table(pack_view *view, const pack_view *previous, pack_error *error)
{
	if (!previous)
		return fail_damaged(error);
	view->table = previous->table;
	atomic_fetch_add(&view->table->references, 1);
	return true;
}

pack_view *view_create(const pack_view *previous, int table_fd, int order_fd, pack_error *error)
{
	pack_view *view = view_alloc(error);
	const bool ok = view &&
	                (table_fd >= 0 ? open_table(view, table_fd, VIEW_TABLE_MAGIC, error)
	                               : share_table(view, previous, error)) &&
	                open_order(view, order_fd, error);
	close_quietly(table_fd);
	close_quietly(order_fd);
	if (ok)
		return view;
	pack_view_release(view);
	return NULL;
}

void view_attach(pack_view *view, struct inflated_cache *cache, struct stale_log *log)
{
	view->stale_log = stale_log_retain(log);
	/* A table that is shared with an earlier view has it already, and may be in use. */
	if (view->table->inflated == cache)
		return;
	inflated_cache_release(view->table->inflated);
	view->table->inflated = inflated_cache_retain(cache);
}

static bool open_changes(pack_view *view, int fd, pack_error *error)
{
	pack_view *changes = view->changes = view_alloc(error);
	if (!changes || !open_table(changes, fd, VIEW_CHANGES_MAGIC, error))
		return false;
	copy_from_table(changes);
	changes->pack_count = view->pack_count;
	const struct view_changes *header = image_at(&changes->files, 0, sizeof *header);
	if (!header || header->table.header.table_id != view->table->header->header.table_id ||
	    header->numbers.count != header->table.packs.count)
		return fail_damaged(error);
	view->amended = array_in(&changes->files, header->numbers, sizeof *view->amended);
	view->amended_count = header->numbers.count;
	return view->amended || fail_damaged(error);
}

pack_view *view_with_changes(pack_view *previous, int fd, pack_error *error)
{
	pack_view *plain = previous->plain ? previous->plain : previous;
	if (fd < 0)
		return view_retain(plain);
	pack_view *view = view_alloc(error);
	if (view) {
		/* Not *view = *plain: other threads may be using its atomic members. */
		*view = (pack_view){ .references = 1,
			             .table = plain->table,
			             .ranks = plain->ranks,
			             .winners = plain->winners,
			             .order = plain->order,
			             .loaded = plain->loaded,
			             .links = plain->links,
			             .loaded_count = plain->loaded_count,
			             .link_count = plain->link_count,
			             .stale_log = plain->stale_log,
			             .plain = view_retain(plain) };
		copy_from_table(view);
	}
	const bool ok = view && open_changes(view, fd, error);
	close_quietly(fd);
	if (ok)
		return view;
	pack_view_release(view);
	return NULL;
}

pack_view *view_create_empty(pack_error *error)
{
	pack_view *view = view_alloc(error);
	if (view && add_table(view, error))
		return view;
	pack_view_release(view);
	return NULL;
}

pack_view *view_retain(pack_view *view)
{
	atomic_fetch_add(&view->references, 1);
	return view;
}

void pack_view_release(pack_view *view)
{
	if (!view || atomic_fetch_sub(&view->references, 1) != 1)
		return;
	if (view->plain) {
		pack_view_release(view->changes);
		pack_view_release(view->plain);
		free(view);
		return;
	}
	release_table(view->table);
	frozen_close(view->frozen);
	stale_log_release(view->stale_log);
	unmap_image(&view->order);
	free(view->ranks);
	free(view->folders);
	free((void *)view->winners);
	free(view);
}
