#include "daemon/store/repository/fetched.h"

#include "daemon/store/disk/moves.h"
#include "daemon/store/disk/paths.h"
#include "daemon/store/repository/delta.h"
#include "daemon/store/repository/describe.h"
#include "daemon/store/repository/download.h"
#include "daemon/store/repository/files.h"
#include "daemon/store/repository/payload.h"
#include "daemon/support/parallel.h"
#include "daemon/support/subreport.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define JOURNAL_FOLDER ".packd-fetching"

enum { FAILURES_NAMED = 8 };

struct install {
	struct repo_job *job;
	struct arena *arena;
	const struct owners *owners;
	const remote_list *files;
	const char *root, *folder;
	const char *staging; /* a folder that exists, on the same file system */
	LIST(const struct staged *) staged;
	struct moves moves;
};

/* ---- Staging ---- */

/* The newest copy on disk that is a ZIP of its own; or NULL. */
static const char *older_zip(const struct owners *owners, const struct index_entry *entry)
{
	const struct name id = name_of(owners->arena, entry->id);
	const struct pack_run copies = catalog_copies(owners->catalog, &id);
	for (size_t i = 0; i < copies.count; i++)
		if (is_zip_on_disk(copies.at[i]))
			return copies.at[i]->site.path;
	return NULL;
}

static bool stage_plain(const struct remote_file *file, const struct staged *staged,
                        struct report *report)
{
	const pack_array packs = { file->repository->plain.at + file->row, file->entries.count,
		                   file->entries.count };
	return payload_write(&packs, KEEP_CLUTTER, staged, report);
}

static bool all_arrived(const struct install *install, const download_list *downloads,
                        const text_list *labels)
{
	text_list failures = { 0 };
	for (size_t i = 0; i < downloads->count; i++)
		if (!downloads->at[i].path)
			LIST_ADD(install->arena, &failures,
			         arena_printf(install->arena, "%s: %s", labels->at[i],
			                      texts_join(install->arena, &downloads->at[i].causes,
			                                 "\n    ", SIZE_MAX)));
	return !failures.count ||
	       report_fail(install->job->report, PACK_ERROR_IO,
	                   "%zu of %zu downloads failed, so nothing was installed\n  %s\n"
	                   "  try: %s",
	                   failures.count, downloads->count,
	                   texts_join(install->arena, &failures, "\n  ", FAILURES_NAMED),
	                   install->job->offline ? "the same without --offline"
	                                         : "the same once the repository has and serves "
	                                           "them; it goes on where this one stopped");
}

static bool stage_all(struct install *install)
{
	struct arena *arena = install->arena;
	struct report *report = install->job->report, *sub = subreport_open(report);
	download_list downloads = { 0 };
	text_list labels = { 0 };
	LIST_EACH (file, install->files) {
		const struct index_entry *entry = file->entries.at;
		const text_list *mirrors = &file->repository->mirrors;
		const char *older = older_zip(install->owners, entry);
		const struct staged *staged = staged_create(arena, install->staging, report);
		LIST_ADD(arena, &install->staged, staged);
		if (!staged ||
		    (file->repository->plain.count
		             ? !subreport_merge(sub, report, stage_plain(file, staged, sub))
		             : older && !delta_prepare(install->job, mirrors, &entry->file, older)))
			return false;
		if (file->repository->plain.count)
			continue;
		LIST_ADD(arena, &downloads,
		         (struct download){ *mirrors, published_name(arena, &entry->file, ".pack"),
		                            entry->file.bytes, .copy = staged });
		LIST_ADD(arena, &labels, arena_printf(arena, "%s %s", entry->id, entry->version));
	}
	return !downloads.count || (downloads_run(install->job, &downloads, "downloading") &&
	                            all_arrived(install, &downloads, &labels));
}

static const char *lines_of(struct arena *arena, const entry_array *entries, bool has_hashes)
{
	struct buffer *text = arena_buffer(arena);
	LIST_EACH (each, entries) {
		struct index_entry entry = *each;
		entry.contents = has_hashes ? entry.contents : NO_HASH;
		entry_write(&entry, text);
	}
	return buffer_text(text);
}

