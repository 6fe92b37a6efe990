/* Checking packs, and adding them to a repository. */
#include "daemon/index/catalog/scan_path.h"
#include "daemon/store/archive/mod_layout.h"
#include "daemon/store/archive/naming.h"
#include "daemon/store/disk/paths.h"
#include "daemon/store/repository/delta.h"
#include "daemon/store/repository/describe.h"
#include "daemon/store/repository/draft.h"
#include "daemon/store/repository/files.h"
#include "daemon/store/repository/format/zip_map.h"
#include "daemon/store/repository/payload.h"
#include "daemon/store/validate.h"
#include "daemon/support/subreport.h"

#include <errno.h>
#include <string.h>

/* A smaller file takes less time to fetch whole. */
enum { LEAST_SIZE_FOR_MAP = 16 << 10 };

struct new_file {
	const char *source;
	const struct staged *bytes, *map; /* the map may be NULL */
	entry_array entries;
};

struct publishing {
	const struct repo_job *job;
	struct arena *arena;
	const struct catalog *catalog;
	const char *staging, *version;
	struct messages warnings;
	LIST(struct new_file) files;
	listed_array *published;
};

/* ---- Staging ---- */

/* A plain .zip is a mod only where packd.conf says so. Else it is taken for a pack. */
static bool scan_source(const struct publishing *publishing, const char *path, bool is_folder,
                        pack_array *packs, struct report *report)
{
	const char *name = path_name(path);
	const bool is_plain_zip =
		format_of_file(ALL_FORMATS, name) && !mod_format_of_download(ALL_FORMATS, name);
	bool was_cut;
	return scan_mod(path, NULL, is_plain_zip ? publishing->job->formats : ALL_FORMATS, packs,
	                report->arena) ||
	       scan_pack(path,
	                 is_folder ? NULL : pack_name_for(name, false, &was_cut, report->arena),
	                 packs, report);
}

/* Nothing can be unpublished, so a mistyped path must not publish a project's whole folder. */
static bool check_is_pack(const char *folder, const struct pack *pack, struct report *report)
{
	const char *name = path_name(folder);
	return pack->site.format || pack->info.file || pack->invalid ||
	       is_pack_name(name, strlen(name)) ||
	       report_fail(report, PACK_ERROR_REFUSED,
	                   "%s is no pack: it has no Info, and its name does not end in .pack\n  "
	                   "try: give the path of each pack in it",
	                   folder);
}

static bool write_checked(struct publishing *publishing, const struct new_file *file,
                          bool is_folder, const pack_array *packs, struct report *report)
{
	const struct format *format = packs->at[0]->site.format;
	struct unpack_limit limit = { UINT64_MAX, "" };
	if (!(is_folder && !format ? validate_for_build(packs, publishing->catalog,
	                                                &publishing->warnings, report)
	                           : validate_for_publishing(packs, &publishing->catalog->config,
	                                                     &publishing->warnings, report)) ||
	    !payload_write(packs, DROP_CLUTTER, file->bytes, report))
		return false;
	const struct zip_source zip = { .fd = file->bytes->fd,
		                        .size = stamp_at(file->bytes->path).size };
	pack_array zipped = { 0 };
	if (is_folder && !format)
		return scan_pack(file->bytes->path,
		                 pack_file_name(report->arena, file_stem(packs),
		                                packs->at[0]->version_text),
		                 &zipped, report) &&
		       folder_zip_compare(packs, DROP_CLUTTER, &zipped, report);
	return (format && format->shape != SHAPE_ZIP) ||
	       input_verify_zip(zip, file->source, &limit, report);
}

static bool hash_block(void *hash, const void *bytes, size_t size)
{
	sha256_update(hash, size, bytes);
	return true;
}

