#include "daemon/store/batch.h"

#include "daemon/index/archive/stray_names.h"
#include "daemon/index/catalog/scan_path.h"
#include "daemon/store/archive/extract.h"
#include "daemon/store/archive/folder_zip.h"
#include "daemon/store/archive/mod_layout.h"
#include "daemon/store/archive/naming.h"
#include "daemon/store/archive/repack.h"
#include "daemon/store/disk/paths.h"
#include "daemon/store/disk/staged_tree.h"
#include "daemon/store/validate.h"
#include "daemon/support/subreport.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

enum { FILES_NAMED = 5 };

/* The file or folder that was given. */
struct install_source {
	const char *path;
	struct input input;
	struct plain_file file;           /* the file itself, or the ZIP made of the folder */
	const struct staged *from_folder; /* that ZIP; NULL unless it was a folder */
	pack_array folder_packs;
	const struct format *format; /* of a file that is a mod as it is */
};

static struct zip_source bytes_of(const struct plain_file *file)
{
	return (struct zip_source){ .fd = file->fd, .size = file->stamp.size };
}

static bool open_zip(const struct batch *batch, struct install_source *source,
                     struct report *report)
{
	return input_open_zip(&source->input, bytes_of(&source->file), source->path, batch->limit,
	                      report);
}

static bool open_folder(struct batch *batch, struct install_source *source, struct report *report)
{
	source->from_folder = staged_create(batch->arena, batch->folder, report);
	return source->from_folder &&
	       scan_pack(source->path, NULL, &source->folder_packs, report) &&
	       validate_folder(&source->folder_packs, &batch->warnings, report) &&
	       folder_zip_write(&source->folder_packs, KEEP_CLUTTER, source->from_folder, report) &&
	       plain_file_open(&source->file, source->from_folder->path, report) &&
	       open_zip(batch, source, report);
}

/* A tar may start with a file named "PK", and end in a ZIP. */
static bool open_file(const struct batch *batch, struct install_source *source,
                      struct report *report)
{
	char start[512] = { 0 };
	if (!plain_file_open(&source->file, source->path, report))
		return false;
	source->format =
		mod_format_of_download(batch->catalog->config.formats, path_name(source->path));
	if (source->format && source->format->shape == SHAPE_FILE)
		return true;
	if (read_at(source->file.fd, start, sizeof start, 0) < 0)
		return report_errno(report, "cannot read %s", source->path);
	const struct zip_source bytes = bytes_of(&source->file);
	struct zip_directory directory = { 0 };
	const bool is_tar = memcmp(start + 257, "ustar", 5) == 0;
	if (memcmp(start, "PK\3\4", 4) == 0 ||
	    (!is_tar && zip_find_directory(&bytes, &directory, NULL)))
		return open_zip(batch, source, report);
	const struct staged *spool = staged_create(report->arena, batch->folder, report);
	if (spool && extract_archive(&source->file, spool, batch->limit, &source->input, report))
		return true;
	if (report->message)
		return false;
	if (directory.prefix)
		return open_zip(batch, source, report); /* for its refusal */
	const struct format *unset = format_of_file(ALL_FORMATS, path_name(source->path));
	if (unset && unset->shape == SHAPE_FILE)
		return report_fail(
			report, PACK_ERROR_REFUSED,
			"%s is a pack only with formats <%s> in packd.conf\n"
			"  try: adding that, or packctl init --formats %s if there is no such file",
			source->path, unset->name, unset->name);
	return report_fail(report, PACK_ERROR_REFUSED,
	                   "%s is not a ZIP, tar or 7z archive\n"
	                   "  try: unpack it with another tool, and install the folder",
	                   source->path);
}

static bool open_source(struct batch *batch, struct install_source *source, struct report *report)
{
	struct stat status;
	if (stat(source->path, &status) != 0)
		return report_fail(
			report, errno == ENOENT ? PACK_ERROR_REFUSED : PACK_ERROR_IO,
			"cannot install %s: %s\n"
			"  try: give the path of a folder, or of a ZIP, tar or 7z archive",
			source->path, strerror(errno));
	return S_ISDIR(status.st_mode) ? open_folder(batch, source, report)
	                               : open_file(batch, source, report);
}

