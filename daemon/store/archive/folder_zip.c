#include "daemon/store/archive/folder_zip.h"

#include "daemon/index/archive/listing.h"
#include "daemon/index/archive/stray_names.h"
#include "daemon/store/archive/zip_writer.h"
#include "daemon/store/disk/plain_file.h"
#include "daemon/support/subreport.h"

#include <string.h>

struct folder_zip {
	struct zip_writer *writer;
	enum clutter_policy clutter;
	uint64_t size;
	bool modes_differ; /* some file is not executable */
};

static int compare_paths(const void *a, const void *b)
{
	return strcmp((*(const struct pack *const *)a)->site.path,
	              (*(const struct pack *const *)b)->site.path);
}

pack_array packs_by_path(struct arena *arena, const pack_array *packs)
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

bool is_zip_on_disk(const struct pack *pack)
{
	return pack->site.archived && !pack->site.path[pack->site.disk_length];
}

static bool is_included(enum clutter_policy clutter, const struct listed_file *file)
{
	return clutter == KEEP_CLUTTER || !is_clutter(file->path);
}

static bool measure(struct folder_zip *work, const struct pack *pack, struct report *report)
{
	struct stat status;
	if (is_zip_on_disk(pack) && stat(pack->site.path, &status) == 0)
		work->size += (uint64_t)status.st_size;
	if (pack->site.archived)
		return true;
	struct listing listing;
	if (!listing_open(pack, &listing, report))
		return false;
	LIST_EACH (file, &listing.files) {
		if (!is_included(work->clutter, file))
			continue;
		work->size += file->size;
		work->modes_differ |= !file->executable;
	}
	return true;
}

static bool add_zip(struct zip_writer *writer, const struct pack *pack, const char *name,
                    struct report *report)
{
	struct plain_file file;
	return plain_file_open(&file, pack->site.path, report) &&
	       zip_writer_begin(writer, name, file.stamp.size, false) &&
	       plain_file_read(&file, zip_writer_add, writer, report);
}

static bool starts_as_program(const struct pack *pack, const struct listed_file *file,
                              struct arena *arena)
{
	char start[4] = { 0 };
	const int fd = pack_file_open(
		arena_path(arena, pack->site.path, file->disk_path ? file->disk_path : file->path),
		0, NULL);
	const bool has_start = fd >= 0 && read_at(fd, start, sizeof start, 0) > 0;
	close_quietly(fd);
	return has_start && (memcmp(start, "#!", 2) == 0 || memcmp(start, "\177ELF", 4) == 0);
}

static bool add_folder(const struct folder_zip *work, const struct pack *pack, const char *name,
                       struct report *report)
{
	struct listing listing;
	/* The folder has an entry of its own, as a pack may be empty. */
	if (!listing_open(pack, &listing, report) ||
	    (*name &&
	     !zip_writer_begin(work->writer, arena_path(report->arena, name, ""), 0, false)))
		return false;
	LIST_EACH (file, &listing.files) {
		if (!is_included(work->clutter, file))
			continue;
		/* On FAT and on Windows shares every file is executable, so there the contents
		 * decide. */
		const bool executable =
			file->executable &&
			(work->modes_differ || starts_as_program(pack, file, report->arena));
		if (!zip_writer_begin(work->writer, arena_path(report->arena, name, file->path),
		                      file->size, executable) ||
		    !listing_read(&listing, file, zip_writer_add, work->writer, report))
			return false;
	}
	return true;
}

bool folder_zip_write(const pack_array *packs, enum clutter_policy clutter,
                      const struct staged *zip, struct report *report)
{
	const pack_array sorted = packs_by_path(report->arena, packs);
	struct report *sub = subreport_open(report);
	struct folder_zip work = { .clutter = clutter };
	LIST_EACH (pack, &sorted)
		if (!subreport_merge(sub, report, measure(&work, *pack, sub)))
			return false;
	work.writer = zip_writer_open(
		zip, (struct zip_job){ .task = "packing", .total = work.size }, report);
	if (!work.writer)
		return false;
	LIST_EACH (pack, &sorted) {
		const char *name = relative_path(packs, *pack);
		bool ok = true;
		if (is_zip_on_disk(*pack))
			ok = add_zip(work.writer, *pack, name, sub);
		else if (!(*pack)->site.archived)
			ok = add_folder(&work, *pack, name, sub);
		if (!subreport_merge(sub, report, ok))
			return false;
	}
	return zip_writer_finish(work.writer);
}

static bool reads_differently(const char *path, struct report *report)
{
	return report_fail(report, PACK_ERROR_REFUSED,
	                   "%s would not be found in a ZIP under the same name\n"
	                   "  in a ZIP, a lone folder with an Info is taken for the pack\n"
	                   "  try: rename it, or give the pack around it an Info of its own",
	                   path);
}

static bool compare_files(const struct pack *pack, enum clutter_policy clutter,
                          const struct pack *zipped, struct archive_cursor *cursor,
                          struct report *report)
{
	struct listing before, after;
	if (!listing_open(pack, &before, report) ||
	    !listing_open_with(cursor, zipped, &after, report))
		return false;
	LIST_EACH (file, &before.files)
		if (is_included(clutter, file) && !listing_find(&after, file->key))
			return reads_differently(
				arena_path(report->arena, pack->site.path, file->path), report);
	return true;
}

bool folder_zip_compare(const pack_array *packs, enum clutter_policy clutter,
                        const pack_array *zipped, struct report *report)
{
	const pack_array before = packs_by_path(report->arena, packs);
	const pack_array after = packs_by_path(report->arena, zipped);
	struct report *sub = subreport_open(report);
	struct archive_cursor *cursor = archive_cursor_create(report->arena);
	for (size_t i = 0; i < before.count; i++) {
		const struct pack *pack = before.at[i];
		if (i == after.count ||
		    strcmp(relative_path(packs, pack), relative_path(zipped, after.at[i])) != 0)
			return reads_differently(pack->site.path, report);
		if (after.at[i]->invalid && !pack->invalid)
			return report_fail(report, PACK_ERROR_REFUSED,
			                   "%s would be invalid as a ZIP: %s\n  try: rename the "
			                   "file that it needs",
			                   pack->site.path, after.at[i]->invalid->message);
		if (!pack->site.archived &&
		    !subreport_merge(sub, report,
		                     compare_files(pack, clutter, after.at[i], cursor, sub)))
			return false;
	}
	return true;
}
