/* A file's bytes, whole. Each read opens the file on disk afresh: that costs little
 * beside inflating, needs no lock, and leaves no descriptor open between reads. */
#include "libpack/view/read.h"

#include "libpack/view/stale.h"

#include <inttypes.h>
#include <stdlib.h>

void close_zip(struct open_zip *zip)
{
	close_quietly(zip->fd);
	inflated_release(zip->memory);
}

static void use_memory(struct open_zip *zip, struct inflated *memory)
{
	close_zip(zip);
	*zip = (struct open_zip){ -1, memory, { -1, memory->bytes, 0, memory->size } };
}

static bool open_outermost(const pack_view *view, const struct view_pack *part,
                           struct open_zip *zip, pack_error *error)
{
	zip->fd = pack_file_open(part_text(view, part, part->disk_path), 0, error);
	zip->source = (struct zip_source){ zip->fd, NULL, 0, part->archive.size };
	return zip->fd >= 0;
}

static bool step_inside(struct inflated_cache *cache, const struct nested_zip *nested,
                        struct open_zip *zip, pack_error *error)
{
	const struct zip_entry *step = &nested->steps[nested->step_count - 1];
	const struct zip_source outer = zip->source;
	if (step->method != ZIP_DEFLATED)
		return zip_entry_data(&outer, step, &zip->source, error);
	struct inflated *memory = inflated_make(cache, nested, zip->fd, &outer, error);
	if (memory)
		use_memory(zip, memory);
	return memory != NULL;
}

/* Starts from the innermost ZIP on the way that is inflated already. */
static bool open_nested(const pack_view *view, const struct view_pack *part, struct open_zip *zip,
                        pack_error *error)
{
	struct inflated_cache *cache = &view->table->inflated;
	struct nested_zip nested = { .file = part->archive };
	for (; nested.step_count < part->steps.count; nested.step_count++) {
		const struct zip_entry *step =
			PART_ITEM(view, part, part->steps, nested.step_count, struct zip_entry);
		if (!step || nested.step_count == NESTING_LIMIT)
			return error_set(error, PACK_ERROR_DAMAGED, "the view is damaged");
		nested.steps[nested.step_count] = *step;
	}
	struct inflated *memory = NULL;
	while (nested.step_count && (nested.steps[nested.step_count - 1].method != ZIP_DEFLATED ||
	                             !(memory = inflated_find(cache, &nested))))
		nested.step_count--;
	if (memory)
		use_memory(zip, memory);
	else if (!open_outermost(view, part, zip, error))
		return false;
	while (nested.step_count++ < part->steps.count) {
		if (!step_inside(cache, &nested, zip, error)) {
			identity_check(zip->fd, &part->archive, error);
			return false;
		}
	}
	return true;
}

bool open_zip(const pack_view *view, const struct view_pack *part, struct open_zip *zip,
              pack_error *error)
{
	return part->steps.count ? open_nested(view, part, zip, error)
	                         : open_outermost(view, part, zip, error);
}

struct zip_entry zip_entry_of(const pack_entry *entry)
{
	return (struct zip_entry){ entry->place, entry->detail, entry->size, entry->check,
		                   entry->method };
}

bool open_in_folder(const pack_view *view, const struct view_pack *part, const pack_entry *entry,
                    struct file_reader *reader, pack_error *error)
{
	const struct identity identity = { entry->place, entry->size, (int64_t)entry->detail,
		                           entry->check };
	struct buffer path = { 0 };
	buffer_add_text(&path, part_text(view, part, part->disk_path));
	buffer_add_text(&path, "/");
	buffer_add_text(&path, entry_disk_path(view, entry));
	const bool ok = path.failed ? error_memory(error)
	                            : file_reader_open(reader, path.data, &identity, error);
	buffer_free(&path);
	return ok;
}

static void *read_archived(const pack_view *view, const struct view_pack *part,
                           const pack_entry *entry, pack_error *error)
{
	const struct zip_entry wanted = zip_entry_of(entry);
	struct open_zip zip = { .fd = -1 };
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
	char *bytes = NULL;
	if (open_in_folder(view, part, entry, &reader, error)) {
		bytes = entry->size < SIZE_MAX / 2 ? malloc((size_t)entry->size + 1) : NULL;
		if (!bytes) {
			error_format(error, PACK_ERROR_MEMORY,
			             "out of memory for %" PRIu64 " bytes", entry->size);
		} else if (file_reader_read(&reader, bytes, (size_t)entry->size, 0, error)) {
			bytes[entry->size] = '\0';
		} else {
			free(bytes);
			bytes = NULL;
		}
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
	const struct zip_entry stored = zip_entry_of(entry);
	void *bytes = view->frozen     ? zip_read(&view->frozen->source, &stored, &cause)
	              : part->archived ? read_archived(view, part, entry, &cause)
	                               : read_from_folder(view, part, entry, &cause);
	if (!bytes)
		fail_read(view, entry, &cause, error);
	else if (size)
		*size = (size_t)entry->size;
	return bytes;
}