static bool stage_pack(struct batch *batch, const struct install_source *source,
                       const struct layout_pack *found, struct staged_pack *item,
                       struct report *report)
{
	if (found->format && found->format->shape == SHAPE_FOLDER) {
		item->staged = staged_tree_create(batch->arena, batch->folder, batch->state_folder,
		                                  report);
		return item->staged && repack_tree(&source->input, found, item->staged, report);
	}
	const bool as_it_is = !*found->path && !source->input.unpacked;
	if (as_it_is && source->from_folder) {
		item->staged = source->from_folder;
		return true;
	}
	item->staged = staged_create(batch->arena, batch->folder, report);
	return item->staged &&
	       (as_it_is ? repack_file(&source->file, item->staged, report)
	                 : repack_entries(&source->input, found, item->staged, report));
}

/* The name that the source gives, before its Info is read. */
static const char *first_name(struct batch *batch, const struct install_source *source,
                              const struct layout_pack *found)
{
	struct arena *arena = batch->arena;
	const char *given =
		arena_text(arena, path_name(found->has_own_name ? found->path : source->path));
	if (found->format)
		return mod_file_name(found->format, given, batch->id, arena);
	bool was_cut;
	const char *name =
		pack_name_for(given, found->has_own_name || source->from_folder, &was_cut, arena);
	if (batch->id)
		return pack_file_name(arena, batch->id, file_name_version(arena, name));
	if (was_cut)
		messages_printf(batch->notes, "suffix",
		                "%s is taken for %s: the rest of its name comes from downloading "
		                "or copying it",
		                given, name);
	if (found->has_own_name)
		return name;
	/* "master.zip" has "t.a-master/Info". */
	const char *folder = path_name(found->path);
	const char *after_folder = arena_printf(
		arena, "%.*s.pack", (int)without_likely_suffix(folder, strlen(folder)), folder);
	if (*folder && !is_telling_name(name, arena) && is_telling_name(after_folder, arena))
		return after_folder;
	const char *prefix = site_from_names(arena, source->path).prefix;
	return prefix ? arena_printf(arena, "%s.%s", prefix, name) : name;
}

/* Scans the staged ZIP under the name that it will have. */
static bool scan_and_name(struct batch *batch, struct staged_pack *item, bool deliberate,
                          pack_array *packs, struct report *report)
{
	if (!scan_pack(item->staged->path, item->name, packs, report))
		return false;
	if (batch->id)
		return true;
	const char *doubt =
		doubt_about_name(packs->at[0], deliberate, batch->catalog, report->arena);
	if (doubt)
		messages_printf(&batch->warnings, "doubtful id", "%s: warning: %s", item->shown,
		                doubt);
	const char *better =
		name_from_id(packs, item->name, deliberate, batch->catalog, report->arena);
	if (!better)
		return true;
	item->name = arena_text(batch->arena, better);
	packs->count = 0;
	return scan_pack(item->staged->path, item->name, packs, report);
}

