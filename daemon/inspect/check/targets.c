#include "daemon/inspect/check/targets.h"

#include "daemon/index/catalog/folder.h"
#include "daemon/index/catalog/info_file.h"
#include "daemon/index/catalog/scan_path.h"
#include "daemon/index/formats/formats.h"
#include "daemon/inspect/check/patches.h"
#include "daemon/order/advice.h"
#include "daemon/order/explain/wording.h"
#include "daemon/order/order.h"
#include "daemon/order/state/list_file.h"
#include "daemon/order/state/match.h"
#include "libpack/common/glob.h"
#include "libpack/common/unicode.h"

#include <errno.h>
#include <fcntl.h>

enum { LIST_BYTE_LIMIT = 16 << 20 }; /* no larger one fits into a request */

struct targets {
	const struct snapshot *snapshot;
	struct report *report;
	struct arena *arena;
	pack_array packs;
	finding_list findings;
};

static void add_texts(struct targets *targets, const text_list *texts, const char *file, bool error)
{
	LIST_EACH (text, texts)
		findings_add_text(targets->arena, &targets->findings, *text, file, error);
}

/* A fetched file may bring nested packs that nobody here wants, and whose needs were not fetched.
 */
static bool is_fetched_and_unused(const struct snapshot *snapshot, const struct pack *pack)
{
	const struct config *config = &snapshot->catalog->config;
	return config->repositories.count && !pack->invalid && pack->site.depth &&
	       is_in_fetched(config->roots.at[pack->site.root], pack->site.path) &&
	       !snapshot_has_loaded(snapshot, pack);
}

static void add_workspace(struct targets *targets)
{
	const struct snapshot *snapshot = targets->snapshot;
	const struct catalog *catalog = snapshot->catalog;
	const struct config *config = &catalog->config;
	const char *file = config->path          ? config->path
	                   : config->roots.count ? config->roots.at[0]
	                                         : "/";
	for (size_t i = 0; i < catalog->packs.count; i++)
		if (!is_fetched_and_unused(snapshot, catalog->packs.at[i]))
			LIST_ADD(targets->arena, &targets->packs, catalog->packs.at[i]);
	add_texts(targets, &catalog->warnings, file, false);
	add_texts(targets, &config->warnings, file, false);
	check_patches(catalog, &config->patches, &targets->findings, targets->report);
	const struct situation now = situation_of(snapshot);
	const text_list broken = order_audit(targets->arena, &now);
	add_texts(targets, &broken, file, true);
}

static bool add_glob(struct targets *targets, const char *text)
{
	const struct pack_run packs = targets->snapshot->catalog->packs;
	const char *glob = name_of(targets->arena, text).key;
	const size_t before = targets->packs.count;
	for (size_t i = 0; i < packs.count; i++)
		if (glob_match(glob, packs.at[i]->id.key))
			LIST_ADD(targets->arena, &targets->packs, packs.at[i]);
	return targets->packs.count > before ||
	       report_fail(targets->report, PACK_ERROR_NOT_FOUND,
	                   "no pack matches %s\n  try: packctl list", text);
}

/* Every copy that the spec may mean, invalid ones above all. */
static bool add_spec(struct targets *targets, const char *text)
{
	const struct snapshot *snapshot = targets->snapshot;
	struct report *report = targets->report;
	const struct name word = name_of(targets->arena, text);
	/* An id that breaks the naming rules is no spec, but is worth checking. */
	const struct pack_run named = catalog_copies(snapshot->catalog, &word);
	for (size_t i = 0; i < named.count; i++)
		LIST_ADD(targets->arena, &targets->packs, named.at[i]);
	if (named.count || glob_has_wildcard(text))
		return named.count || add_glob(targets, text);
	struct spec spec;
	if (!spec_read(snapshot->catalog, text, &spec, report) ||
	    !resolve_one(snapshot->catalog, &snapshot->order, text, report))
		return false;
	for (size_t i = 0; i < spec.count; i++) {
		const struct match match = term_match(snapshot->catalog, &spec.terms[i]);
		const struct pack *invalid = match_invalid_copy(&match);
		for (size_t k = 0; k < match.packs.count; k++)
			if (match.packs.at[k] == invalid || match_allows(&match, match.packs.at[k]))
				LIST_ADD(targets->arena, &targets->packs, match.packs.at[k]);
	}
	return true;
}

static bool has_info(struct arena *arena, const char *path)
{
	const entry_list entries = folder_entries(arena, path);
	LIST_EACH (entry, &entries)
		if (entry->type != ENTRY_FOLDER && info_name_rank(entry->name, entry->length))
			return true;
	return false;
}

static bool add_mod(struct targets *targets, const char *path, unsigned formats)
{
	return scan_mod(path, NULL, formats, &targets->packs, targets->arena);
}

static bool add_folder(struct targets *targets, const char *path)
{
	struct report *report = targets->report;
	if (add_mod(targets, path, targets->snapshot->catalog->config.formats))
		return true;
	if (is_pack_name(path, strlen(path)) || has_info(targets->arena, path))
		return scan_pack(path, NULL, &targets->packs, report);
	text_list warnings = { 0 };
	const size_t before = targets->packs.count;
	if (!scan_folder(path, targets->snapshot->catalog->config.formats, &targets->packs,
	                 &warnings, report))
		return false;
	if (targets->packs.count == before && !add_mod(targets, path, ALL_FORMATS))
		LIST_ADD(targets->arena, &warnings,
		         "there are no packs here; a pack is a folder or ZIP whose name ends in "
		         ".pack");
	add_texts(targets, &warnings, path, false);
	return true;
}

