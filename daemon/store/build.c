#include "daemon/index/catalog/scan_path.h"
#include "daemon/index/formats/formats.h"
#include "daemon/order/explain/wording.h"
#include "daemon/store/archive/folder_zip.h"
#include "daemon/store/archive/naming.h"
#include "daemon/store/disk/paths.h"
#include "daemon/store/store.h"
#include "daemon/store/validate.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static const char *default_name(const pack_array *packs, struct report *report)
{
	const struct pack *pack = packs->at[0];
	if (pack->site.format)
		return arena_printf(report->arena, "%s.zip", pack->id.text);
	const char *stem = file_stem(packs);
	const struct name name = name_of(report->arena, stem);
	if (!name_same(&name, &pack->id))
		report_notice(report,
		              "the file is named %s, not %s, so that nested packs keep their ids",
		              stem, pack->id.text);
	return pack_file_name(report->arena, stem, pack->version_text);
}

static bool is_inside_pack(const char *folder, const struct pack *source, struct arena *arena)
{
	const char *name = path_name(folder);
	return is_pack_name(name, strlen(name)) || path_within(arena, folder, source->site.path) ||
	       scan_mod(folder, NULL, format_bit(source->site.format), &(pack_array){ 0 }, arena);
}

static const char *above_packs(const char *folder, const struct pack *source, struct arena *arena)
{
	while (folder[1] && is_inside_pack(folder, source, arena))
		folder = path_parent(arena, folder);
	return folder;
}

static const char *choose_output(const struct build_request *request, const pack_array *packs,
                                 struct report *report)
{
	struct arena *arena = report->arena;
	const char *source = packs->at[0]->site.path, *output = request->output;
	const char *asked = path_tidy(output          ? output
	                              : request->into ? request->into
	                                              : path_parent(arena, source),
	                              report);
	if (!asked)
		return NULL;
	const char *path = output ? asked : above_packs(asked, packs->at[0], arena);
	if (path != asked)
		report_notice(report, "the ZIP goes to %s: in %s it would become part of a pack",
		              path, asked);
	if (!output || path_is_folder(path) || output[strlen(output) - 1] == '/')
		path = arena_path(arena, path, default_name(packs, report));
	struct stat status;
	if (path_would_join(path, source, arena))
		report_format(report, PACK_ERROR_REFUSED,
		              "%s would become part of the pack that it is built from\n"
		              "  a folder outside it will do, or a hidden one inside\n"
		              "  try: packctl build %s -o %s",
		              path, shell_word(arena, source),
		              shell_word(arena, arena_path(arena, source, ".dist/")));
	else if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
		report_format(report, PACK_ERROR_REFUSED,
		              "%s is in the way, and is no plain file\n  try: -o with another name",
		              path);
	else
		return path;
	return NULL;
}

static void warn_of_other_id(const struct pack *pack, const struct pack *zipped, const char *path,
                             struct report *report)
{
	if (!name_same(&pack->id, &zipped->id))
		report_notice(report,
		              "a file's name gives its id: as %s this pack is %s, not %s\n"
		              "  try: ship it as %s, or add \"ID: %s\" to its Info",
		              path_name(path), zipped->id.text, pack->id.text,
		              pack_file_name(report->arena, pack->id.text, pack->version_text),
		              pack->id.text);
}

/* Whether the ZIP, once it is at `path`, is the same packs. */
static bool reads_back(const pack_array *packs, const struct staged *zip, const char *path,
                       struct report *report)
{
	bool was_cut;
	const char *name = pack_name_for(path_name(path), false, &was_cut, report->arena);
	pack_array zipped = { 0 };
	if (!scan_pack(zip->path, name, &zipped, report) ||
	    !folder_zip_compare(packs, DROP_CLUTTER, &zipped, report))
		return false;
	warn_of_other_id(packs->at[0], zipped.at[0], path, report);
	return true;
}

/* Whether the file at `path` is known to hold another version than `pack`. */
static bool has_other_version(const char *path, const struct pack *pack, struct arena *arena)
{
	struct report quiet = { .arena = arena };
	pack_array old = { 0 };
	bool was_cut;
	return !pack->site.format &&
	       scan_pack(path, pack_name_for(path_name(path), false, &was_cut, arena), &old,
	                 &quiet) &&
	       !old.at[0]->invalid && version_compare(&old.at[0]->version, &pack->version) != 0;
}

static void warn_of_other_bytes(const struct pack *pack, const struct staged *zip, const char *path,
                                bool dry_run, struct report *report)
{
	if (staged_equals(zip, path, report->arena) || has_other_version(path, pack, report->arena))
		return;
	report_notice(report,
	              "%s %s, which has other bytes of the same version, %s\n"
	              "  if that one was shared or locked, this one needs a new version",
	              dry_run ? "this would overwrite" : "this overwrites", path,
	              pack->version_text);
}

/* A dry run makes the ZIP only to compare it with one that it would replace. */
static bool write_zip(const pack_array *packs, const char *path, bool dry_run,
                      struct report *report)
{
	struct stat status;
	const bool replaces = stat(path, &status) == 0;
	if (dry_run && !(replaces && access(path_parent(report->arena, path), W_OK) == 0))
		return true;
	const char *folder = path_parent(report->arena, path);
	const struct staged *zip =
		staged_create(report->arena, path_nearest_folder(report->arena, folder), report);
	/* A mod's ZIP is never read in place: install unpacks it. */
	if (!zip || !folder_zip_write(packs, DROP_CLUTTER, zip, report) ||
	    (!packs->at[0]->site.format && !reads_back(packs, zip, path, report)))
		return false;
	if (replaces)
		warn_of_other_bytes(packs->at[0], zip, path, dry_run, report);
	if (dry_run)
		return true;
	return folder_make(folder, report) && staged_replace(zip, path, report);
}

static bool scan_source(const char *folder, unsigned formats, pack_array *packs,
                        struct report *report)
{
	if (scan_mod(folder, NULL, formats, packs, report->arena))
		return true;
	pack_array mod = { 0 };
	if (scan_mod(folder, NULL, ALL_FORMATS & ~formats, &mod, report->arena) &&
	    !mod.at[0]->info.file)
		report_notice(report,
		              "%s is built as a .pack, without the rules that it has as a mod; "
		              "that takes formats <%s> in packd.conf",
		              folder, mod.at[0]->site.format->name);
	return scan_pack(folder, NULL, packs, report);
}

bool store_build(const struct store *store, const struct build_request *request, const char **path,
                 struct report *report)
{
	const char *folder = path_tidy(request->folder, report);
	if (!folder)
		return false;
	errno = ENOTDIR;
	if (!path_is_folder(folder))
		return report_fail(report, PACK_ERROR_REFUSED,
		                   "cannot build %s: %s\n  try: give the path of the pack's folder",
		                   folder, strerror(errno));
	pack_array packs = { 0 };
	struct messages warnings = { .arena = report->arena };
	if (!scan_source(folder, store->snapshot->catalog->config.formats, &packs, report) ||
	    !validate_for_build(&packs, store->snapshot->catalog, &warnings, report))
		return false;
	report_warnings(&warnings, FOLD_MANY, report);
	*path = choose_output(request, &packs, report);
	return *path && write_zip(&packs, *path, request->dry_run, report);
}