/* A folder is named after its id, so that a new version takes the place of the old. */
static bool scan_and_name_mod(struct batch *batch, struct staged_pack *item,
                              const struct format *format, pack_array *packs, struct report *report)
{
	if (!scan_mod(item->staged->path, item->name, format_bit(format), packs, report->arena))
		return report_fail(report, PACK_ERROR_REFUSED,
		                   "%s cannot be installed as %s\n  try: name it with --id",
		                   item->shown, item->name);
	if (format->shape == SHAPE_FOLDER &&
	    !is_pack_name(packs->at[0]->id.text, strlen(packs->at[0]->id.text)))
		item->name = arena_text(batch->arena, packs->at[0]->id.text);
	return true;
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

static bool verify_staged(struct batch *batch, const struct staged_pack *item,
                          struct report *report)
{
	struct plain_file file;
	return plain_file_open(&file, item->staged->path, report) &&
	       input_verify_zip(bytes_of(&file), item->shown, &batch->limit, report);
}

static bool check_staged(struct batch *batch, const struct install_source *source,
                         const struct format *format, bool deliberate, struct staged_pack *item,
                         struct report *report)
{
	pack_array packs = { 0 };
	if (((!format || format->shape == SHAPE_ZIP) && !verify_staged(batch, item, report)) ||
	    !(format ? scan_and_name_mod(batch, item, format, &packs, report)
	             : scan_and_name(batch, item, deliberate, &packs, report)) ||
	    !check_name(batch, item, packs.at[0], report))
		return false;
	LIST_EACH (pack, &packs)
		LIST_ADD(batch->arena, &item->packs,
		         arena_own_pack(batch->arena, pack_retain(*pack)));
	return validate_for_install(&packs, &batch->catalog->config, item->staged, item->shown,
	                            &batch->warnings, report) &&
	       (item->staged != source->from_folder ||
	        folder_zip_compare(&source->folder_packs, KEEP_CLUTTER, &packs, report));
}

/* A ZIP that wraps no mods or packs is a mod as it is, if ZIPs are. */
static struct layout layout_with_mods(const struct install_source *source, unsigned formats,
                                      struct arena *arena)
{
	struct layout layout = mod_layout_of(&source->input, formats, arena);
	if (layout.packs.count)
		return layout;
	layout = layout_of(&source->input, arena);
	if (!source->from_folder && !source->input.unpacked && !*layout.packs.at->path)
		layout.packs.at->format = format_of_file(formats, path_name(source->path));
	return layout;
}

static bool find_layout(struct batch *batch, const struct install_source *source,
                        struct layout *layout, struct report *report)
{
	const char *path = source->path, *name = path_name(path);
	*layout = (struct layout){ 0 };
	if ((source->format || is_pack_name(name, strlen(name))) && !source->input.unpacked)
		LIST_ADD(report->arena, &layout->packs,
		         (struct layout_pack){ .path = "", .format = source->format });
	else if (!source->input.entries.count)
		return report_fail(report, PACK_ERROR_REFUSED,
		                   "%s is empty\n  try: see that it is the right one", path);
	else
		*layout = layout_with_mods(source, batch->catalog->config.formats, report->arena);
	if (batch->id && layout->packs.count > 1)
		return report_fail(
			report, PACK_ERROR_USAGE,
			"--id names one pack, but %s holds %zu\n  try: install it without --id",
			path, layout->packs.count);
	if (layout->left_out.count)
		messages_printf(batch->notes, "left out",
		                "%s: left out what is in none of its packs: %s", path,
		                texts_join(report->arena, &layout->left_out, ", ", FILES_NAMED));
	/* For a ZIP that is copied as it is, validate_for_install() warns of these. */
	if (source->input.left_out.count && (source->input.unpacked || *layout->packs.at->path))
		messages_printf(
			&batch->warnings, "entries", "%s: warning: left out %s", path,
			texts_join(report->arena, &source->input.left_out, ", ", FILES_NAMED));
	if (layout->archives.count)
		messages_printf(&batch->warnings, "archives",
		                "%s: warning: it holds only other archives, which stay packed: %s; "
		                "to have them as packs, unpack it and install those",
		                path,
		                texts_join(report->arena, &layout->archives, ", ", FILES_NAMED));
	return true;
}

bool batch_add(struct batch *batch, const char *path, struct report *report)
{
	struct install_source source = { .path = path };
	struct layout layout;
	if (!open_source(batch, &source, report) || !find_layout(batch, &source, &layout, report))
		return false;
	const bool is_named_pack = is_pack_name(path_name(path), strlen(path_name(path)));
	struct report *sub = subreport_open(report);
	LIST_EACH (found, &layout.packs) {
		struct staged_pack item = { path, path, .name = first_name(batch, &source, found) };
		if (*found->path)
			item.shown = arena_path(batch->arena, path, found->path);
		const bool deliberate = is_named_pack || found->has_own_name || source.from_folder;
		const bool ok = stage_pack(batch, &source, found, &item, sub) &&
		                check_staged(batch, &source, found->format, deliberate, &item, sub);
		if (!subreport_merge(sub, report, ok))
			return false;
		LIST_ADD(batch->arena, &batch->items, item);
	}
	return true;
}
