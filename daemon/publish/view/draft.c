/* The start of the first file table, written while the first scan has each ZIP's directory open. */
#include "daemon/publish/view/build.h"
#include "daemon/support/parallel.h"

#include <stdlib.h>

/* The kernel lets one thread write to a file at a time. With blocks, the others seldom wait. */
enum { BLOCK_SIZE = 128 << 10 };

struct table_draft *draft_create(void)
{
	struct table_draft *draft = malloc(sizeof *draft);
	if (draft)
		*draft = (struct table_draft){ .lock = PTHREAD_MUTEX_INITIALIZER,
			                       .image = { -1, -1 },
			                       .end = sizeof(struct view_table) };
	return draft;
}

void draft_free(void *context)
{
	struct table_draft *draft = context;
	if (!draft)
		return;
	LIST_EACH (place, &draft->parts)
		pack_release(place->pack);
	os_memory_file_close(&draft->image);
	buffer_free(&draft->block);
	arena_free(&draft->arena);
	pthread_mutex_destroy(&draft->lock);
	free(draft);
}

struct addition {
	struct table_draft *draft;
	const struct pack *pack;
	struct view_pack *part;
	struct buffer block; /* if this part has filled one */
	uint64_t end;        /* of that */
};

static void append_part(void *context)
{
	struct addition *addition = context;
	struct table_draft *draft = addition->draft;
	struct view_pack *part = addition->part;
	part_renumber(part, (uint32_t)draft->parts.count);
	LIST_ADD(&draft->arena, &draft->parts,
	         (struct part_place){ .offset = draft->end,
	                              .size = part->size,
	                              .file_count = part->files.count,
	                              .pack = addition->pack });
	pack_retain(addition->pack);
	if (draft->image.fd < 0 && !os_memory_file_create(&draft->image, TABLE_LABEL))
		draft->failed = true;
	buffer_add(&draft->block, part, (size_t)part->size);
	addition->end = draft->end += part->size;
	if (draft->block.length >= BLOCK_SIZE) {
		addition->block = draft->block;
		draft->block = (struct buffer){ 0 };
		buffer_reserve(&draft->block, 2 * (size_t)BLOCK_SIZE);
	}
}

static void write_block(struct table_draft *draft, struct buffer *block, uint64_t end)
{
	if (draft->failed || block->failed ||
	    !image_write(draft->image.fd, block->data, block->length, end - block->length))
		draft->failed = true;
	buffer_free(block);
}

void draft_add(void *context, const struct listing *listing, struct arena *scratch)
{
	struct table_draft *draft = context;
	if (draft->failed)
		return;
	struct addition addition = { .draft = draft,
		                     .pack = listing->pack,
		                     .part = part_create(scratch, listing, 0, NULL) };
	run_locked(&draft->lock, append_part, &addition);
	if (addition.block.length)
		write_block(draft, &addition.block, addition.end);
}

/* The part was made before any patch applied, so it lacks an alias that one adds. */
static bool take_record(struct part_place *place, const struct catalog *catalog)
{
	const struct pack *const *record =
		catalog->packs.count ? bsearch(&place->pack, catalog->packs.at,
	                                       catalog->packs.count, sizeof *record, compare_packs)
				     : NULL;
	if (!record || (*record)->offers.count != place->pack->offers.count)
		return false;
	pack_release(place->pack);
	place->pack = pack_retain(*record);
	return true;
}

bool draft_finish(struct table_draft *draft, const struct catalog *catalog)
{
	LIST_EACH (place, &draft->parts)
		if (!take_record(place, catalog))
			return false;
	write_block(draft, &draft->block, draft->end);
	return draft->parts.count && !draft->failed && !catalog->epoch;
}
