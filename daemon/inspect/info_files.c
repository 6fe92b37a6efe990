#include "daemon/inspect/info_files.h"

#include "daemon/index/archive/listing.h"
#include "daemon/support/map.h"

static text_list sources_of(struct arena *arena, const struct info *info)
{
	text_list paths = { 0 };
	if (info->file)
		LIST_ADD(arena, &paths, info->file);
	for (size_t i = 0; i < info->count; i++)
		if (info->values[i].origin.file)
			LIST_ADD(arena, &paths, info->values[i].origin.file);
	/* A problem without a line may be about any file of the pack. */
	LIST_EACH (problem, &info->problems)
		if (problem->origin.line)
			LIST_ADD(arena, &paths, problem->origin.file);
	return paths;
}

static bool add_block(void *bytes, const void *block, size_t size)
{
	buffer_add(bytes, block, size);
	buffer_check(bytes);
	return true;
}

bool info_files_read(const struct pack *pack, info_file_list *files, struct report *report)
{
	struct arena *arena = report->arena;
	const text_list paths = sources_of(arena, &pack->info);
	struct listing listing;
	if (paths.count && !listing_open(pack, &listing, report))
		return false;
	struct map seen = { 0 };
	LIST_EACH (path, &paths) {
		const struct listed_file *file = listing_find(&listing, name_of(arena, *path).key);
		if (!file || !map_add(arena, &seen, file->key))
			continue;
		if (file->size > INFO_BYTE_LIMIT)
			return report_fail(
				report, PACK_ERROR_REFUSED,
				"%s in %s is larger than the limit of %d MiB for an Info",
				file->path, pack->site.path, INFO_BYTE_LIMIT >> 20);
		const struct info_file read = { file->path, arena_buffer(arena) };
		if (!listing_read(&listing, file, add_block, read.bytes, report))
			return false;
		LIST_ADD(arena, files, read);
	}
	return true;
}
