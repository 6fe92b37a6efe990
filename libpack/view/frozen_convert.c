/* A frozen file's tables on a machine with another byte order, or other padding. They are changed
 * in a private mapping. Damage only ends the work early: every later use checks its bounds. */
#include "libpack/common/hash.h"
#include "libpack/view/frozen.h"
#include "libpack/view/view.h"

#include <stdlib.h>

#define WORDS_IN_PACK (FROZEN_PART_SIZE - FROZEN_PART_WORDS_AT)

_Static_assert(offsetof(struct view_pack, placeholder) + sizeof(uint32_t) ==
                               offsetof(struct view_pack, archived) + WORDS_IN_PACK &&
                       sizeof(struct view_pack) <= FROZEN_PART_SIZE &&
                       offsetof(pack_entry, key) == FROZEN_KEY_AT &&
                       sizeof(struct view_name) == 24 && sizeof(struct view_value) == 20 &&
                       sizeof(struct view_link) == 12 && sizeof(struct view_slot) == 8,
               "frozen files have these records");

bool frozen_is_native(void)
{
	static const char probe[] = "depends on the byte order";
	return offsetof(struct view_pack, archived) == FROZEN_PART_WORDS_AT &&
	       hash_text(probe) == frozen_hash(probe, strlen(probe));
}

static void convert_words(unsigned char *bytes, uint64_t start, uint64_t end)
{
	for (uint64_t at = start; at + sizeof(uint32_t) <= end; at += sizeof(uint32_t))
		*(uint32_t *)(void *)(bytes + at) = zip_u32(bytes + at);
}

#define STORED(field) ((const unsigned char *)&(field))

static void convert_files(unsigned char *bytes, uint64_t at, uint64_t end)
{
	while (at % VIEW_UNIT == 0 && at + sizeof(pack_entry) <= end) {
		pack_entry *file = (void *)(bytes + at);
		file->size = zip_u64(STORED(file->size));
		file->place = zip_u64(STORED(file->place));
		file->detail = zip_u64(STORED(file->detail));
		file->check = zip_u32(STORED(file->check));
		file->pack = zip_u32(STORED(file->pack));
		file->key_length = (uint16_t)zip_u16(STORED(file->key_length));
		file->units = (uint16_t)zip_u16(STORED(file->units));
		file->method = (uint16_t)zip_u16(STORED(file->method));
		const uint64_t size = (uint64_t)file->units * VIEW_UNIT;
		if (size > end - at || size <= (uint64_t)FROZEN_KEY_AT + file->key_length)
			return;
		file->hash = hash_bytes(file->key, file->key_length);
		at += size;
	}
}

/* Returns its size, or 0 if it does not fit in `room`. */
static uint64_t convert_part(unsigned char *bytes, uint64_t room)
{
	const uint64_t size = room < FROZEN_PART_SIZE ? 0 : zip_u64(bytes);
	if (size < FROZEN_PART_SIZE || size > room || size % VIEW_UNIT)
		return 0;
	struct view_pack *part = (void *)bytes;
	part->size = size;
	part->revision = zip_u64(STORED(part->revision));
	convert_words(bytes, FROZEN_PART_WORDS_AT, FROZEN_PART_SIZE);
	memmove(bytes + offsetof(struct view_pack, archived), bytes + FROZEN_PART_WORDS_AT,
	        WORDS_IN_PACK);
	/* Its path is the first text, and all that comes before is 32-bit numbers. */
	convert_words(bytes, FROZEN_PART_SIZE, part->path < size ? part->path : size);
	convert_files(bytes, part->files.at, size);
	return size;
}

static bool rehash_paths(const pack_view *view)
{
	const uint32_t count = view->slot_count;
	struct view_slot *slots = calloc((size_t)count + 1, sizeof *slots);
	if (!slots)
		return false;
	for (uint32_t i = 0; i < count; i++) {
		const pack_entry *file = owners_at(view, view->slots[i].target).one;
		if (!file)
			continue;
		uint32_t at = view_first_slot(file->hash, count);
		while (slots[at].target)
			at = view_next_slot(at, count);
		slots[at] = (struct view_slot){ file->hash, view->slots[i].target };
	}
	memcpy((void *)view->slots, slots, count * sizeof *slots);
	free(slots);
	return true;
}

static bool rehash_names(const pack_view *view)
{
	const uint32_t count = view->link_count;
	struct view_link *links = calloc((size_t)count + 1, sizeof *links);
	if (!links)
		return false;
	for (uint32_t i = 0; i < count; i++) {
		struct provider provider;
		if (!provider_at(view, i, &provider))
			continue;
		const uint32_t hash = hash_text(part_text(view, provider.part, provider.name->key));
		uint32_t at = view_first_slot(hash, count);
		while (links[at].rank)
			at = view_next_slot(at, count);
		links[at] = (struct view_link){ hash, view->links[i].rank, view->links[i].name };
	}
	memcpy((void *)view->links, links, count * sizeof *links);
	free(links);
	return true;
}

bool frozen_convert(pack_view *view, const struct frozen_header *header)
{
	unsigned char *bytes = (unsigned char *)view->files.bytes;
	const uint64_t parts_end = (uint64_t)header->packs.at * VIEW_UNIT;
	for (uint64_t at = VIEW_UNIT, size = 1; size && at < parts_end; at += size)
		size = convert_part(bytes + at, parts_end - at);
	convert_words(bytes, parts_end, view->files.size - VIEW_UNIT);
	return rehash_paths(view) && rehash_names(view);
}
