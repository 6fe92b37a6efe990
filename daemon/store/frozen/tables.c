#include "daemon/store/frozen/tables.h"

#include "daemon/publish/view/build.h"
#include "daemon/store/frozen/numbers.h"

struct frozen_tables {
	struct report *report;
	struct buffer *out;
	struct buffer *words, *texts; /* of the part that is being made */
	size_t texts_at;              /* where its texts start */
	index_list parts;
	LIST(struct view_owner) files;
};

struct frozen_tables *tables_create(struct report *report)
{
	struct arena *arena = report->arena;
	struct frozen_tables *tables = NEW(arena, struct frozen_tables);
	*tables = (struct frozen_tables){ .report = report,
		                          .out = arena_buffer(arena),
		                          .words = arena_buffer(arena),
		                          .texts = arena_buffer(arena) };
	add_u64(tables->out, 0); /* so that no record has the offset that means none */
	return tables;
}

static view_ref next_ref(const struct frozen_tables *tables)
{
	return (view_ref)(tables->out->length / VIEW_UNIT);
}

static bool check_size(const struct frozen_tables *tables)
{
	buffer_check(tables->out);
	const uint64_t size = tables->out->length;
	return size <= VIEW_SIZE_LIMIT ||
	       report_fail(tables->report, PACK_ERROR_REFUSED,
	                   "the tables of a frozen file are limited to 16 GiB\n"
	                   "  try: freezing fewer packs");
}

/* ---- A pack's metadata ---- */

static uint32_t add_text(struct frozen_tables *tables, const char *text)
{
	const size_t at = tables->texts_at + tables->texts->length;
	buffer_add(tables->texts, text, strlen(text) + 1);
	return (uint32_t)at;
}

static struct view_array begin_array(struct frozen_tables *tables, size_t count)
{
	pad_to_unit(tables->words);
	return (struct view_array){ (uint32_t)(FROZEN_PART_SIZE + tables->words->length),
		                    (uint32_t)count };
}

static struct view_array add_texts(struct frozen_tables *tables, const char *const *texts,
                                   size_t count)
{
	const struct view_array array = begin_array(tables, count);
	for (size_t i = 0; i < count; i++)
		add_u32(tables->words, add_text(tables, texts[i]));
	return array;
}

static struct view_array add_names(struct frozen_tables *tables, const struct pack *pack)
{
	const struct view_array array = begin_array(tables, pack->offers.count + 1);
	for (size_t i = 0; i < array.count; i++) {
		const struct offer *offer = i ? &pack->offers.at[i - 1] : NULL;
		const struct name *name = offer ? &offer->name : &pack->id;
		const struct view_name record =
			part_describe_name(tables->report->arena, pack, offer);
		add_u32(tables->words, add_text(tables, name->text));
		add_u32(tables->words, add_text(tables, name->key));
		add_u32(tables->words, record.kind);
		add_u32(tables->words, record.first_value);
		add_u32(tables->words, record.value_count);
		add_u32(tables->words, record.prefix_length);
	}
	return array;
}

/* The items of all values come first. */
static struct view_array add_values(struct frozen_tables *tables, const struct info *info)
{
	struct view_array *items = NEW_ARRAY(tables->report->arena, struct view_array, info->count);
	for (size_t i = 0; i < info->count; i++)
		items[i] = add_texts(tables, info->values[i].items, info->values[i].count);
	const struct view_array array = begin_array(tables, info->count);
	uint32_t file = 0;
	for (size_t i = 0; i < info->count; i++) {
		const struct info_value *value = &info->values[i];
		if (i == 0 || strcmp(value->origin.file, value[-1].origin.file) != 0)
			file = add_text(tables, value->origin.file);
		add_u32(tables->words, add_text(tables, value->key));
		add_u32(tables->words, file);
		add_array(tables->words, items[i]);
		add_u32(tables->words, (value->flags & INFO_SCRIPT) != 0);
	}
	return array;
}

static void add_metadata(struct frozen_tables *tables, const struct pack *pack,
                         struct view_pack *part)
{
	buffer_truncate(tables->words, 0);
	buffer_truncate(tables->texts, 0);
	part->path = add_text(tables, "");
	part->names = add_names(tables, pack);
	part->imports = add_texts(tables, pack->import_paths.at, pack->import_paths.count);
	part->values = add_values(tables, &pack->info);
	pad_to_unit(tables->words);
	pad_to_unit(tables->texts);
	buffer_check(tables->words);
	buffer_check(tables->texts);
}

