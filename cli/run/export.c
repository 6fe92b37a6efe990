#include "cli/run/export.h"

#include "cli/print/progress.h"
#include "cli/run/copy.h"
#include "cli/run/tree_source.h"
#include "cli/support/json.h"
#include "libpack/common/unicode.h"
#include "libpack/os/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define OWN_FOLDER ".packd-export"

enum { RECORD_LIMIT = 1 << 30 };

/* What is at a path in the folder. */
enum occupant { NOTHING, FOLDER, OUR_FILE, FOREIGN };

/* A file that waits under `staged`, or a folder to be made. */
struct export_step {
	struct exported entry;
	const char *staged;
};

struct exporter {
	const char *folder, *own, *stage;
	bool dry_run;
	struct buffer old_text, text;
	int64_t recorded_ns;
	struct export_record old, intent, new;
	struct export_step *steps;
	size_t step_count, file_count;
	cJSON *changes;
	struct text *path, *checked_parent; /* the last parent that was found to be a folder */
};

/* Valid until the next call. */
static const char *on_disk(struct exporter *exporter, const char *path)
{
	text_clear(exporter->path);
	text_add(exporter->path, exporter->folder);
	text_add(exporter->path, "/");
	text_add(exporter->path, path);
	return exporter->path->data;
}

static void note_change(struct exporter *exporter, const char *change, const char *path)
{
	cJSON *row = put(exporter->changes, NULL, cJSON_CreateObject());
	put_text(row, "change", change);
	put_text(row, "path", path);
}

/* ---- Whose file is it? ---- */

static void set_stamp(struct exported *entry, const struct stamp *stamp)
{
	entry->inode = stamp->inode;
	entry->modified_ns = (uint64_t)stamp->modified_ns;
	entry->changed_ns = (uint64_t)stamp->changed_ns;
}

/* A file that is as new as the record may have been edited within the same tick of the clock. */
static bool stamp_holds(const struct exporter *exporter, const struct exported *entry,
                        const struct stamp *stamp)
{
	return entry->inode == stamp->inode && entry->modified_ns == (uint64_t)stamp->modified_ns &&
	       entry->changed_ns == (uint64_t)stamp->changed_ns &&
	       stamp->modified_ns < exporter->recorded_ns;
}

static bool is_ours(struct exporter *exporter, const char *path, const struct stamp *stamp,
                    struct exported *ours)
{
	for (const struct exported *entry = export_record_find(&exporter->old, path);
	     entry && entry < exporter->old.at + exporter->old.count &&
	     strcmp(entry->path, path) == 0;
	     entry++) {
		uint64_t digest;
		if (!entry->is_folder && entry->size == stamp->size &&
		    (stamp_holds(exporter, entry, stamp) ||
		     (digest_file(on_disk(exporter, path), &digest) && digest == entry->digest))) {
			*ours = *entry;
			set_stamp(ours, stamp);
			return true;
		}
	}
	return false;
}

static enum occupant occupant_of(struct exporter *exporter, const char *path,
                                 struct exported *ours);

static enum occupant parent_of(struct exporter *exporter, const char *path)
{
	const char *slash = strrchr(path, '/');
	const size_t length = slash ? (size_t)(slash - path) : 0;
	struct text *checked = exporter->checked_parent;
	if (!slash || (checked->length == length && memcmp(checked->data, path, length) == 0))
		return FOLDER;
	const enum occupant parent = occupant_of(exporter, keep_printf("%.*s", (int)length, path),
	                                         &(struct exported){ 0 });
	text_clear(checked);
	text_add_bytes(checked, path, parent == FOLDER ? length : 0);
	return parent;
}

/* Follows no link, not even on the way. For OUR_FILE, *ours gets its entry. */
static enum occupant occupant_of(struct exporter *exporter, const char *path, struct exported *ours)
{
	const size_t own = strlen(OWN_FOLDER);
	if (ascii_same(path, OWN_FOLDER, own) && (!path[own] || path[own] == '/'))
		return FOREIGN;
	const enum occupant parent = parent_of(exporter, path);
	if (parent != FOLDER)
		return parent == FOREIGN ? FOREIGN : NOTHING;
	struct stat status;
	if (lstat(on_disk(exporter, path), &status) != 0) {
		if (errno != ENOENT)
			fail_to_copy_to(exporter->path->data);
		return NOTHING;
	}
	if (S_ISDIR(status.st_mode))
		return FOLDER;
	const struct stamp stamp = stamp_of(&status);
	return S_ISREG(status.st_mode) && is_ours(exporter, path, &stamp, ours) ? OUR_FILE
	                                                                        : FOREIGN;
}