static bool describe_bytes(struct publishing *publishing, struct new_file *file,
                           struct index_file *described, struct report *report)
{
	struct plain_file bytes;
	struct sha256_ctx hash;
	struct zip_map map;
	sha256_init(&hash);
	if (!plain_file_open(&bytes, file->bytes->path, report) ||
	    !plain_file_read(&bytes, hash_block, &hash, report))
		return false;
	described->bytes = (struct blob){ digest_finish(report->arena, &hash), bytes.stamp.size };
	if (bytes.stamp.size < LEAST_SIZE_FOR_MAP ||
	    !zip_map_make(report->arena,
	                  &(struct zip_source){ .fd = bytes.fd, .size = bytes.stamp.size }, &map))
		return true;
	struct buffer *text = arena_buffer(report->arena);
	zip_map_write(&map, text);
	described->map = blob_of(report->arena, text);
	file->map = staged_create(publishing->arena, publishing->staging, report);
	return file->map && staged_write(file->map, text->data, text->length, report);
}

/* Through their text, which also shows that a client will be able to read them. */
static bool keep_entries(struct publishing *publishing, struct new_file *file,
                         const entry_array *entries, struct report *report)
{
	struct buffer *line = arena_buffer(report->arena);
	LIST_EACH (entry, entries) {
		struct index_entry kept;
		buffer_truncate(line, 0);
		entry_write(entry, line);
		buffer_check(line);
		if (!entry_parse(publishing->arena, line->data, line->length - 1, &kept))
			return report_fail(report, PACK_ERROR_REFUSED,
			                   "%s cannot be published: the name of %s does not fit a "
			                   "file\n  try: a shorter id",
			                   file->source, entry->id);
		LIST_ADD(publishing->arena, &file->entries, kept);
	}
	return !publishing->version || !file->entries.at ||
	       strcmp(file->entries.at[0].version, publishing->version) == 0 ||
	       report_fail(report, PACK_ERROR_REFUSED,
	                   "%s has the version %s of its own\n  try: the same without --version",
	                   file->source, file->entries.at[0].version);
}

static bool stage(struct publishing *publishing, struct new_file *file, struct report *report)
{
	pack_array packs = { 0 };
	entry_array entries;
	struct stat status;
	if (stat(file->source, &status) != 0)
		return report_fail(
			report, PACK_ERROR_REFUSED,
			"cannot publish %s: %s\n  try: give the path of a pack's folder or file",
			file->source, strerror(errno));
	const bool is_folder = S_ISDIR(status.st_mode);
	file->bytes = staged_create(publishing->arena, publishing->staging, report);
	if (!file->bytes || !scan_source(publishing, file->source, is_folder, &packs, report) ||
	    (is_folder && !check_is_pack(file->source, packs.at[0], report)) ||
	    !write_checked(publishing, file, is_folder, &packs, report))
		return false;
	struct index_file described = payload_describe(
		report->arena, &packs,
		publishing->version ? publishing->version : packs.at[0]->version_text);
	const struct staged *opened =
		payload_open(publishing->job, &described, file->bytes, report);
	if (!opened || !describe_bytes(publishing, file, &described, report) ||
	    !entries_read(opened, &described, &entries, report))
		return false;
	if (strcmp(name_of(report->arena, entries.at[0].id).key, packs.at[0]->id.key) != 0)
		return report_fail(report, PACK_ERROR_REFUSED,
		                   "%s would lose its id %s under the name %s\n  try: name it in "
		                   "its own metadata",
		                   file->source, packs.at[0]->id.text, described.name);
	return keep_entries(publishing, file, &entries, report);
}

/* ---- Adding ---- */

static bool same_version(struct arena *arena, const struct index_entry *a,
                         const struct index_entry *b)
{
	const struct version first = entry_version(arena, a), second = entry_version(arena, b);
	return version_compare(&first, &second) == 0;
}

