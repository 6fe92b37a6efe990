#include "daemon/store/repository/payload.h"

#include "daemon/index/catalog/scan_path.h"
#include "daemon/index/formats/formats.h"
#include "daemon/store/archive/naming.h"
#include "daemon/store/archive/repack.h"
#include "daemon/store/disk/paths.h"
#include "daemon/store/disk/staged_tree.h"

#include <string.h>

#define PLAIN_FORMAT "pack"

struct index_file payload_describe(struct arena *arena, const pack_array *packs,
                                   const char *version)
{
	const struct pack *pack = packs->at[0];
	const struct format *format = pack->site.format;
	if (!format)
		return (struct index_file){ pack_file_name(arena, file_stem(packs), version),
			                    .format = PLAIN_FORMAT };
	const char *given = path_name(pack->site.path),
		   *suffix = format->shape == SHAPE_FOLDER ? "" : strrchr(given, '.');
	/* A file that holds itself has its name in its contents, and so in a lock. */
	if (format->shape == SHAPE_FILE && strcmp(version, pack->version_text) == 0)
		return (struct index_file){ given, .format = format->name };
	const char *name = pack_file_name(arena, *suffix ? file_stem(packs) : pack->id.text,
	                                  strcmp(version, "0") == 0 ? NULL : version);
	return (struct index_file){
		arena_printf(arena, "%.*s%s", (int)(strlen(name) - strlen(".pack")), name, suffix),
		.format = format->name
	};
}

bool payload_write(const pack_array *packs, enum clutter_policy clutter, const struct staged *to,
                   struct report *report)
{
	const char *path = packs->at[0]->site.path;
	struct plain_file file;
	pack_array as_plain = { 0 };
	if (!path_is_folder(path))
		return plain_file_open(&file, path, report) && repack_file(&file, to, report);
	/* As one pack, a modpack's ZIP has its mods' folders as they are. */
	if (packs->at[0]->site.format && !scan_pack(path, NULL, &as_plain, report))
		return false;
	return folder_zip_write(as_plain.count ? &as_plain : packs, clutter, to, report);
}

const struct staged *payload_open(const struct repo_job *job, const struct index_file *file,
                                  const struct staged *bytes, struct report *report)
{
	const struct format *format = format_named(file->format);
	if (!format || format->shape != SHAPE_FOLDER)
		return bytes;
	const struct zip_source source = { .fd = bytes->fd, .size = stamp_at(bytes->path).size };
	struct input zip = { 0 };
	if (!input_open_zip(&zip, source, file->name,
	                    unpack_limit_for(bytes->folder, report->arena), report))
		return NULL;
	const struct layout_pack whole = { "", zip.entries.at, zip.entries.count,
		                           .format = format };
	const struct staged *tree =
		staged_tree_create(job->report->arena, bytes->folder, job->state_folder, report);
	return tree && repack_tree(&zip, &whole, tree, report) ? tree : NULL;
}

bool payload_scan(const struct index_file *file, const struct staged *opened, pack_array *packs,
                  struct report *report)
{
	const struct format *format = format_named(file->format);
	if (!format && is_pack_name(file->name, strlen(file->name)))
		return scan_pack(opened->path, file->name, packs, report);
	return (format &&
	        scan_mod(opened->path, file->name, format_bit(format), packs, report->arena)) ||
	       report_fail(report, PACK_ERROR_REFUSED, "%s is not of the format %s", file->name,
	                   file->format);
}

bool payload_suits(const struct index_entry *entry, unsigned formats, struct report *report)
{
	const char *name = entry->file.format;
	const struct format *format = format_named(name);
	if (format ? formats & format_bit(format) : strcmp(name, PLAIN_FORMAT) == 0)
		return true;
	if (!format)
		return report_fail(report, PACK_ERROR_REFUSED,
		                   "%s has the format %s, which this release does not know\n  try: "
		                   "a newer packd",
		                   entry->id, name);
	return report_fail(report, PACK_ERROR_REFUSED,
	                   "%s has the format %s, which this workspace does not read, so nothing "
	                   "was fetched\n  try: formats <%s> in packd.conf",
	                   entry->id, name,
	                   formats_text(report->arena, formats | format_bit(format), ", "));
}