static bool add_config(struct targets *targets, const char *path)
{
	struct report report = { .arena = targets->arena };
	struct config config;
	if (!config_read(path, &config, &report)) {
		findings_add_text(targets->arena, &targets->findings, report.message, path, true);
		return true;
	}
	add_texts(targets, &config.warnings, path, false);
	const struct catalog *catalog = targets->snapshot->catalog;
	if (same_text(path, catalog->config.path))
		check_patches(catalog, &config.patches, &targets->findings, targets->report);
	return true;
}

static bool add_list(struct targets *targets, const char *path)
{
	struct buffer *bytes = arena_buffer(targets->arena);
	if (!read_file(AT_FDCWD, path, 0, LIST_BYTE_LIMIT, bytes, NULL))
		return report_errno(targets->report, "cannot check %s", path);
	struct report report = { .arena = targets->arena };
	struct list_file list;
	if (!list_file_parse(path, buffer_text(bytes), bytes->length, &list, &report))
		findings_add_text(targets->arena, &targets->findings, report.message, path, true);
	return true;
}

/* An Info stands for its folder. A file that is no archive is checked for its syntax alone. */
static bool add_file(struct targets *targets, const char *path)
{
	struct report *report = targets->report;
	const char *name = strrchr(path, '/') + 1;
	const char *folder = arena_slice(targets->arena, path, (size_t)(name - path));
	/* Any format will do for a file that is asked for, but a ZIP may be meant as a .pack. */
	const unsigned formats =
		targets->snapshot->catalog->config.formats |
		(has_suffix(name, ".zip") || has_suffix(name, ".pk3") ? 0 : ALL_FORMATS);
	bool is_modpack;
	if (add_mod(targets, format_marked_by(formats, name, &is_modpack) ? folder : path, formats))
		return true;
	if (has_suffix(name, ".pack") || has_suffix(name, ".zip") || has_suffix(name, ".pk3"))
		return scan_pack(path, NULL, &targets->packs, report);
	if (has_suffix(name, ".conf"))
		return add_config(targets, path);
	if (has_suffix(name, ".lock") || has_suffix(name, ".txt"))
		return add_list(targets, path);
	const struct info info = info_read_file(targets->arena, path, NULL);
	findings_add_problems(targets->arena, &targets->findings, folder, &info.problems);
	if (!info_name_rank(name, strlen(name)))
		return true;
	pack_array found = { 0 };
	if (!scan_pack(folder, NULL, &found, report))
		return false;
	LIST_ADD(targets->arena, &targets->packs, found.at[0]);
	return true;
}

static bool add_path(struct targets *targets, const char *text)
{
	size_t length = strlen(text);
	while (length > 1 && text[length - 1] == '/')
		length--;
	const char *path = arena_slice(targets->arena, text, length);
	struct report *report = targets->report;
	struct stat status;
	if (stat(path, &status) == 0)
		return S_ISDIR(status.st_mode) ? add_folder(targets, path)
		                               : add_file(targets, path);
	if (errno != ENOENT && errno != ENOTDIR)
		return report_errno(report, "cannot check %s", path);
	/* It may be a pack inside an archive. */
	const struct pack_run packs = targets->snapshot->catalog->packs;
	for (size_t i = 0; i < packs.count; i++) {
		if (strcmp(packs.at[i]->site.path, path) == 0) {
			LIST_ADD(targets->arena, &targets->packs, packs.at[i]);
			return true;
		}
	}
	return report_fail(report, PACK_ERROR_NOT_FOUND, "cannot check %s: %s", path,
	                   lstat(path, &status) == 0 ? "this link leads nowhere"
	                                             : "no such file or folder");
}

/* Targets may overlap. */
static size_t count_packs(const struct targets *targets)
{
	struct map paths = { 0 };
	LIST_EACH (pack, &targets->packs)
		map_add(targets->arena, &paths, (*pack)->site.path);
	return paths.count;
}

bool check_targets(const struct snapshot *snapshot, const text_list *asked,
                   struct check_result *result, struct report *report)
{
	struct targets targets = { .snapshot = snapshot, .report = report, .arena = report->arena };
	if (asked->count == 0)
		add_workspace(&targets);
	LIST_EACH (target, asked)
		if (!(**target == '/' ? add_path : add_spec)(&targets, *target))
			return false;
	/* Those that were read from their paths are as yet unpatched. */
	struct tally patched = { report, "changes come from packd.conf", 0 };
	LIST_EACH (pack, &targets.packs) {
		*pack = pack_patched(report->arena, &snapshot->catalog->config.patches, *pack);
		LIST_EACH (note, &(*pack)->patch_notes)
			if (asked->count)
				tally_notice(&patched, "%s of %s", *note,
				             pack_label(report->arena, *pack));
	}
	tally_finish(&patched);
	if (!check_packs(snapshot->catalog, &targets.packs, &targets.findings, report))
		return false;
	*result = (struct check_result){ .findings = targets.findings,
		                         .packs = count_packs(&targets) };
	LIST_EACH (finding, &targets.findings)
		++*(finding->error ? &result->errors : &result->warnings);
	return true;
}
