#include "daemon/store/folder_zip.h"

#include "daemon/index/archive/listing.h"
#include "daemon/store/plain_file.h"
#include "daemon/store/subreport.h"
#include "daemon/store/zip_writer.h"

#include <string.h>

static int compare_paths(const void *a, const void *b)
{
	return strcmp((*(const struct pack *const *)a)->site.path,
	              (*(const struct pack *const *)b)->site.path);
}

/* The outermost stays first. */
static pack_array by_path(struct arena *arena, const pack_array *packs)
{
	pack_array sorted = *packs;
	sorted.at = arena_copy(arena, packs->at, packs->count, sizeof *packs->at);
	LIST_SORT(&sorted, compare_paths);
	return sorted;
}

/* "" for the outermost. */
static const char *relative_path(const pack_array *packs, const struct pack *pack)
{
	const char *rest = pack->site.path + strlen(packs->at[0]->site.path);
	return rest + (*rest == '/');
}

static bool is_zip_on_disk(const struct pack *pack)
{
	return pack->site.archived && !pack->site.path[pack->site.disk_length];
}

static bool add_size(const struct pack *pack, uint64_t *total, struct report *report)
{
	struct stat status;
	if (is_zip_on_disk(pack) && stat(pack->site.path, &status) == 0)
		*total += (uint64_t)status.st_size;
	if (pack->site.archived)
		return true;
	struct listing listing;
	if (!listing_open(pack, &listing, report))
		return false;
	LIST_EACH (file, &listing.files)
		*total += file->size;
	return true;
}

static bool add_zip(struct zip_writer *writer, const struct pack *pack, const char *name,
                    struct report *report)
{
	struct plain_file file;
	return plain_file_open(&file, pack->site.path, report) &&
	       zip_writer_begin(writer, name, file.stamp.size) &&
	       plain_file_read(&file, zip_writer_add, writer, report);
}

static bool add_folder(struct zip_writer *writer, const struct pack *pack, const char *name,
                       struct report *report)
{
	struct listing listing;
	/* The folder has an entry of its own, as a pack may be empty. */
	if (!listing_open(pack, &listing, report) ||
	    (*name && !zip_writer_begin(writer, arena_path(report->arena, name, ""), 0)))
		return false;
	LIST_EACH (file, &listing.files) {
		if (!zip_writer_begin(writer, arena_path(report->arena, name, file->path),
		                      file->size) ||
		    !listing_read(&listing, file, zip_writer_add, writer, report))
			return false;
	}
	return true;
}

bool folder_zip_write(const pack_array *packs, const struct staged *zip, struct report *report)
{
	const pack_array sorted = by_path(report->arena, packs);
	struct report *sub = subreport_open(report);
	struct zip_job job = { .task = "packing" };
	LIST_EACH (pack, &sorted)
		if (!subreport_merge(sub, report, add_size(*pack, &job.total, sub)))
			return false;
	struct zip_writer *writer = zip_writer_open(zip, job, report);
	if (!writer)
		return false;
	LIST_EACH (pack, &sorted) {
		const char *name = relative_path(packs, *pack);
		bool ok = true;
		if (is_zip_on_disk(*pack))
			ok = add_zip(writer, *pack, name, sub);
		else if (!(*pack)->site.archived)
			ok = add_folder(writer, *pack, name, sub);
		if (!subreport_merge(sub, report, ok))
			return false;
	}
	return zip_writer_finish(writer);
}

static bool reads_differently(const char *path, struct report *report)
{
	return report_fail(report, PACK_ERROR_REFUSED,
	                   "%s would not be found in a ZIP under the same name\n"
	                   "  in a ZIP, a lone folder with an Info is taken for the pack\n"
	                   "  try: rename it, or give the pack around it an Info of its own",
	                   path);
}

static bool compare_files(const struct pack *pack, const struct pack *zipped,
                          struct archive_cursor *cursor, struct report *report)
{
	struct listing before, after;
	if (!listing_open(pack, &before, report) ||
	    !listing_open_with(cursor, zipped, &after, report))
		return false;
	LIST_EACH (file, &before.files)
		if (!listing_find(&after, file->key))
			return reads_differently(
				arena_path(report->arena, pack->site.path, file->path), report);
	return true;
}

bool folder_zip_compare(const pack_array *packs, const pack_array *zipped, struct report *report)
{
	const pack_array before = by_path(report->arena, packs);
	const pack_array after = by_path(report->arena, zipped);
	struct report *sub = subreport_open(report);
	struct archive_cursor *cursor = archive_cursor_create(report->arena);
	for (size_t i = 0; i < before.count; i++) {
		const struct pack *pack = before.at[i];
		if (i == after.count ||
		    strcmp(relative_path(packs, pack), relative_path(zipped, after.at[i])) != 0)
			return reads_differently(pack->site.path, report);
		if (!pack->site.archived &&
		    !subreport_merge(sub, report, compare_files(pack, after.at[i], cursor, sub)))
			return false;
	}
	return true;
}