static bool is_recorded_as(const struct exporter *exporter, const char *path, bool is_folder)
{
	for (const struct exported *entry = export_record_find(&exporter->old, path);
	     entry && entry < exporter->old.at + exporter->old.count &&
	     strcmp(entry->path, path) == 0;
	     entry++)
		if (entry->is_folder == is_folder)
			return true;
	return false;
}

/* ---- The record ---- */

static void release_export(void *context)
{
	struct exporter *exporter = context;
	if (exporter->stage)
		remove_tree(AT_FDCWD, exporter->stage);
	buffer_free(&exporter->old_text);
	buffer_free(&exporter->text);
	buffer_free(&exporter->old.memory);
	buffer_free(&exporter->intent.memory);
	buffer_free(&exporter->new.memory);
}

/* The lock lasts until the exit. */
static void lock_folder(struct exporter *exporter)
{
	if (!make_folders(exporter->own, 0777))
		fail_to_copy_to(exporter->folder);
	const int fd = open(exporter->own, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (fd < 0)
		fail_to_copy_to(exporter->own);
	if (flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
		remark("waiting for another export to this folder");
		if (flock(fd, LOCK_EX) != 0)
			fail_to_copy_to(exporter->own);
	}
}

static void read_record(struct exporter *exporter)
{
	const char *path = keep_printf("%s/record", exporter->own);
	struct stamp stamp;
	pack_error error;
	if (!read_file(AT_FDCWD, path, O_NOFOLLOW, RECORD_LIMIT, &exporter->old_text, &stamp)) {
		if (errno != ENOENT)
			fail(PACK_ERROR_IO, "cannot read %s: %s\n  try: another folder", path,
			     strerror(errno));
		return;
	}
	exporter->recorded_ns = stamp.modified_ns;
	if (!export_record_parse(&exporter->old, exporter->old_text.data, exporter->old_text.length,
	                         &error))
		fail(error.code,
		     "cannot use %s: %s\n"
		     "  try: another folder, since without it nothing tells which files were "
		     "exported",
		     path, error.message);
}

/* With `syncs`, the staged files are durable before the record names them. */
static void write_record(struct exporter *exporter, struct export_record *record, bool syncs)
{
	struct buffer *text = &exporter->text;
	export_record_sort(record);
	buffer_truncate(text, 0);
	export_record_format(record, text);
	if (text->failed || record->memory.failed)
		fail_for_memory();
	if (!exporter->step_count && text->length == exporter->old_text.length &&
	    memcmp(text->data, exporter->old_text.data, text->length) == 0)
		return;
	const char *staged = keep_printf("%s/record", exporter->stage);
	const int fd = open(staged, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	const int own = open(exporter->own, O_RDONLY | O_CLOEXEC);
	const bool ok = fd >= 0 && own >= 0 && write_all(fd, text->data, text->length) &&
	                (syncs ? os_sync_trees(&exporter->stage, 1) : fsync(fd) == 0) &&
	                renameat(AT_FDCWD, staged, own, "record") == 0 &&
	                (fsync(own) == 0 || errno == EINVAL);
	close_quietly(fd);
	close_quietly(own);
	if (!ok)
		fail_to_copy_to(keep_printf("%s/record", exporter->own));
}

/* ---- The steps ---- */

static int compare_to_path(const void *path, const void *item)
{
	return strcmp(path, ((const struct tree_path *)item)->path);
}

/* Backwards, so that a folder comes after what it has. */
static void remove_unwanted(struct exporter *exporter, const struct tree_paths *wanted)
{
	const char *last_file = "";
	for (size_t i = exporter->old.count; i-- > 0;) {
		const struct exported *entry = &exporter->old.at[i];
		const struct tree_path *still = bsearch(entry->path, wanted->at, wanted->count,
		                                        sizeof *wanted->at, compare_to_path);
		if ((still && still->node->is_folder == entry->is_folder) ||
		    (!entry->is_folder && strcmp(entry->path, last_file) == 0))
			continue;
		const enum occupant occupant =
			occupant_of(exporter, entry->path, &(struct exported){ 0 });
		if (entry->is_folder) {
			if (occupant == FOLDER && !exporter->dry_run &&
			    rmdir(on_disk(exporter, entry->path)) != 0)
				export_record_add(&exporter->new, entry);
			text_clear(exporter->checked_parent);
			continue;
		}
		last_file = entry->path;
		if (occupant == OUR_FILE && !exporter->dry_run &&
		    unlink(on_disk(exporter, entry->path)) != 0)
			fail_to_copy_to(exporter->path->data);
		if (occupant == OUR_FILE || occupant == FOREIGN)
			note_change(exporter, occupant == OUR_FILE ? "-" : "kept", entry->path);
	}
}

static void plan_folder(struct exporter *exporter, const char *path)
{
	const struct exported entry = { .path = path, .is_folder = true };
	const enum occupant occupant = occupant_of(exporter, path, &(struct exported){ 0 });
	if (occupant == NOTHING || occupant == OUR_FILE)
		exporter->steps[exporter->step_count++] = (struct export_step){ entry, NULL };
	else if (occupant == FOLDER && is_recorded_as(exporter, path, true))
		export_record_add(&exporter->new, &entry);
}

/* Leaves someone else's file alone. It is ours again if they take their change back. */
static void keep_foreign(struct exporter *exporter, const char *path)
{
	const struct exported *old = export_record_find(&exporter->old, path);
	if (old && !old->is_folder)
		export_record_add(&exporter->new, old);
	note_change(exporter, "kept", path);
}

/* False if the source was stale. */
static bool plan_file(struct exporter *exporter, const struct merged_tree *tree,
                      const struct tree_path *file)
{
	struct exported entry = { .path = file->path,
		                  .size = merged_status(tree, file->node).size,
		                  .revision = merged_revision(tree, file->node) };
	struct exported ours;
	const enum occupant occupant = occupant_of(exporter, file->path, &ours);
	exporter->file_count++;
	if (occupant == FOREIGN ||
	    (occupant == FOLDER &&
	     !(exporter->dry_run && is_recorded_as(exporter, file->path, true)))) {
		keep_foreign(exporter, file->path);
		return true;
	}
	const bool became_program = occupant == OUR_FILE && ours.revision != entry.revision &&
	                            merged_status(tree, file->node).is_executable &&
	                            access(on_disk(exporter, file->path), X_OK) != 0;
	if (occupant == OUR_FILE && ours.size == entry.size && !became_program) {
		entry.digest = ours.digest;
		if (ours.revision != entry.revision &&
		    !copy_file(tree, file->node, NULL, 0, &entry.digest))
			return false;
		if (entry.digest == ours.digest) {
			ours.revision = entry.revision;
			export_record_add(&exporter->new, &ours);
			return true;
		}
	}
	if (exporter->dry_run) {
		note_change(exporter, occupant == OUR_FILE ? "~" : "+", file->path);
		return true;
	}
	struct export_step *step = &exporter->steps[exporter->step_count++];
	*step = (struct export_step){ entry, keep_printf("%s/%zu", exporter->stage,
		                                         exporter->step_count) };
	return copy_file(tree, file->node, step->staged, 0666, &step->entry.digest);
}

/* Removes, and writes aside. False if a source was stale. */
static bool prepare(struct exporter *exporter, const struct merged_tree *tree)
{
	const struct tree_paths wanted = tree_paths_of(tree);
	const int64_t start_ms = clock_ms();
	buffer_free(&exporter->new.memory);
	exporter->new = (struct export_record){ 0 };
	exporter->steps = keep_array(wanted.count + 1, sizeof *exporter->steps);
	exporter->step_count = exporter->file_count = 0;
	if (!exporter->dry_run &&
	    (!remove_tree(AT_FDCWD, exporter->stage) || mkdir(exporter->stage, 0777) != 0))
		fail_to_copy_to(exporter->stage);
	remove_unwanted(exporter, &wanted);
	for (size_t i = 0; i < wanted.count; i++) {
		copy_progress(start_ms, exporter->folder, i, wanted.count);
		if (wanted.at[i].node->is_folder)
			plan_folder(exporter, wanted.at[i].path);
		else if (!plan_file(exporter, tree, &wanted.at[i]))
			return false;
	}
	return true;
}

static void record_intent(struct exporter *exporter)
{
	for (size_t i = 0; i < exporter->new.count; i++)
		export_record_add(&exporter->intent, &exporter->new.at[i]);
	for (size_t i = 0; i < exporter->step_count; i++) {
		struct exported ours;
		export_record_add(&exporter->intent, &exporter->steps[i].entry);
		if (occupant_of(exporter, exporter->steps[i].entry.path, &ours) == OUR_FILE)
			export_record_add(&exporter->intent, &ours);
	}
	write_record(exporter, &exporter->intent, true);
}

/* Looks again, since writing the files aside may have taken long. */
static void take_step(struct exporter *exporter, struct export_step *step)
{
	struct exported *entry = &step->entry;
	const enum occupant occupant = occupant_of(exporter, entry->path, &(struct exported){ 0 });
	const char *path = on_disk(exporter, entry->path);
	if (entry->is_folder) {
		if (occupant != NOTHING)
			return;
		if (mkdir(path, 0777) != 0)
			fail_to_copy_to(path);
	} else if (occupant == OUR_FILE
	                   ? rename(step->staged, path) == 0
	                   : occupant == NOTHING && os_rename_new(step->staged, path)) {
		const struct stamp stamp = stamp_at(path);
		set_stamp(entry, &stamp);
		note_change(exporter, occupant == OUR_FILE ? "~" : "+", entry->path);
	} else if (occupant == FOLDER || occupant == FOREIGN || errno == EEXIST) {
		keep_foreign(exporter, entry->path);
		return;
	} else {
		fail_to_copy_to(path);
	}
	export_record_add(&exporter->new, entry);
}

static void commit(struct exporter *exporter)
{
	if (exporter->step_count)
		record_intent(exporter);
	for (size_t i = 0; i < exporter->step_count; i++)
		take_step(exporter, &exporter->steps[i]);
	write_record(exporter, &exporter->new, false);
}

/* Before another attempt: only the removals have happened. */
static void forget_plans(cJSON *changes)
{
	for (cJSON *row = changes->child, *next; row; row = next) {
		next = row->next;
		if (strcmp(member_text(row, "change"), "-") != 0)
			cJSON_Delete(cJSON_DetachItemViaPointer(changes, row));
	}
}

cJSON *export_tree(pack_client *client, const char *base, const char *folder, bool dry_run)
{
	cJSON *result = keep_object();
	const char *own = keep_printf("%s/" OWN_FOLDER, folder);
	const char *stage = keep_printf("%s/new", own);
	struct exporter *exporter = keep_array(1, sizeof *exporter);
	*exporter = (struct exporter){ .folder = folder,
		                       .own = own,
		                       .dry_run = dry_run,
		                       .changes = member_array(result, "changes"),
		                       .path = text_create(),
		                       .checked_parent = text_create() };
	keep(exporter, release_export);
	if (!dry_run) {
		lock_folder(exporter);
		exporter->stage = stage;
	}
	read_record(exporter);
	for (int attempt = 0; attempt < COPY_ATTEMPTS; attempt++) {
		const struct merged_tree *tree = current_tree(client, base, folder);
		pack_error error;
		/* Otherwise the files that could not be listed would be removed. */
		if (!pack_view_check(tree->view, &error))
			fail_with(&error);
		if (!prepare(exporter, tree)) {
			forget_plans(exporter->changes);
			continue;
		}
		if (!dry_run)
			commit(exporter);
		progress_clear();
		warn_of_left_out(tree);
		put_text(result, "folder", folder);
		put_count(result, "files", exporter->file_count);
		return result;
	}
	fail_for_changing_files();
}
