#include "daemon/store/batch.h"

#include "daemon/index/catalog/scan.h"
#include "daemon/store/convert.h"
#include "daemon/store/folder_zip.h"
#include "daemon/store/layout.h"
#include "daemon/store/paths.h"
#include "daemon/store/subreport.h"
#include "daemon/store/validate.h"
#include "daemon/store/zip_writer.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

/* What was given, as a ZIP. */
struct install_source {
	const char *path;
	struct plain_file file;  /* that ZIP: the file itself, or one made from it */
	bool converted;          /* from tar or 7z, and so not yet compressed */
	pack_array folder_packs; /* none unless it was a folder */
	const struct staged *from_folder;
};

struct copy {
	const struct staged *to;
	struct report *report;
	uint64_t done, total;
};

static bool copy_block(void *context, const void *bytes, size_t size)
{
	struct copy *copy = context;
	copy->done += size;
	return (write_all(copy->to->fd, bytes, size) || staged_fail(copy->to, copy->report)) &&
	       report_progress(copy->report, "copying", copy->done, copy->total);
}

static struct zip_source bytes_of(const struct plain_file *file)
{
	return (struct zip_source){ .fd = file->fd, .size = file->stamp.size };
}

/* By its start, as a tar may end in a ZIP; by its end for a self-extracting one. */
static bool is_zip(const struct plain_file *file)
{
	char start[512] = { 0 };
	struct zip_directory directory;
	const struct zip_source bytes = bytes_of(file);
	if (read_at(file->fd, start, sizeof start, 0) < 0 || memcmp(start + 257, "ustar", 5) == 0)
		return memcmp(start, "PK\3\4", 4) == 0;
	return memcmp(start, "PK", 2) == 0 || zip_find_directory(&bytes, &directory, NULL);
}

static bool open_source(struct batch *batch, struct install_source *source, struct report *report)
{
	const char *path = source->path;
	struct stat status;
	if (stat(path, &status) != 0)
		return report_fail(
			report, errno == ENOENT ? PACK_ERROR_REFUSED : PACK_ERROR_IO,
			"cannot install %s: %s\n"
			"  try: give the path of a folder, or of a ZIP, tar or 7z archive",
			path, strerror(errno));
	if (S_ISDIR(status.st_mode)) {
		source->from_folder = staged_create(batch->arena, batch->folder, report);
		return source->from_folder &&
		       scan_pack(path, NULL, &source->folder_packs, report) &&
		       validate_folder(&source->folder_packs, report) &&
		       folder_zip_write(&source->folder_packs, source->from_folder, report) &&
		       plain_file_open(&source->file, source->from_folder->path, report);
	}
	if (!plain_file_open(&source->file, path, report))
		return false;
	if (is_zip(&source->file))
		return true;
	source->converted = true;
	const struct staged *zip = staged_create(report->arena, batch->folder, report);
	return zip && convert_to_zip(source->file.fd, path, zip, batch->limit, report) &&
	       plain_file_open(&source->file, zip->path, report);
}

static bool repack(const struct input_zip *zip, const struct layout_pack *found,
                   const struct staged *to, struct report *report)
{
	struct zip_job job = { .task = "packing" };
	for (size_t i = 0; i < found->count; i++)
		job.total += found->entries[i].is_folder ? 0 : found->entries[i].entry.size;
	struct zip_writer *writer = zip_writer_open(to, job, report);
	struct report *sub = subreport_open(report);
	for (size_t i = 0; writer && i < found->count; i++) {
		const struct input_entry *entry = &found->entries[i];
		const char *name = entry->path + strlen(found->path);
		name += *name == '/';
		/* Of entries with one name the last counts, as when a tar is appended to. */
		if (!*name || entry_is_litter(name) ||
		    (i + 1 < found->count && strcmp(entry->path, entry[1].path) == 0))
			continue;
		const bool ok =
			entry->is_folder
				? zip_writer_begin(writer, arena_path(sub->arena, name, ""), 0)
				: zip_writer_begin(writer, name, entry->entry.size) &&
					  input_zip_read(zip, entry, zip_writer_add, writer, sub);
		if (!subreport_merge(sub, report, ok))
			return false;
	}
	return writer && zip_writer_finish(writer);
}