/* Nested packs are exempt: they often keep their version while the pack around them moves on. */
static const struct index_entry *find_published(const struct draft *draft,
                                                const struct index_entry *entry)
{
	struct arena *arena = draft->job->report->arena;
	const row_list rows = lookup_id(arena, &draft->index, name_of(arena, entry->id).key);
	struct index_entry *known = NEW(arena, struct index_entry);
	LIST_EACH (row, &rows)
		if (lookup_entry(arena, &draft->index, *row, known) && !*known->inside &&
		    same_version(arena, known, entry))
			return known;
	return NULL;
}

static const char *version_key(struct arena *arena, const struct index_entry *entry)
{
	const struct version version = entry_version(arena, entry);
	return arena_printf(arena, "%s %s %s", name_of(arena, entry->id).key,
	                    digest_of(arena, version.numbers, sizeof version.numbers),
	                    version.label ? name_of(arena, version.label).key : "");
}

static bool add_files(struct draft *draft, void *context)
{
	const struct publishing *publishing = context;
	struct report *report = draft->job->report;
	struct arena *arena = report->arena;
	struct buffer *text = arena_buffer(arena);
	struct map added = { 0 };
	buffer_add(text, draft->text->data, draft->text->length);
	publishing->published->count = 0;
	LIST_EACH (file, &publishing->files) {
		const struct index_entry *entry = file->entries.at,
					 *known = find_published(draft, entry);
		uint32_t *first = map_at(arena, &added, version_key(arena, entry));
		if (!known && *first != MAP_NONE)
			known = publishing->files.at[*first].entries.at;
		*first = (uint32_t)(file - publishing->files.at);
		if (known && strcmp(known->file.bytes.hash, entry->file.bytes.hash) != 0)
			return report_fail(report, PACK_ERROR_REFUSED,
			                   "%s %s is published with other bytes than %s has, and a "
			                   "version never changes\n"
			                   "  try: give it a higher version; packctl yank "
			                   "withdraws the old one",
			                   known->id, known->version, file->source);
		if (known) {
			report_notice(report, "%s %s is published already%s", known->id,
			              known->version,
			              known->file.yanked ? ", and stays yanked" : "");
			continue;
		}
		LIST_EACH (each, &file->entries)
			entry_write(each, text);
		LIST_ADD(arena, &draft->uploads,
		         (struct upload){ published_name(arena, &entry->file, ".pack"),
		                          file->bytes });
		if (file->map)
			LIST_ADD(arena, &draft->uploads,
			         (struct upload){ published_name(arena, &entry->file, ".map"),
			                          file->map });
		LIST_ADD(arena, publishing->published,
		         (struct listed_pack){ entry->id, entry->version, draft->head.name,
		                               entry->title });
	}
	if (publishing->published->count)
		draft->text = text;
	draft->renews = !publishing->files.count;
	if (draft->renews)
		report_notice(report, "no pack was named, so the head is only signed anew");
	return true;
}

bool repo_publish(struct repo_job *job, const struct publisher *publisher,
                  const struct catalog *catalog, const text_list *paths, const char *version,
                  listed_array *published)
{
	struct report *report = job->report, *sub = subreport_open(report);
	struct publishing publishing = { job,
		                         report->arena,
		                         catalog,
		                         place_staging(job, publisher->place),
		                         version,
		                         .warnings.arena = report->arena,
		                         .published = published };
	if (!publishing.staging)
		return false;
	if (version && !version_is_plain(version))
		return report_fail(report, PACK_ERROR_USAGE,
		                   "'%s' is no version\n  try: up to four numbers and an optional "
		                   "label, as in 1.0 or 1.0-beta",
		                   version);
	LIST_EACH (path, paths) {
		struct new_file file = { .source = path_tidy(*path, report) };
		if (!file.source || !subreport_merge(sub, report, stage(&publishing, &file, sub)))
			return false;
		LIST_ADD(report->arena, &publishing.files, file);
	}
	report_warnings(&publishing.warnings, FOLD_MANY, report);
	return draft_commit(job, publisher, DRAFT_CHANGE, add_files, &publishing);
}
