/* A file's bytes, whole or at an offset. Each read opens the file on disk afresh: that costs little
 * beside inflating, needs no lock, and leaves no descriptor open between reads. */
#include "libpack/view/read.h"

#include "libpack/view/stale.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

enum {
	/* A range of a ZIP's entry up to this size is cut from the whole, to check its CRC. */
	SMALL_FILE = 1 << 16,
	/* From this size on, inflating a file twice takes long enough to be worth memory. */
	LARGE_FILE = 16 << 20,
	FILE_POINTS = 1024
};

struct zip_entry zip_entry_of(const pack_entry *entry)
{
	return (struct zip_entry){ entry->place, entry->detail, entry->size, entry->check,
		                   entry->method };
}

bool entry_is_compressed(const pack_view *view, const pack_entry *entry)
{
	const struct view_pack *part = part_of(view, entry->pack);
	bool is_compressed = part_is_archived(view, part) && entry->method != ZIP_STORED;
	const struct zip_entry *step;
	for (size_t i = 0; (step = PART_ITEM(view, part, part->steps, i, struct zip_entry)); i++)
		is_compressed |= step->method != ZIP_STORED;
	return is_compressed;
}

char *path_in_folder(const pack_view *view, const struct view_pack *part, const pack_entry *entry)
{
	struct buffer path = { 0 };
	buffer_add_text(&path, part_text(view, part, part->disk_path));
	buffer_add_text(&path, "/");
	buffer_add_text(&path, entry_disk_path(view, entry));
	return buffer_take(&path);
}

bool open_in_folder(const pack_view *view, const struct view_pack *part, const pack_entry *entry,
                    struct file_reader *reader, pack_error *error)
{
	const struct identity identity = { entry->place, entry->size, (int64_t)entry->detail,
		                           entry->check };
	char *path = path_in_folder(view, part, entry);
	const bool ok =
		path ? file_reader_open(reader, path, &identity, error) : error_memory(error);
	free(path);
	return ok;
}

/* A frozen file's descriptor is closed with its view, which a stream may outlive. */
static bool own_descriptor(struct open_zip *zip, pack_error *error)
{
	zip->copy = zip->source.fd = fcntl(zip->source.fd, F_DUPFD_CLOEXEC, 0);
	return zip->copy >= 0 || error_errno(error, "cannot open it");
}

/* The restarts that all readers of a deflated entry share; or NULL. */
static struct zip_restarts *shared_restarts(const pack_view *view, const struct view_pack *part,
                                            const struct zip_entry *entry, pack_error *error)
{
	struct entry_key key;
	if (!part_entry_key(view, part, &key, error))
		return NULL;
	key.steps[key.step_count++] = *entry;
	struct zip_restarts *restarts = inflated_restarts(view->table->inflated, &key, FILE_POINTS);
	if (!restarts)
		error_memory(error);
	return restarts;
}

bool entry_reader_open(struct entry_reader *reader, const pack_view *view, const pack_entry *entry,
                       enum access_pattern pattern, pack_error *error)
{
	const struct view_pack *part = part_of(view, entry->pack);
	*reader = (struct entry_reader){ .zip = CLOSED_ZIP };
	if (!part_is_archived(view, part))
		return open_in_folder(view, part, entry, &reader->file, error);
	struct open_zip *zip = &reader->zip;
	if (!open_zip(view, part, zip, error) ||
	    (view->frozen && pattern != ACCESS_ONCE && !own_descriptor(zip, error)))
		return false;
	const struct zip_entry wanted = zip_entry_of(entry);
	const bool is_large = wanted.size >= LARGE_FILE;
	struct zip_restarts *restarts = NULL;
	/* A stream of a smaller file makes its own. */
	if (wanted.method == ZIP_DEFLATED && (is_large || pattern == ACCESS_ONCE)) {
		restarts = shared_restarts(view, part, &wanted, error);
		if (!restarts)
			return false;
		if (is_large && pattern != ACCESS_SEQUENTIAL)
			zip_restarts_expect_seeks(restarts);
	}
	const bool ok = file_reader_open_entry(&reader->file, zip->fd, &part->archive, &zip->source,
	                                       &wanted, restarts, error);
	zip_restarts_release(restarts);
	return ok;
}

