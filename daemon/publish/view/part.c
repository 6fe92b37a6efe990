/* One pack's part of the file table. */
#include "daemon/publish/view/build.h"
#include "daemon/support/log.h"

/* A part is laid out twice: first with no `bytes`, to learn its size. */
struct layout {
	char *bytes;
	size_t size;
	uint64_t digest; /* of the texts */
	uint64_t files_digest;
};

static uint32_t reserve(struct layout *layout, size_t count, size_t size)
{
	const size_t at = (size_t)image_round_up(layout->size);
	layout->size = at + count * size;
	return (uint32_t)at;
}

static struct view_array reserve_array(struct layout *layout, size_t count, size_t size)
{
	return (struct view_array){ reserve(layout, count, size), (uint32_t)count };
}

static void put(struct layout *layout, size_t at, const void *item, size_t size)
{
	if (layout->bytes)
		memcpy(layout->bytes + at, item, size);
}

static uint32_t add_text(struct layout *layout, const char *text)
{
	const size_t at = layout->size, size = strlen(text) + 1;
	put(layout, at, text, size);
	layout->size += size;
	if (layout->bytes)
		layout->digest = hash_mix(layout->digest, hash_bytes(text, size));
	return (uint32_t)at;
}

static struct view_array add_texts(struct layout *layout, const char *const *texts, size_t count)
{
	const struct view_array array = reserve_array(layout, count, sizeof(uint32_t));
	for (size_t i = 0; i < count; i++) {
		const uint32_t text = add_text(layout, texts[i]);
		put(layout, array.at + i * sizeof text, &text, sizeof text);
	}
	return array;
}

static struct view_array add_values(struct layout *layout, const struct info *info)
{
	const struct view_array array =
		reserve_array(layout, info->count, sizeof(struct view_value));
	struct view_value record = { 0 };
	for (size_t i = 0; i < info->count; i++) {
		const struct info_value *value = &info->values[i];
		if (i == 0 || strcmp(value->origin.file, value[-1].origin.file) != 0)
			record.file = add_text(layout, value->origin.file);
		record.key = add_text(layout, value->key);
		record.items = add_texts(layout, value->items, value->count);
		record.is_script = (value->flags & INFO_SCRIPT) != 0;
		put(layout, array.at + i * sizeof record, &record, sizeof record);
	}
	return array;
}

struct view_name part_describe_name(struct arena *arena, const struct pack *pack,
                                    const struct offer *offer)
{
	if (!offer || offer->kind != NAME_ASSET)
		return (struct view_name){ .kind = offer ? VIEW_ALIAS : VIEW_ID,
			                   .value_count = (uint32_t)pack->info.count };
	const char *prefix = arena_printf(arena, "%s.", offer->name.text + strlen("asset."));
	const struct info_run run = info_under(&pack->info, prefix);
	return (struct view_name){
		.kind = VIEW_ASSET,
		.first_value = run.count ? (uint32_t)(run.at - pack->info.values) : 0,
		.value_count = (uint32_t)run.count,
		.prefix_length = (uint32_t)strlen(prefix),
	};
}

static struct view_array add_names(struct arena *arena, struct layout *layout,
                                   const struct pack *pack)
{
	const struct view_array array =
		reserve_array(layout, pack->offers.count + 1, sizeof(struct view_name));
	for (size_t i = 0; i < array.count; i++) {
		const struct offer *offer = i ? &pack->offers.at[i - 1] : NULL;
		const struct name *name = offer ? &offer->name : &pack->id;
		struct view_name record =
			part_describe_name(arena, pack, layout->bytes ? offer : NULL);
		record.text = add_text(layout, name->text);
		record.key = strcmp(name->key, name->text) == 0 ? record.text
		                                                : add_text(layout, name->key);
		put(layout, array.at + i * sizeof record, &record, sizeof record);
	}
	return array;
}

static size_t file_size(const struct listed_file *file)
{
	size_t size = offsetof(struct pack_entry, key) + file->key_length + 1;
	if (file->path != file->key)
		size += strlen(file->path) + 1;
	if (file->disk_path)
		size += strlen(file->disk_path) + 1;
	return (size_t)image_round_up(size);
}

static void fill_file(struct pack_entry *entry, const struct listed_file *file, bool archived)
{
	entry->size = file->size;
	entry->place = archived ? file->zip.offset : file->identity.inode;
	entry->detail = archived ? file->zip.packed_size : (uint64_t)file->identity.changed_ns;
	entry->check = archived ? file->zip.crc : file->identity.rest;
	entry->method = archived ? (uint16_t)file->zip.method : 0;
	entry->flags = (uint8_t)((file->executable ? VIEW_EXECUTABLE : 0) |
	                         (file->has_twin ? VIEW_HAS_TWIN : 0));
	entry->hash = file->hash;
	entry->key_length = (uint16_t)file->key_length;
	char *end = (char *)memcpy(entry->key, file->key, file->key_length) + file->key_length;
	if (file->path != file->key) {
		entry->flags |= VIEW_SPELLED;
		end = stpcpy(end + 1, file->path);
	}
	if (file->disk_path) {
		entry->flags |= VIEW_DISK_PATH;
		stpcpy(end + 1, file->disk_path);
	}
}