/* ---- A pack's part ---- */

static size_t file_size(const struct listed_file *file)
{
	const size_t spelling = file->path != file->key ? strlen(file->path) + 1 : 0;
	return (size_t)image_round_up(FROZEN_KEY_AT + file->key_length + 1 + spelling);
}

static void add_file(struct frozen_tables *tables, const struct listed_file *file,
                     const struct zip_entry *stored)
{
	struct buffer *out = tables->out;
	const uint32_t number = (uint32_t)tables->parts.count - 1;
	const bool spelled = file->path != file->key;
	LIST_ADD(tables->report->arena, &tables->files,
	         (struct view_owner){ next_ref(tables), number });
	add_u64(out, stored->size);
	add_u64(out, stored->offset);
	add_u64(out, stored->packed_size);
	add_u32(out, stored->crc);
	add_u32(out, number);
	add_u32(out, frozen_hash(file->key, file->key_length));
	add_u16(out, file->key_length);
	add_u16(out, file_size(file) / VIEW_UNIT);
	add_u16(out, stored->method);
	add_number(out, (spelled ? VIEW_SPELLED : 0) | (file->executable ? VIEW_EXECUTABLE : 0), 1);
	buffer_add(out, file->key, file->key_length + 1);
	buffer_add(out, file->path, spelled ? strlen(file->path) + 1 : 0);
	pad_to_unit(out);
}

/* It stays the same in another frozen file that has this pack. */
static uint64_t revision_of(const struct frozen_tables *tables, const struct listing *listing,
                            const struct zip_entry *stored)
{
	uint64_t digest = frozen_hash(tables->texts->data, tables->texts->length);
	LIST_EACH (file, &listing->files) {
		const uint64_t path = frozen_hash(file->path, strlen(file->path));
		digest = frozen_mix(digest, path << 32 | (stored++)->crc);
		digest = frozen_mix(digest, file->size << 1 | file->executable);
	}
	return digest | 1;
}

static void add_part_header(struct buffer *out, const struct view_pack *part)
{
	static const char zeros[FROZEN_PART_WORDS_AT];
	add_u64(out, part->size);
	add_u64(out, part->revision);
	buffer_add(out, zeros, sizeof zeros - 2 * sizeof(uint64_t));
	add_u32(out, true);       /* archived */
	add_u32(out, part->path); /* and its disk_path */
	add_u32(out, part->path);
	add_array(out, part->steps);
	add_array(out, part->names);
	add_array(out, part->imports);
	add_array(out, part->values);
	add_array(out, part->files);
	buffer_add(out, zeros, 3 * sizeof(uint32_t)); /* no fault */
}

bool tables_add(struct frozen_tables *tables, const struct listing *listing,
                const struct zip_entry *stored)
{
	struct view_pack part = { 0 };
	/* Twice, since the texts follow the numbers that refer to them. */
	add_metadata(tables, listing->pack, &part);
	tables->texts_at = FROZEN_PART_SIZE + tables->words->length;
	add_metadata(tables, listing->pack, &part);
	part.size = tables->texts_at + tables->texts->length;
	part.files = (struct view_array){ (uint32_t)part.size, (uint32_t)listing->files.count };
	LIST_EACH (file, &listing->files)
		part.size += file_size(file);
	part.revision = revision_of(tables, listing, stored);

	LIST_ADD(tables->report->arena, &tables->parts, next_ref(tables));
	add_part_header(tables->out, &part);
	buffer_add(tables->out, tables->words->data, tables->words->length);
	buffer_add(tables->out, tables->texts->data, tables->texts->length);
	LIST_EACH (file, &listing->files)
		add_file(tables, file, stored++);
	return check_size(tables);
}

/* ---- The hash tables ---- */

/* The files that have one key, as a chain of indexes into `files`. */
struct path_slot {
	uint32_t hash, first, last, count;
};

static const char *key_of(const struct frozen_tables *tables, uint32_t index)
{
	return tables->out->data + (size_t)tables->files.at[index].file * VIEW_UNIT + FROZEN_KEY_AT;
}

