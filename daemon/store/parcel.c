#include "daemon/store/parcel.h"

#include "daemon/index/catalog/scan.h"
#include "daemon/store/folder_zip.h"
#include "daemon/store/foreign.h"
#include "daemon/store/inner.h"
#include "daemon/store/layout.h"
#include "daemon/store/paths.h"
#include "daemon/store/vet.h"
#include "daemon/store/zip_writer.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

/* What was given, as a ZIP. */
struct origin_zip {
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

static struct zip_source source_of(const struct plain_file *file)
{
	return (struct zip_source){ .fd = file->fd, .size = file->stamp.size };
}

/* By its start, as a tar may end in a ZIP; by its end for a self-extracting one. */
static bool is_zip(const struct plain_file *file)
{
	char start[512] = { 0 };
	struct zip_directory directory;
	const struct zip_source source = source_of(file);
	if (read_at(file->fd, start, sizeof start, 0) < 0 || memcmp(start + 257, "ustar", 5) == 0)
		return memcmp(start, "PK\3\4", 4) == 0;
	return memcmp(start, "PK", 2) == 0 || zip_find_directory(&source, &directory, NULL);
}

static bool open_origin(struct delivery *delivery, struct origin_zip *origin, struct report *report)
{
	const char *path = origin->path;
	struct stat status;
	if (stat(path, &status) != 0)
		return report_fail(
			report, errno == ENOENT ? PACK_ERROR_REFUSED : PACK_ERROR_IO,
			"cannot install %s: %s\n"
			"  try: give the path of a folder, or of a ZIP, tar or 7z archive",
			path, strerror(errno));
	if (S_ISDIR(status.st_mode)) {
		origin->from_folder = staged_create(delivery->arena, delivery->folder, report);
		return origin->from_folder &&
		       scan_pack(path, NULL, &origin->folder_packs, report) &&
		       vet_folder(&origin->folder_packs, report) &&
		       folder_zip_write(&origin->folder_packs, origin->from_folder, report) &&
		       plain_file_open(&origin->file, origin->from_folder->path, report);
	}
	if (!plain_file_open(&origin->file, path, report))
		return false;
	if (is_zip(&origin->file))
		return true;
	origin->converted = true;
	const struct staged *zip = staged_create(report->arena, delivery->folder, report);
	return zip && foreign_to_zip(origin->file.fd, path, zip, delivery->allowance, report) &&
	       plain_file_open(&origin->file, zip->path, report);
}

static bool zip_portion(const struct incoming *zip, const struct portion *portion,
                        const struct staged *to, struct report *report)
{
	struct zip_job job = { .task = "packing" };
	for (size_t i = 0; i < portion->count; i++)
		job.total += portion->entries[i].is_folder ? 0 : portion->entries[i].entry.size;
	struct zip_writer *writer = zip_writer_open(to, job, report);
	struct report *inner = inner_open(report);
	for (size_t i = 0; writer && i < portion->count; i++) {
		const struct incoming_entry *entry = &portion->entries[i];
		const char *name = entry->path + strlen(portion->path);
		name += *name == '/';
		/* Of entries with one name the last counts, as when a tar is appended to. */
		if (!*name || entry_is_litter(name) ||
		    (i + 1 < portion->count && strcmp(entry->path, entry[1].path) == 0))
			continue;
		const bool ok =
			entry->is_folder
				? zip_writer_begin(writer, arena_path(inner->arena, name, ""), 0)
				: zip_writer_begin(writer, name, entry->entry.size) &&
					  incoming_read(zip, entry, zip_writer_add, writer, inner);
		if (!inner_end(inner, report, ok))
			return false;
	}
	return writer && zip_writer_finish(writer);
}

static bool stage_portion(struct delivery *delivery, const struct origin_zip *origin,
                          const struct incoming *zip, const struct portion *portion,
                          struct parcel *parcel, struct report *report)
{
	const bool as_it_is = !*portion->path && !origin->converted;
	if (as_it_is && origin->from_folder) {
		parcel->zip = origin->from_folder;
		return true;
	}
	parcel->zip = staged_create(delivery->arena, delivery->folder, report);
	if (!parcel->zip)
		return false;
	struct copy copy = { parcel->zip, report, 0, origin->file.stamp.size };
	if (as_it_is)
		return plain_file_read(&origin->file, copy_block, &copy, report);
	const struct incoming_entry *first = portion->entries;
	if (!portion->wrapped || first->is_folder || strcmp(first->path, portion->path) != 0)
		return zip_portion(zip, portion, parcel->zip, report);
	copy.total = first->entry.size;
	return incoming_read(zip, first, copy_block, &copy, report);
}

static const char *choose_name(const struct delivery *delivery, const struct origin_zip *origin,
                               const struct portion *portion)
{
	struct arena *arena = delivery->arena;
	const char *name = portion->wrapped ? arena_text(arena, path_name(portion->path))
	                                    : layout_pack_name(path_name(origin->path),
	                                                       origin->from_folder, arena);
	if (delivery->id)
		return pack_file_name(arena, delivery->id, file_name_version(arena, name));
	const char *prefix = portion->wrapped ? NULL : site_from_names(arena, origin->path).prefix;
	return prefix ? arena_printf(arena, "%s.%s", prefix, name) : name;
}

static bool check_name(const struct delivery *delivery, const struct parcel *parcel,
                       const struct pack *pack, struct report *report)
{
	const char *fault = id_fault(pack->id.text);
	if (!fault && is_litter(parcel->name, strlen(parcel->name)))
		fault = "comes from a hidden name";
	if (!fault && strlen(parcel->name) > NAME_MAX)
		fault = "is too long for a file name";
	if (fault && !(delivery->id && pack->invalid))
		return report_fail(report, PACK_ERROR_REFUSED,
		                   "%s cannot be installed: its id \"%s\" %s\n"
		                   "  try: name it with --id, as in --id org.example.mod",
		                   parcel->shown, pack->id.text, fault);
	const struct name asked =
		name_of(report->arena, delivery->id ? delivery->id : pack->id.text);
	return pack->invalid || name_same(&asked, &pack->id) ||
	       report_fail(report, PACK_ERROR_REFUSED,
	                   "%s cannot be installed as %s: its Info sets the ID %s\n"
	                   "  try: install it without --id",
	                   parcel->shown, delivery->id, pack->id.text);
}

static bool check_parcel(struct delivery *delivery, const struct origin_zip *origin,
                         struct parcel *parcel, struct report *report)
{
	struct plain_file file;
	pack_array packs = { 0 };
	if (!plain_file_open(&file, parcel->zip->path, report) ||
	    !incoming_audit(source_of(&file), parcel->shown, &delivery->allowance, report) ||
	    !scan_pack(parcel->zip->path, parcel->name, &packs, report))
		return false;
	if (!check_name(delivery, parcel, packs.at[0], report))
		return false;
	LIST_EACH (pack, &packs)
		LIST_ADD(delivery->arena, &parcel->packs,
		         arena_own_pack(delivery->arena, pack_retain(*pack)));
	return vet_arrival(&packs, parcel->zip, parcel->shown, report) &&
	       (parcel->zip != origin->from_folder ||
	        folder_zip_compare(&origin->folder_packs, &packs, report));
}

bool delivery_add(struct delivery *delivery, const char *path, struct report *report)
{
	struct origin_zip origin = { .path = path };
	struct incoming zip;
	if (!open_origin(delivery, &origin, report) ||
	    !incoming_open(&zip, source_of(&origin.file), path, delivery->allowance, report))
		return false;
	struct layout layout = { 0 };
	if (is_pack_name(path_name(path), strlen(path_name(path))) && !origin.converted)
		LIST_ADD(report->arena, &layout.portions, (struct portion){ .path = "" });
	else if (!zip.entries.count)
		return report_fail(report, PACK_ERROR_REFUSED,
		                   "%s is empty\n  try: see that it is the right one", path);
	else
		layout = layout_of(&zip, report->arena);
	if (delivery->id && layout.portions.count > 1)
		return report_fail(
			report, PACK_ERROR_USAGE,
			"--id names one pack, but %s holds %zu\n  try: install it without --id",
			path, layout.portions.count);
	if (layout.left_out.count)
		report_notice(report, "%s: left out what is in none of its packs: %s", path,
		              texts_join(report->arena, &layout.left_out, ", ", 5));
	struct report *inner = inner_open(report);
	LIST_EACH (portion, &layout.portions) {
		struct parcel parcel = { path, path,
			                 .name = choose_name(delivery, &origin, portion) };
		if (*portion->path)
			parcel.shown = arena_path(delivery->arena, path, portion->path);
		const bool ok = stage_portion(delivery, &origin, &zip, portion, &parcel, inner) &&
		                check_parcel(delivery, &origin, &parcel, inner);
		if (!inner_end(inner, report, ok))
			return false;
		LIST_ADD(delivery->arena, &delivery->parcels, parcel);
	}
	return true;
}
