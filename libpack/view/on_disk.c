/* Where a file's bytes are on disk, for hosts that map them or hand them to a decoder. */
#include "libpack/view/read.h"

#include <fcntl.h>
#include <stdlib.h>

static bool open_stored(const pack_view *view, const struct view_pack *part,
                        const pack_entry *entry, int *fd, uint64_t *offset, pack_error *error)
{
	const struct zip_entry wanted = zip_entry_of(entry);
	struct open_zip zip;
	struct zip_source data;
	bool ok = open_zip(view, part, &zip, error);
	if (ok) {
		ok = zip_entry_data(&zip.source, &wanted, &data, error);
		ok = identity_check(zip.fd, &part->archive, error) && ok;
	}
	if (ok) {
		*fd = fcntl(data.fd, F_DUPFD_CLOEXEC, 0);
		*offset = data.start;
		ok = *fd >= 0 || error_errno(error, "cannot open it");
	}
	close_zip(&zip);
	return ok;
}

static bool open_plain(const pack_view *view, const struct view_pack *part, const pack_entry *entry,
                       int *fd, pack_error *error)
{
	struct file_reader reader = { 0 };
	const bool ok = open_in_folder(view, part, entry, &reader, error);
	if (ok) {
		*fd = reader.fd;
		reader.owns_fd = false;
	}
	file_reader_close(&reader);
	return ok;
}

int pack_entry_fd(const pack_view *view, const pack_entry *entry, uint64_t *offset,
                  pack_error *error)
{
	if (!offset) {
		error_format(error, PACK_ERROR_USAGE, "pack_entry_fd() needs an offset to fill");
		return -1;
	}
	*offset = 0;
	if (!is_readable(view, entry, error))
		return -1;
	const struct view_pack *part = part_of(view, entry->pack);
	pack_error cause;
	int fd = -1;
	if (entry_is_compressed(view, entry))
		error_format(&cause, PACK_ERROR_REFUSED,
		             "it is compressed, so no file on disk has its bytes\n"
		             "  try: pack_read_at(), or storing it without compression");
	else if (part_is_archived(view, part) ? open_stored(view, part, entry, &fd, offset, &cause)
	                                      : open_plain(view, part, entry, &fd, &cause))
		return fd;
	fail_read(view, entry, &cause, error);
	return -1;
}

char *pack_entry_real_path(const pack_view *view, const pack_entry *entry, pack_error *error)
{
	if (!is_readable(view, entry, error))
		return NULL;
	const struct view_pack *part = part_of(view, entry->pack);
	if (part_is_archived(view, part)) {
		error_format(error, PACK_ERROR_REFUSED,
		             "%s in %s has no real path: it is inside the archive %s\n"
		             "  try: pack_entry_fd() or pack_read()",
		             pack_entry_path(view, entry), part_id(view, entry->pack),
		             view->frozen ? part_path(view, part)
		                          : part_text(view, part, part->disk_path));
		return NULL;
	}
	char *path = path_in_folder(view, part, entry);
	if (!path)
		error_memory(error);
	return path;
}