static void place_paths(const struct frozen_tables *tables, struct path_slot *slots,
                        uint32_t slot_count, uint32_t *next)
{
	for (uint32_t i = 0; i < tables->files.count; i++) {
		const char *key = key_of(tables, i);
		const uint32_t hash = frozen_hash(key, strlen(key));
		uint32_t at = view_first_slot(hash, slot_count);
		while (slots[at].count && (slots[at].hash != hash ||
		                           strcmp(key_of(tables, slots[at].first), key) != 0))
			at = view_next_slot(at, slot_count);
		struct path_slot *slot = &slots[at];
		if (slot->count)
			next[slot->last] = i;
		*slot = (struct path_slot){ hash, slot->count ? slot->first : i, i,
			                    slot->count + 1 };
	}
}

/* Adds the list of its owners if it has several. */
static view_ref target_of(struct frozen_tables *tables, const struct path_slot *slot,
                          const uint32_t *next)
{
	if (slot->count < 2)
		return slot->count ? tables->files.at[slot->first].file : 0;
	const view_ref list = next_ref(tables);
	add_u32(tables->out, slot->count);
	add_u32(tables->out, 0);
	for (uint32_t left = slot->count, at = slot->first; left; left--, at = next[at]) {
		add_u32(tables->out, tables->files.at[at].file);
		add_u32(tables->out, tables->files.at[at].pack);
	}
	return VIEW_SHARED | list;
}

static struct view_array add_paths(struct frozen_tables *tables)
{
	struct arena *arena = tables->report->arena;
	const uint32_t count = (uint32_t)(tables->files.count * 2 + 1);
	struct path_slot *slots = NEW_ARRAY(arena, struct path_slot, count);
	uint32_t *next = NEW_ARRAY(arena, uint32_t, tables->files.count);
	view_ref *targets = NEW_ARRAY(arena, view_ref, count);
	place_paths(tables, slots, count, next);
	for (uint32_t at = 0; at < count; at++)
		targets[at] = target_of(tables, &slots[at], next);
	const struct view_array array = { next_ref(tables), count };
	for (uint32_t at = 0; at < count; at++) {
		add_u32(tables->out, slots[at].hash);
		add_u32(tables->out, targets[at]);
	}
	return array;
}

static void place_link(struct view_link *links, uint32_t count, const struct name *name,
                       uint32_t rank, uint32_t index)
{
	const uint32_t hash = frozen_hash(name->key, strlen(name->key));
	uint32_t at = view_first_slot(hash, count);
	while (links[at].rank)
		at = view_next_slot(at, count);
	links[at] = (struct view_link){ hash, rank, index };
}

static struct view_array add_links(struct frozen_tables *tables, const pack_array *packs,
                                   const struct snapshot *snapshot)
{
	const uint32_t count = (uint32_t)(snapshot->names.count * 2 + 1);
	struct view_link *links = NEW_ARRAY(tables->report->arena, struct view_link, count);
	for (uint32_t rank = 1; rank <= packs->count; rank++) {
		const struct pack *pack = packs->at[rank - 1];
		place_link(links, count, &pack->id, rank, 0);
		for (uint32_t i = 0; i < pack->offers.count; i++) {
			const struct offer *offer = &pack->offers.at[i];
			const struct provided *provided = snapshot_provider(snapshot, &offer->name);
			if (provided && provided->pack == pack && provided->kind == offer->kind)
				place_link(links, count, &offer->name, rank, i + 1);
		}
	}
	const struct view_array array = { next_ref(tables), count };
	for (uint32_t at = 0; at < count; at++) {
		add_u32(tables->out, links[at].hash);
		add_u32(tables->out, links[at].rank);
		add_u32(tables->out, links[at].name);
	}
	pad_to_unit(tables->out);
	return array;
}

const struct buffer *tables_finish(struct frozen_tables *tables, const pack_array *packs,
                                   const struct snapshot *snapshot, struct frozen_header *header)
{
	header->packs = (struct view_array){ next_ref(tables), (uint32_t)tables->parts.count };
	LIST_EACH (part, &tables->parts)
		add_u32(tables->out, *part);
	pad_to_unit(tables->out);
	buffer_check(tables->out);
	header->slots = add_paths(tables);
	header->links = add_links(tables, packs, snapshot);
	add_u64(tables->out, 0);
	return check_size(tables) ? tables->out : NULL;
}
