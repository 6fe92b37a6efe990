/* The file table's hash table of paths. All cores fill its slots at once; the few files that find
 * their path taken are then gathered into lists of owners. */
#include "daemon/publish/view/build.h"
#include "daemon/support/parallel.h"

enum { OWNERS_FOR_WINNER_SLOT = 4 }; /* owners from which remembering the winner beats finding it */
enum { LOOK_AHEAD = 16, BYTES_AHEAD = 2048, FILES_A_SHARE = 2048 };

/* A view_slot, as one word that a thread can claim. */
union slot {
	struct view_slot parts;
	uint64_t word;
};

/* A file whose path some other file had claimed. */
struct duplicate {
	uint32_t slot;
	struct view_owner owner;
};

typedef LIST(struct duplicate) duplicate_list;

/* Consecutive parts, for one thread. */
struct share {
	size_t first, end;
	struct arena *arena;
	duplicate_list duplicates;
};

/* A path that several packs have. While building, its slot's target is an index of these. */
struct shared_path {
	view_ref claimant;
	uint32_t slot, count;
};

struct path_builder {
	struct arena *arena;
	const struct file_table *table;
	const void *image;
	union slot *slots;
	uint32_t slot_count;
	LIST(struct share) shares;
	LIST(struct shared_path) shared;
};

static const struct pack_entry *file_at(const struct path_builder *builder, view_ref file)
{
	return (const void *)((const char *)builder->image + (size_t)file * VIEW_UNIT);
}

static bool same_path(const struct pack_entry *a, const struct pack_entry *b)
{
	return a->key_length == b->key_length && memcmp(a->key, b->key, a->key_length) == 0;
}

static void add_path(const struct path_builder *builder, struct share *share, view_ref ref)
{
	const struct pack_entry *file = file_at(builder, ref);
	const union slot ours = { { file->hash, ref } };
	for (uint32_t at = view_first_slot(file->hash, builder->slot_count);;
	     at = view_next_slot(at, builder->slot_count)) {
		uint64_t *word = &builder->slots[at].word;
		union slot found = { .word = __atomic_load_n(word, __ATOMIC_RELAXED) };
		if (!found.word && __atomic_compare_exchange_n(word, &found.word, ours.word, false,
		                                               __ATOMIC_RELAXED, __ATOMIC_RELAXED))
			return;
		if (found.parts.hash == file->hash &&
		    same_path(file_at(builder, found.parts.target), file)) {
			LIST_ADD(share->arena, &share->duplicates,
			         (struct duplicate){ at, { ref, file->pack } });
			return;
		}
	}
}

/* Slots are all over memory, so each is fetched while the paths before it are added. */
static void add_share(void *context, size_t index, struct arena *scratch)
{
	(void)scratch;
	const struct path_builder *builder = context;
	struct share *share = &builder->shares.at[index];
	view_ref waiting[LOOK_AHEAD];
	size_t seen = 0;
	for (size_t number = share->first; number < share->end; number++) {
		const struct part_place *place = &builder->table->parts[number];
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
				add_path(builder, share, waiting[seen % LOOK_AHEAD]);
			waiting[seen % LOOK_AHEAD] = ref;
			ref += file->units;
		}
	}
	for (size_t i = seen > LOOK_AHEAD ? seen - LOOK_AHEAD : 0; i < seen; i++)
		add_path(builder, share, waiting[i % LOOK_AHEAD]);
}

/* Returns the number of files. */
static size_t plan_shares(struct path_builder *builder)
{
	const struct file_table *table = builder->table;
	size_t files = 0;
	for (size_t first = 0, end = 0; first < table->count; first = end) {
		for (const size_t enough = files + FILES_A_SHARE;
		     end < table->count && files < enough;)
			files += table->parts[end++].file_count;
		struct arena *arena = arena_child(builder->arena);
		LIST_ADD(builder->arena, &builder->shares,
		         (struct share){ first, end, arena, { 0 } });
	}
	return files;
}

/* Returns the VIEW_UNITs that the lists of owners will take. */
static size_t count_owners(struct path_builder *builder)
{
	size_t units = 0;
	LIST_EACH (share, &builder->shares) {
		LIST_EACH (duplicate, &share->duplicates) {
			view_ref *target = &builder->slots[duplicate->slot].parts.target;
			if (!(*target & VIEW_SHARED)) {
				LIST_ADD(builder->arena, &builder->shared,
				         (struct shared_path){ *target, duplicate->slot, 1 });
				*target = VIEW_SHARED | (uint32_t)(builder->shared.count - 1);
			}
			builder->shared.at[*target & ~VIEW_SHARED].count++;
		}
		units += share->duplicates.count;
	}
	return units + builder->shared.count * 2;
}

/* Owners go by pack number. Duplicates come in that order, but the claimant may belong anywhere. */
static void add_owner(struct view_owners *owners, struct view_owner owner)
{
	uint32_t place = owners->count++;
	for (; place && owners->at[place - 1].pack > owner.pack; place--)
		owners->at[place] = owners->at[place - 1];
	owners->at[place] = owner;
}

static bool append_owners(struct path_builder *builder, int fd, struct view_table *header)
{
	_Static_assert(sizeof(struct view_owners) == VIEW_UNIT, "counted in units");
	_Static_assert(sizeof(struct view_owner) == VIEW_UNIT, "counted in units");
	const size_t units = count_owners(builder);
	char *bytes = arena_alloc(builder->arena, units, VIEW_UNIT);
	const view_ref base = (view_ref)(header->header.size / VIEW_UNIT);
	uint32_t at = 0;
	LIST_EACH (path, &builder->shared) {
		struct view_owners *owners = (void *)(bytes + (size_t)at * VIEW_UNIT);
		owners->winner_slot =
			path->count >= OWNERS_FOR_WINNER_SLOT ? ++header->winner_slot_count : 0;
		add_owner(owners, (struct view_owner){ path->claimant,
		                                       file_at(builder, path->claimant)->pack });
		builder->slots[path->slot].parts.target = VIEW_SHARED | (base + at);
		at += 1 + path->count;
	}
	LIST_EACH (share, &builder->shares) {
		LIST_EACH (duplicate, &share->duplicates) {
			const view_ref list =
				builder->slots[duplicate->slot].parts.target & ~VIEW_SHARED;
			add_owner((void *)(bytes + (size_t)(list - base) * VIEW_UNIT),
			          duplicate->owner);
		}
	}
	view_ref placed;
	return image_append(fd, &header->header, bytes, units * VIEW_UNIT, &placed);
}

bool paths_append(const struct file_table *table, const void *parts, struct view_table *header,
                  struct report *report)
{
	_Static_assert(sizeof(union slot) == sizeof(struct view_slot), "written as view_slots");
	struct arena *arena = arena_child(report->arena);
	struct path_builder *builder = NEW(arena, struct path_builder);
	*builder = (struct path_builder){ .arena = arena, .table = table, .image = parts };
	builder->slot_count = header->slots.count = (uint32_t)(plan_shares(builder) * 2 + 1);
	builder->slots = random_access_memory(arena, builder->slot_count * sizeof *builder->slots);
	if (!parallel_for(builder->shares.count, add_share, builder))
		out_of_memory();
	const bool ok =
		(append_owners(builder, table->image->fd, header) &&
	         image_append(table->image->fd, &header->header, builder->slots,
	                      builder->slot_count * sizeof *builder->slots, &header->slots.at)) ||
		report_errno(report, "cannot write the file table");
	arena_free(arena);
	return ok;
}