/* The choice was made by the index, so the file has to hold just what that says. */
static bool check_staged(const struct remote_file *file, const struct staged *staged,
                         struct report *report)
{
	const struct index_entry *listed = file->entries.at;
	const bool has_hashes = !file->repository->plain.count;
	entry_array found;
	if (!entries_read(staged, &listed->file, &found, report))
		return report_fail(
			report, report->code, "%s\n  nothing was installed",
			staged_reword(staged, report->message, listed->file.name, report->arena));
	return strcmp(lines_of(report->arena, &found, has_hashes),
	              lines_of(report->arena, &file->entries, has_hashes)) == 0 ||
	       report_fail(report, PACK_ERROR_REFUSED,
	                   "%s %s of %s is not what its index says, so nothing was installed\n"
	                   "  its id, version, contents, rules or nested packs differ; tell its "
	                   "publisher",
	                   listed->id, listed->version, file->repository->config->name);
}

struct checking {
	const struct install *install;
	bool *is_sound;
};

static void check_quietly(void *context, size_t place, struct arena *scratch)
{
	const struct checking *checking = context;
	const struct install *install = checking->install;
	struct report report = report_for_thread(install->job->report, scratch);
	checking->is_sound[place] =
		check_staged(&install->files->at[place], install->staged.at[place], &report);
}

/* On all cores; one that fails is checked again here, for its message. */
static bool check_all(const struct install *install)
{
	struct report *report = install->job->report, *sub = subreport_open(report);
	const remote_list *files = install->files;
	for (size_t i = 0; i < install->staged.count; i++) {
		install->staged.at[i] = payload_open(install->job, &files->at[i].entries.at[0].file,
		                                     install->staged.at[i], sub);
		if (!subreport_merge(sub, report, install->staged.at[i]))
			return false;
	}
	struct checking checking = { install, NEW_ARRAY(install->arena, bool, files->count) };
	parallel_for(files->count, check_quietly, &checking);
	for (size_t i = 0; i < install->staged.count; i++)
		if (!checking.is_sound[i] &&
		    !subreport_merge(sub, report,
		                     check_staged(&files->at[i], install->staged.at[i], sub)))
			return false;
	return true;
}

/* ---- Placing ---- */

static bool plan_bytes(struct install *install, const char *path, const struct buffer *bytes)
{
	const struct staged *staged = stage_bytes(install->staging, bytes, install->job->report);
	return staged && moves_place(&install->moves, install->root, staged, path);
}

/* Before the packs, so that none of them is ever taken for the user's own. *outdated gets the
 * record that it supersedes, if there is one. */
static bool plan_records(struct install *install, const char **outdated)
{
	struct arena *arena = install->arena;
	struct sources sources = { 0 };
	struct buffer *ignore = arena_buffer(arena), *text = arena_buffer(arena);
	const char *ignore_path = arena_path(arena, install->folder, ".gitignore");
	buffer_add_text(ignore, "# packctl sync fetches these again.\n*\n");
	moves_folder(&install->moves, install->folder);
	if (!(path_exists(ignore_path) || plan_bytes(install, ignore_path, ignore)) ||
	    !sources_read(install->root, &sources, install->job->report))
		return false;
	bool differs = false;
	LIST_EACH (file, install->files) {
		LIST_EACH (entry, &file->entries) {
			const struct name id = name_of(arena, entry->id);
			differs |= sources_set(
				arena, &sources,
				(struct source){ id.key, file->repository->identity,
			                         file->repository->config->name,
			                         owner_of(install->owners, &id).is_beside_own });
		}
	}
	sources_write(&sources, text);
	*outdated = differs && sources.number ? sources_path(arena, install->root, sources.number)
	                                      : NULL;
	return !differs ||
	       plan_bytes(install, sources_path(arena, install->root, sources.number + 1), text);
}