static bool stage_pack(struct batch *batch, const struct install_source *source,
                       const struct input_zip *zip, const struct layout_pack *found,
                       struct staged_pack *item, struct report *report)
{
	const bool as_it_is = !*found->path && !source->converted;
	if (as_it_is && source->from_folder) {
		item->zip = source->from_folder;
		return true;
	}
	item->zip = staged_create(batch->arena, batch->folder, report);
	if (!item->zip)
		return false;
	struct copy copy = { item->zip, report, 0, source->file.stamp.size };
	if (as_it_is)
		return plain_file_read(&source->file, copy_block, &copy, report);
	const struct input_entry *first = found->entries;
	if (!found->wrapped || first->is_folder || strcmp(first->path, found->path) != 0)
		return repack(zip, found, item->zip, report);
	copy.total = first->entry.size;
	return input_zip_read(zip, first, copy_block, &copy, report);
}

static const char *choose_name(const struct batch *batch, const struct install_source *source,
                               const struct layout_pack *found)
{
	struct arena *arena = batch->arena;
	const char *name = found->wrapped ? arena_text(arena, path_name(found->path))
	                                  : layout_pack_name(path_name(source->path),
	                                                     source->from_folder, arena);
	if (batch->id)
		return pack_file_name(arena, batch->id, file_name_version(arena, name));
	const char *prefix = found->wrapped ? NULL : site_from_names(arena, source->path).prefix;
	return prefix ? arena_printf(arena, "%s.%s", prefix, name) : name;
}

static bool check_name(const struct batch *batch, const struct staged_pack *item,
                       const struct pack *pack, struct report *report)
{
	const char *fault = id_fault(pack->id.text);
	if (!fault && is_litter(item->name, strlen(item->name)))
		fault = "comes from a hidden name";
	if (!fault && strlen(item->name) > NAME_MAX)
		fault = "is too long for a file name";
	if (fault && !(batch->id && pack->invalid))
		return report_fail(report, PACK_ERROR_REFUSED,
		                   "%s cannot be installed: its id \"%s\" %s\n"
		                   "  try: name it with --id, as in --id org.example.mod",
		                   item->shown, pack->id.text, fault);
	const struct name asked = name_of(report->arena, batch->id ? batch->id : pack->id.text);
	return pack->invalid || name_same(&asked, &pack->id) ||
	       report_fail(report, PACK_ERROR_REFUSED,
	                   "%s cannot be installed as %s: its Info sets the ID %s\n"
	                   "  try: install it without --id",
	                   item->shown, batch->id, pack->id.text);
}

static bool check_staged(struct batch *batch, const struct install_source *source,
                         struct staged_pack *item, struct report *report)
{
	struct plain_file file;
	pack_array packs = { 0 };
	if (!plain_file_open(&file, item->zip->path, report) ||
	    !input_zip_verify(bytes_of(&file), item->shown, &batch->limit, report) ||
	    !scan_pack(item->zip->path, item->name, &packs, report))
		return false;
	if (!check_name(batch, item, packs.at[0], report))
		return false;
	LIST_EACH (pack, &packs)
		LIST_ADD(batch->arena, &item->packs,
		         arena_own_pack(batch->arena, pack_retain(*pack)));
	return validate_for_install(&packs, item->zip, item->shown, report) &&
	       (item->zip != source->from_folder ||
	        folder_zip_compare(&source->folder_packs, &packs, report));
}

bool batch_add(struct batch *batch, const char *path, struct report *report)
{
	struct install_source source = { .path = path };
	struct input_zip zip;
	if (!open_source(batch, &source, report) ||
	    !input_zip_open(&zip, bytes_of(&source.file), path, batch->limit, report))
		return false;
	struct layout layout = { 0 };
	if (is_pack_name(path_name(path), strlen(path_name(path))) && !source.converted)
		LIST_ADD(report->arena, &layout.packs, (struct layout_pack){ .path = "" });
	else if (!zip.entries.count)
		return report_fail(report, PACK_ERROR_REFUSED,
		                   "%s is empty\n  try: see that it is the right one", path);
	else
		layout = layout_of(&zip, report->arena);
	if (batch->id && layout.packs.count > 1)
		return report_fail(
			report, PACK_ERROR_USAGE,
			"--id names one pack, but %s holds %zu\n  try: install it without --id",
			path, layout.packs.count);
	if (layout.left_out.count)
		report_notice(report, "%s: left out what is in none of its packs: %s", path,
		              texts_join(report->arena, &layout.left_out, ", ", 5));
	struct report *sub = subreport_open(report);
	LIST_EACH (found, &layout.packs) {
		struct staged_pack item = { path, path,
			                    .name = choose_name(batch, &source, found) };
		if (*found->path)
			item.shown = arena_path(batch->arena, path, found->path);
		const bool ok = stage_pack(batch, &source, &zip, found, &item, sub) &&
		                check_staged(batch, &source, &item, sub);
		if (!subreport_merge(sub, report, ok))
			return false;
		LIST_ADD(batch->arena, &batch->items, item);
	}
	return true;
}