static struct view_array add_files(struct layout *layout, const struct listing *listing,
                                   uint32_t number)
{
	const struct view_array array = reserve_array(layout, listing->files.count, 0);
	const bool archived = listing->pack->site.archived;
	LIST_EACH (file, &listing->files) {
		const size_t size = file_size(file);
		if (layout->bytes) {
			struct pack_entry *entry = (void *)(layout->bytes + layout->size);
			fill_file(entry, file, archived);
			entry->pack = number;
			entry->units = (uint16_t)(size / VIEW_UNIT);
			layout->files_digest += file_digest(entry);
		}
		layout->size += size;
	}
	return array;
}

static void add_fault(struct layout *layout, struct view_pack *part, uint32_t number,
                      const struct report *failure)
{
	part->fault_code = (uint32_t)failure->code;
	part->fault = add_text(layout, failure->message);
	part->placeholder = reserve(layout, 1, sizeof(struct pack_entry));
	if (layout->bytes) {
		struct pack_entry *entry = (void *)(layout->bytes + part->placeholder);
		entry->pack = number;
		entry->flags = VIEW_PLACEHOLDER;
	}
}

static void lay_out(struct arena *arena, struct layout *layout, struct view_pack *part,
                    const struct listing *listing, uint32_t number, const struct report *failure)
{
	const struct pack *pack = listing->pack;
	const struct listed_archive *archive = &listing->archive;
	layout->size = sizeof *part;
	part->archived = pack->site.archived;
	/* Field by field, so that no padding goes out to clients. */
	part->archive.inode = archive->identity.inode;
	part->archive.size = archive->identity.size;
	part->archive.changed_ns = archive->identity.changed_ns;
	part->archive.rest = archive->identity.rest;
	part->path = part->disk_path = add_text(layout, pack->site.path);
	if (pack->site.path[pack->site.disk_length])
		part->disk_path = add_text(
			layout, arena_slice(arena, pack->site.path, pack->site.disk_length));
	else if (site_is_lone_file(&pack->site) && listing->folder)
		part->disk_path = add_text(layout, listing->folder);
	part->steps = reserve_array(layout, archive->step_count, sizeof *archive->steps);
	put(layout, part->steps.at, archive->steps, archive->step_count * sizeof *archive->steps);
	part->names = add_names(arena, layout, pack);
	part->imports = add_texts(layout, pack->import_paths.at, pack->import_paths.count);
	part->values = add_values(layout, &pack->info);
	if (failure)
		add_fault(layout, part, number, failure);
	part->files = add_files(layout, listing, number);
	part->size = layout->size;
	/* From the contents, not the record's serial, so that it holds across restarts. */
	part->revision = (hash_mix(layout->digest, part->archive.rest) | 1) + layout->files_digest;
}

struct view_pack *part_create(struct arena *arena, const struct listing *listing, uint32_t number,
                              const struct report *failure)
{
	struct view_pack measured = { 0 };
	struct layout layout = { 0 };
	lay_out(arena, &layout, &measured, listing, number, failure);
	layout.bytes = arena_alloc(arena, layout.size, 1);
	layout.digest = 0;
	struct view_pack *part = (void *)layout.bytes;
	lay_out(arena, &layout, part, listing, number, failure);
	return part;
}

struct view_pack *part_read(struct archive_cursor *cursor, const struct pack *pack, uint32_t number,
                            struct report *report)
{
	struct report own = { .arena = report->arena };
	struct listing listing;
	if (listing_gather(cursor, pack, &listing, &own))
		return part_create(report->arena, &listing, number, NULL);
	if (listing.lacked_resources) {
		report_fail(report, own.code, "%s", own.message);
		return NULL;
	}
	log_message(own.code == PACK_ERROR_STALE ? LOG_LEVEL_DEBUG : LOG_LEVEL_WARNING, "%s",
	            own.message);
	return part_create(report->arena, &listing, number, &own);
}

void part_renumber(struct view_pack *part, uint32_t number)
{
	char *at = (char *)part + part->files.at;
	for (uint32_t i = 0; i < part->files.count; i++) {
		struct pack_entry *entry = (void *)at;
		entry->pack = number;
		at += (size_t)entry->units * VIEW_UNIT;
	}
}
