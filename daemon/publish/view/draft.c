/* The start of the first file table, written while the first scan has each ZIP's directory open. */
#include "daemon/publish/view/build.h"
#include "daemon/support/parallel.h"

#include <stdlib.h>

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
	arena_free(&draft->arena);
	pthread_mutex_destroy(&draft->lock);
	free(draft);
}

struct addition {
	struct table_draft *draft;
	struct part_place place;
	uint32_t number;
};

static void reserve_place(void *context)
{
	struct addition *addition = context;
	struct table_draft *draft = addition->draft;
	if (draft->image.fd < 0 && !os_memory_file_create(&draft->image, TABLE_LABEL))
		draft->failed = true;
	addition->number = (uint32_t)draft->parts.count;
	addition->place.offset = draft->end;
	LIST_ADD(&draft->arena, &draft->parts, addition->place);
	pack_retain(addition->place.pack);
	draft->end += addition->place.size;
}

void draft_add(void *context, const struct listing *listing, struct arena *scratch)
{
	struct table_draft *draft = context;
	if (draft->failed)
		return;
	struct view_pack *part = part_create(scratch, listing, 0, NULL);
	struct addition addition = {
		draft,
		{ .size = part->size, .file_count = part->files.count, .pack = listing->pack },
		0
	};
	run_locked(&draft->lock, reserve_place, &addition);
	part_renumber(part, addition.number);
	if (draft->failed ||
	    !image_write(draft->image.fd, part, (size_t)part->size, addition.place.offset))
		draft->failed = true;
}

static bool has_record(const struct catalog *catalog, const struct pack *pack)
{
	return catalog->packs.count &&
	       bsearch(&pack, catalog->packs.at, catalog->packs.count, sizeof pack, compare_packs);
}

bool draft_fits(const struct table_draft *draft, const struct catalog *catalog)
{
	LIST_EACH (place, &draft->parts)
		if (!has_record(catalog, place->pack))
			return false;
	return draft->parts.count && !draft->failed && !catalog->epoch;
}
