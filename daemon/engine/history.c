#include "daemon/engine/history.h"

#include "daemon/engine/state_file.h"
#include "daemon/index/catalog/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libdeflate.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define STATE_NAME "state"
#define DAMAGED_PREFIX STATE_NAME ".damaged-"
#define HISTORY_NAME "history"

enum { STATE_SIZE_LIMIT = 1 << 30 };

static const char *history_path(struct arena *arena, const char *folder, uint64_t number)
{
	return arena_printf(arena, "%s/" HISTORY_NAME "/%" PRIu64, folder, number);
}

/* A file that is absent fails as PACK_ERROR_NOT_FOUND. */
static bool read_state(const char *path, struct buffer *text, struct history_entry *entry,
                       struct state *state, struct report *report)
{
	*state = (struct state){ 0 };
	if (read_file(AT_FDCWD, path, 0, STATE_SIZE_LIMIT, text, NULL))
		return state_file_parse(text->data, text->length, entry, state, report);
	if (errno == ENOENT)
		return report_fail(report, PACK_ERROR_NOT_FOUND, "%s is gone", path);
	return report_errno(report, "cannot read %s", path);
}

static entry_list list_folder(struct arena *arena, const char *path)
{
	entry_list entries = { 0 };
	const int fd = *arena_own_fd(arena, open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
	return fd >= 0 && folder_list(arena, fd, &entries) ? entries : (entry_list){ 0 };
}

static int compare_latest_first(const void *a, const void *b)
{
	const uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
	return (x < y) - (x > y);
}

/* Leaves *entry and *state as at the beginning if the history has no good state. */
static bool read_latest_good(const char *folder, struct history_entry *entry, struct state *state,
                             struct report *report)
{
	struct arena *arena = report->arena;
	const entry_list files = list_folder(arena, arena_path(arena, folder, HISTORY_NAME));
	LIST(uint64_t) numbers = { 0 };
	LIST_EACH (file, &files)
		LIST_ADD(arena, &numbers, strtoull(file->name, NULL, 10));
	LIST_SORT(&numbers, compare_latest_first);
	LIST_EACH (number, &numbers) {
		if (read_state(history_path(arena, folder, *number), arena_buffer(arena), entry,
		               state, report))
			return true;
		if (report->code == PACK_ERROR_IO || report->code == PACK_ERROR_MEMORY)
			return false;
	}
	*entry = (struct history_entry){ .command = "" };
	*state = (struct state){ 0 };
	return true;
}

static bool write_whole(const char *folder, const char *name, struct buffer *text,
                        struct report *report)
{
	pack_error error;
	const char *bytes = buffer_text(text);
	return replace_file(folder, name, bytes, text->length, true, &error) == REPLACE_DONE ||
	       report_error(report, &error);
}

static bool recover(struct history *history, struct buffer *damaged, struct state *state,
                    struct report *report)
{
	const char *cause = report->message;
	const char *kept = arena_printf(report->arena, DAMAGED_PREFIX "%08" PRIx32,
	                                libdeflate_crc32(0, damaged->data, damaged->length));
	struct history_entry entry;
	struct buffer *text = arena_buffer(report->arena);
	if (!write_whole(history->folder, kept, damaged, report) ||
	    !read_latest_good(history->folder, &entry, state, report))
		return false;
	state_file_write(&entry, state, text);
	if (!write_whole(history->folder, STATE_NAME, text, report))
		return false;
	history->number = entry.number;
	report_notice(
		report,
		"the saved state was damaged: %s\n  it is kept as %s/%s\n  packd went back to %s",
		cause, history->folder, kept,
		entry.number ? arena_printf(report->arena, "the order after \"%s\"", entry.command)
			     : "an empty order");
	return true;
}

bool history_open(struct history *history, const char *folder, struct state *state,
                  struct report *report)
{
	*history = (struct history){ folder, 0 };
	const char *path = arena_path(report->arena, folder, STATE_NAME);
	struct buffer *text = arena_buffer(report->arena);
	struct history_entry entry;
	if (read_state(path, text, &entry, state, report)) {
		history->number = entry.number;
		return true;
	}
	if (report->code == PACK_ERROR_VERSION)
		return report_fail(report, PACK_ERROR_VERSION,
		                   "%s was saved by a newer packd: %s\n  try: that newer packd, or "
		                   "another --profile; the file has not been touched",
		                   path, report->message);
	if (report->code == PACK_ERROR_DAMAGED)
		return recover(history, text, state, report);
	return report->code == PACK_ERROR_NOT_FOUND;
}

/* Makes the saved state, if there is one, a file of the history as well. */
static bool keep_in_history(const struct history *history, const char *current, const char *kept,
                            struct report *report)
{
	if (link(current, kept) == 0 || (access(current, F_OK) != 0 && errno == ENOENT))
		return true;
	const char *folder = arena_path(report->arena, history->folder, HISTORY_NAME);
	if (!make_folders(folder, 0700) || (unlink(kept) != 0 && errno != ENOENT))
		return report_errno(report, "cannot write %s", kept);
	if (link(current, kept) == 0)
		return true;
	/* Some file systems have no hard links. */
	struct buffer *text = arena_buffer(report->arena);
	if (!read_file(AT_FDCWD, current, 0, STATE_SIZE_LIMIT, text, NULL))
		return report_errno(report, "cannot read %s", current);
	return write_whole(folder, strrchr(kept, '/') + 1, text, report);
}

static bool put_back(const char *current, const char *kept)
{
	return rename(kept, current) == 0 || (errno == ENOENT && unlink(current) == 0);
}

enum replace_outcome history_save(struct history *history, const struct state *state,
                                  const struct history_entry *entry, struct report *report)
{
	struct arena *arena = report->arena;
	struct buffer *text = arena_buffer(arena);
	state_file_write(entry, state, text);
	const char *bytes = buffer_text(text);
	const char *current = arena_path(arena, history->folder, STATE_NAME);
	const char *kept = history_path(arena, history->folder, history->number);
	text_list outdated = { 0 };
	for (uint64_t undone = history->number;
	     undone > entry->number && outdated.count < HISTORY_LIMIT; undone--)
		LIST_ADD(arena, &outdated, history_path(arena, history->folder, undone));
	if (!outdated.count && entry->number > HISTORY_LIMIT)
		LIST_ADD(arena, &outdated,
		         history_path(arena, history->folder, entry->number - HISTORY_LIMIT - 1));
	pack_error *error = NEW(arena, pack_error);
	if (!keep_in_history(history, current, kept, report))
		return REPLACE_FAILED;

	enum replace_outcome outcome =
		replace_file(history->folder, STATE_NAME, bytes, text->length, true, error);
	if (outcome == REPLACE_UNSYNCED && put_back(current, kept))
		outcome = REPLACE_FAILED;
	if (outcome == REPLACE_FAILED) {
		report_format(report, PACK_ERROR_IO, "%s\n  nothing was changed", error->message);
		return outcome;
	}
	/* This is past the commit point, so nothing more is allocated. */
	history->number = entry->number;
	if (outcome == REPLACE_UNSYNCED) {
		error_format(error, PACK_ERROR_IO,
		             "%s\n  the change was made, but may not outlast a power cut",
		             error->message);
		report->code = error->code;
		report->message = error->message;
	}
	LIST_EACH (path, &outdated)
		unlink(*path);
	return outcome;
}

static bool refuse_undo(const struct history *history, uint64_t count, struct report *report)
{
	history_list kept;
	report->code = PACK_OK;
	if (!history_read(history->folder, &kept, report))
		return false;
	if (kept.count && kept.count < count)
		return report_fail(report, PACK_ERROR_REFUSED,
		                   "cannot undo %" PRIu64 " changes: the history has only %zu\n"
		                   "  try: packctl undo %zu",
		                   count, kept.count, kept.count);
	if (!history->number)
		return report_fail(report, PACK_ERROR_REFUSED, "there is no change to undo");
	return report_fail(report, PACK_ERROR_REFUSED,
	                   "there is no change to undo: the history keeps the last %d",
	                   HISTORY_LIMIT);
}

bool history_read_earlier(const struct history *history, uint64_t count, struct state *state,
                          struct history_entry *entry, struct report *report)
{
	*entry = (struct history_entry){ .command = "" };
	*state = (struct state){ 0 };
	if (count > history->number || count > HISTORY_LIMIT)
		return refuse_undo(history, count, report);
	if (count == history->number)
		return true;
	const char *path = history_path(report->arena, history->folder, history->number - count);
	if (read_state(path, arena_buffer(report->arena), entry, state, report))
		return true;
	if (report->code == PACK_ERROR_NOT_FOUND)
		return refuse_undo(history, count, report);
	if (report->code == PACK_ERROR_DAMAGED || report->code == PACK_ERROR_VERSION)
		report_format(report, PACK_ERROR_REFUSED, "cannot go back to %s: %s", path,
		              report->message);
	return false;
}

bool history_read_saved(const char *folder, struct state *state, struct report *report)
{
	const char *path = arena_path(report->arena, folder, STATE_NAME);
	struct report own = { .arena = report->arena };
	struct history_entry entry;
	if (read_state(path, arena_buffer(report->arena), &entry, state, &own) ||
	    own.code == PACK_ERROR_NOT_FOUND)
		return true;
	if (own.code == PACK_ERROR_DAMAGED || own.code == PACK_ERROR_VERSION)
		return report_fail(report, own.code, "cannot use %s: %s", path, own.message);
	return report_error(report, &own);
}

bool history_has_saved(const char *folder)
{
	char path[PATH_MAX + sizeof STATE_NAME + 1];
	snprintf(path, sizeof path, "%s/" STATE_NAME, folder);
	return access(path, F_OK) == 0 || (errno != ENOENT && errno != ENOTDIR);
}

/* Fails the report only for trouble that may pass. */
static bool read_entry(const char *path, struct history_entry *entry, struct report *report)
{
	char text[STATE_HEADER_LIMIT];
	const int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	const int64_t size = fd < 0 ? -1 : read_at(fd, text, sizeof text, 0);
	close_quietly(fd);
	if (size < 0)
		return errno != ENOENT && report_errno(report, "cannot read %s", path);
	return state_file_parse_header(text, (size_t)size, entry,
	                               &(struct report){ .arena = report->arena });
}

bool history_read(const char *folder, history_list *list, struct report *report)
{
	struct arena *arena = report->arena;
	struct history_entry *entries = NEW_ARRAY(arena, struct history_entry, HISTORY_LIMIT);
	struct history_entry entry, earlier = { 0 };
	size_t first = HISTORY_LIMIT;
	bool known = read_entry(arena_path(arena, folder, STATE_NAME), &entry, report);
	for (; known && entry.number && first > 0; entry = earlier) {
		earlier.number = 0;
		known = entry.number == 1 ||
		        read_entry(history_path(arena, folder, entry.number - 1), &earlier, report);
		if (known)
			entries[--first] = entry;
	}
	*list = (history_list){ entries + first, HISTORY_LIMIT - first, HISTORY_LIMIT - first };
	return report->code == PACK_OK;
}

static bool copy_file(const char *from, const char *to, const char *name, struct report *report)
{
	struct buffer *text = arena_buffer(report->arena);
	const char *path = arena_path(report->arena, from, name);
	if (!read_file(AT_FDCWD, path, 0, STATE_SIZE_LIMIT, text, NULL))
		return errno == ENOENT || report_errno(report, "cannot read %s", path);
	const bool ok = (make_folders(to, 0700) || report_errno(report, "cannot make %s", to)) &&
	                write_whole(to, name, text, report);
	buffer_free(text);
	return ok;
}

bool history_copy(const char *from, const char *to, struct report *report)
{
	struct arena *arena = report->arena;
	const char *earlier = arena_path(arena, from, HISTORY_NAME);
	const entry_list files = list_folder(arena, earlier);
	if (access(arena_path(arena, to, STATE_NAME), F_OK) == 0)
		return true;
	LIST_EACH (file, &files)
		if (!copy_file(earlier, arena_path(arena, to, HISTORY_NAME), file->name, report))
			return false;
	return copy_file(from, to, STATE_NAME, report);
}

text_list history_damaged_files(struct arena *arena, const char *folder)
{
	text_list paths = { 0 };
	const entry_list files = list_folder(arena, folder);
	LIST_EACH (file, &files)
		if (strncmp(file->name, DAMAGED_PREFIX, strlen(DAMAGED_PREFIX)) == 0)
			LIST_ADD(arena, &paths, arena_path(arena, folder, file->name));
	LIST_SORT(&paths, compare_texts);
	return paths;
}
