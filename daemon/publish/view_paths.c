/* The file table's hash table of paths. */
#include "daemon/publish/view_build.h"

#include <sys/mman.h>

enum { CROWD = 4 }; /* owners from which remembering the winner beats finding it */

enum { LOOK_AHEAD = 16, BYTES_AHEAD = 2048 };

/* A path that several packs have. While building, its slot's target is an index of these. */
struct shared_path {
	view_ref first;
	uint32_t slot, count;
	uint32_t at; /* of its view_owners, in VIEW_UNITs from the first */
};

struct later_owner {
	uint32_t path;
	struct view_owner owner;
};

struct path_builder {
	struct arena *arena;
	void *image;
	size_t image_size;
	struct view_slot *slots;
	uint32_t slot_count;
	LIST(struct shared_path) shared;
	LIST(struct later_owner) later;
};

static const struct pack_entry *file_at(const struct path_builder *builder, view_ref file)
{
	return (const void *)((const char *)builder->image + (size_t)file * VIEW_UNIT);
}

static bool has_path(const struct path_builder *builder, view_ref target,
                     const struct pack_entry *file)
{
	const struct pack_entry *other = file_at(
		builder,
		target & VIEW_SHARED ? builder->shared.at[target & ~VIEW_SHARED].first : target);
	return other->key_length == file->key_length &&
	       memcmp(other->key, file->key, file->key_length) == 0;
}

static void add_path(struct path_builder *builder, view_ref ref)
{
	const struct pack_entry *file = file_at(builder, ref);
	uint32_t at = view_first_slot(file->hash, builder->slot_count);
	struct view_slot *slots = builder->slots;
	while (slots[at].target &&
	       (slots[at].hash != file->hash || !has_path(builder, slots[at].target, file)))
		at = view_next_slot(at, builder->slot_count);
	if (!slots[at].target) {
		slots[at] = (struct view_slot){ file->hash, ref };
		return;
	}
	if (!(slots[at].target & VIEW_SHARED)) {
		LIST_ADD(builder->arena, &builder->shared,
		         (struct shared_path){ slots[at].target, at, 1, 0 });
		slots[at].target = VIEW_SHARED | (uint32_t)(builder->shared.count - 1);
	}
	const uint32_t path = slots[at].target & ~VIEW_SHARED;
	builder->shared.at[path].count++;
	LIST_ADD(builder->arena, &builder->later,
	         (struct later_owner){ path, { ref, file->pack } });
}

/* Slots are all over memory, so each is fetched while the paths before it are added. */
static void add_parts(struct path_builder *builder, const struct file_table *table)
{
	view_ref waiting[LOOK_AHEAD];
	size_t seen = 0;
	for (size_t number = 0; number < table->count; number++) {
		const struct part_place *place = &table->parts[number];
		const struct view_pack *part =
			(const void *)((const char *)builder->image + place->offset);
		view_ref ref = (view_ref)((place->offset + part->files.at) / VIEW_UNIT);
		for (uint32_t i = 0; i < place->file_count; i++, seen++) {
			const struct pack_entry *file = file_at(builder, ref);
			__builtin_prefetch((const char *)file + BYTES_AHEAD);
			__builtin_prefetch(
				&builder->slots[view_first_slot(file->hash, builder->slot_count)],
				1);
			if (seen >= LOOK_AHEAD)
				add_path(builder, waiting[seen % LOOK_AHEAD]);
			waiting[seen % LOOK_AHEAD] = ref;
			ref += file->units;
		}
	}
	for (size_t i = seen > LOOK_AHEAD ? seen - LOOK_AHEAD : 0; i < seen; i++)
		add_path(builder, waiting[i % LOOK_AHEAD]);
}

static bool append_owners(struct path_builder *builder, int fd, struct view_table *header)
{
	_Static_assert(sizeof(struct view_owners) == VIEW_UNIT, "counted in units");
	_Static_assert(sizeof(struct view_owner) == VIEW_UNIT, "counted in units");
	const size_t units = builder->shared.count * 2 + builder->later.count;
	char *bytes = arena_alloc(builder->arena, units, VIEW_UNIT);
	const view_ref base = (view_ref)(header->header.size / VIEW_UNIT);
	uint32_t at = 0;
	LIST_EACH (path, &builder->shared) {
		struct view_owners *owners = (void *)(bytes + (size_t)at * VIEW_UNIT);
		owners->count = 1;
		owners->crowd = path->count >= CROWD ? ++header->crowd_count : 0;
		owners->at[0] =
			(struct view_owner){ path->first, file_at(builder, path->first)->pack };
		builder->slots[path->slot].target = VIEW_SHARED | (base + at);
		path->at = at;
		at += 1 + path->count;
	}
	LIST_EACH (later, &builder->later) {
		struct view_owners *owners =
			(void *)(bytes + (size_t)builder->shared.at[later->path].at * VIEW_UNIT);
		owners->at[owners->count++] = later->owner;
	}
	view_ref placed;
	return image_append(fd, &header->header, bytes, units * VIEW_UNIT, &placed);
}

static void unmap(void *context)
{
	const struct path_builder *builder = context;
	munmap(builder->image, builder->image_size);
}

bool paths_append(const struct file_table *table, struct view_table *header, struct report *report)
{
	struct arena *arena = arena_child(report->arena);
	struct path_builder *builder = NEW(arena, struct path_builder);
	builder->arena = arena;
	builder->image_size = (size_t)header->header.size;
	builder->image = mmap(NULL, builder->image_size, PROT_READ, MAP_PRIVATE, table->fd, 0);
	if (builder->image == MAP_FAILED)
		return report_errno(report, "cannot map the file table");
	arena_defer(arena, unmap, builder);
	size_t files = 0;
	for (size_t i = 0; i < table->count; i++)
		files += table->parts[i].file_count;
	builder->slot_count = header->slots.count = (uint32_t)(files * 2 + 1);
	builder->slots = scattered_memory(arena, builder->slot_count * sizeof *builder->slots);
	add_parts(builder, table);
	const bool ok =
		(append_owners(builder, table->fd, header) &&
	         image_append(table->fd, &header->header, builder->slots,
	                      builder->slot_count * sizeof *builder->slots, &header->slots.at)) ||
		report_errno(report, "cannot write the file table");
	arena_free(arena);
	return ok;
}