void entry_reader_close(struct entry_reader *reader)
{
	file_reader_close(&reader->file);
	close_zip(&reader->zip);
}

static void *read_archived(const pack_view *view, const struct view_pack *part,
                           const pack_entry *entry, pack_error *error)
{
	const struct zip_entry wanted = zip_entry_of(entry);
	struct open_zip zip;
	void *bytes = NULL;
	if (open_zip(view, part, &zip, error)) {
		bytes = zip_read(&zip.source, &wanted, error);
		if (!identity_check(zip.fd, &part->archive, error)) {
			free(bytes);
			bytes = NULL;
		}
	}
	close_zip(&zip);
	return bytes;
}

static void *read_from_folder(const pack_view *view, const struct view_pack *part,
                              const pack_entry *entry, pack_error *error)
{
	struct file_reader reader = { 0 };
	void *bytes = NULL;
	if (open_in_folder(view, part, entry, &reader, error))
		bytes = alloc_contents(entry->size, error);
	if (bytes && !file_reader_read(&reader, bytes, (size_t)entry->size, 0, error)) {
		free(bytes);
		bytes = NULL;
	}
	file_reader_close(&reader);
	return bytes;
}

bool is_readable(const pack_view *view, const pack_entry *entry, pack_error *error)
{
	if (!entry)
		return error_set(error, PACK_ERROR_NOT_FOUND, "no such file");
	return !(entry->flags & VIEW_PLACEHOLDER) || part_is_complete(view, entry->pack, error);
}

void fail_read(const pack_view *view, const pack_entry *entry, const pack_error *cause,
               pack_error *error)
{
	const struct view_pack *part = part_of(view, entry->pack);
	if (cause->code == PACK_ERROR_STALE)
		stale_log_add(view->stale_log, part->revision);
	error_format(error, cause->code, SUBJECT_FORMAT ": %s", pack_entry_path(view, entry),
	             part_id(view, entry->pack), part_path(view, part), cause->message);
}

void *pack_read(const pack_view *view, const pack_entry *entry, size_t *size, pack_error *error)
{
	if (size)
		*size = 0;
	if (!is_readable(view, entry, error))
		return NULL;
	const struct view_pack *part = part_of(view, entry->pack);
	pack_error cause;
	void *bytes = part_is_archived(view, part) ? read_archived(view, part, entry, &cause)
	                                           : read_from_folder(view, part, entry, &cause);
	if (!bytes)
		fail_read(view, entry, &cause, error);
	else if (size)
		*size = (size_t)entry->size;
	return bytes;
}

static bool read_range(const pack_view *view, const pack_entry *entry, void *bytes, size_t size,
                       uint64_t offset, pack_error *error)
{
	const struct view_pack *part = part_of(view, entry->pack);
	if (part_is_archived(view, part) && entry->size <= SMALL_FILE) {
		char *whole = read_archived(view, part, entry, error);
		if (!whole)
			return false;
		memcpy(bytes, whole + offset, size);
		free(whole);
		return true;
	}
	struct entry_reader reader;
	const bool ok = entry_reader_open(&reader, view, entry, ACCESS_ONCE, error) &&
	                file_reader_read(&reader.file, bytes, size, offset, error);
	entry_reader_close(&reader);
	return ok;
}

int64_t pack_read_at(const pack_view *view, const pack_entry *entry, uint64_t offset, void *buffer,
                     size_t size, pack_error *error)
{
	if (!is_readable(view, entry, error))
		return -1;
	if (!size || offset >= entry->size)
		return 0;
	if (!buffer) {
		error_format(error, PACK_ERROR_USAGE, "pack_read_at() needs a buffer");
		return -1;
	}
	if (size > entry->size - offset)
		size = (size_t)(entry->size - offset);
	pack_error cause;
	if (read_range(view, entry, buffer, size, offset, &cause))
		return (int64_t)size;
	fail_read(view, entry, &cause, error);
	return -1;
}