static bool was_fetched(const struct owners *owners, const struct index_entry *entry,
                        const char *path)
{
	const struct name id = name_of(owners->arena, entry->id);
	const struct pack_run copies = catalog_copies(owners->catalog, &id);
	for (size_t i = 0; i < copies.count; i++)
		if (strcmp(copies.at[i]->site.path, path) == 0)
			return sources_find(&owners->sources, id.key);
	return false;
}

/* Only a fetched copy of the same id is replaced. If anything else has the name, the file goes into
 * a folder named after its hash, since another name would give other ids. */
static bool plan_file(struct install *install, const struct index_entry *entry,
                      const struct staged *staged, const char **path)
{
	struct arena *arena = install->arena, *scratch = arena_child(arena);
	const char *folder = install->folder;
	bool is_there;
	for (unsigned number = 1;; folder = arena_printf(arena, "%s/%.12s-%u", install->folder,
	                                                 entry->file.bytes.hash, number++)) {
		*path = arena_path(arena, folder, entry->file.name);
		const bool exists = path_exists(*path);
		is_there = exists && staged_equals(staged, *path, scratch);
		if (is_there || (!moves_will_make(&install->moves, *path) &&
		                 (!exists || was_fetched(install->owners, entry, *path))))
			break;
	}
	arena_free(scratch);
	moves_folder(&install->moves, folder);
	return is_there || moves_place(&install->moves, install->root, staged, *path);
}

static bool commit(struct install *install, text_list *paths)
{
	struct report *report = install->job->report;
	const char *journal = arena_path(install->arena, install->root, JOURNAL_FOLDER), *outdated;
	if (!folder_make(install->root, report) || !moves_lock(&install->moves, install->root))
		return false;
	if (path_exists(journal))
		return report_fail(report, PACK_ERROR_IO,
		                   "another install into %s was cut short meanwhile\n  try: the "
		                   "same command again",
		                   install->root);
	if (!plan_records(install, &outdated))
		return false;
	for (size_t i = 0; i < install->files->count; i++)
		if (!plan_file(install, install->files->at[i].entries.at, install->staged.at[i],
		               &paths->at[i]))
			return false;
	const bool ok =
		folder_make(journal, report) && moves_finish(&install->moves, journal, false);
	rmdir(journal); /* it stays if a rollback has failed */
	if (ok && outdated)
		unlink(outdated);
	return ok;
}

bool fetched_install(struct repo_job *job, const struct owners *owners, const remote_list *files,
                     struct fetch_outcome *outcome)
{
	struct arena *arena = job->report->arena;
	struct install install = { job, arena, owners, files,
		                   .moves = moves_start(job->report, job->receipts) };
	if (!files->count)
		return true;
	if (!(install.root = first_writable_root(&owners->catalog->config, job->report)))
		return false;
	install.folder = arena_path(arena, install.root, FETCHED_FOLDER);
	install.staging = path_nearest_folder(arena, install.folder);
	LIST_EACH (file, files) {
		const struct index_entry *entry = file->entries.at;
		if (!payload_suits(entry, job->formats, job->report))
			return false;
		LIST_ADD(arena, &outcome->packs,
		         (struct listed_pack){ entry->id, entry->version,
		                               file->repository->config->name, entry->title });
		LIST_ADD(arena, &outcome->paths,
		         arena_path(arena, install.folder, entry->file.name));
		if (entry->file.yanked)
			report_notice(job->report, "%s", entry_yank_text(arena, entry));
	}
	return job->dry_run ||
	       (stage_all(&install) && check_all(&install) && commit(&install, &outcome->paths));
}

bool fetched_recover(const text_list *roots, struct arena *arena)
{
	bool was_found = false;
	LIST_EACH (root, roots) {
		const char *journal = arena_path(arena, *root, JOURNAL_FOLDER);
		struct report report = { .arena = arena_child(arena) };
		if (path_exists(journal) &&
		    moves_lock(&(struct moves){ .report = &report }, *root)) {
			moves_recover(journal);
			was_found |= rmdir(journal) == 0 || errno == ENOENT;
		}
		arena_free(report.arena);
	}
	return was_found;
}
