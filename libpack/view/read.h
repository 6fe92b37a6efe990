/* What whole reads and streams have in common. */
#ifndef VIEW_READ_H
#define VIEW_READ_H

#include "libpack/view/view.h"

/* The start of a failure's message: the file, its pack's id and its pack's path. */
#define SUBJECT_FORMAT "cannot read %s in %s (%s)"

/* The ZIP that has a pack's files. */
struct open_zip {
	int fd; /* -1 if it is in memory */
	struct inflated *memory;
	struct zip_source source;
};

/* Start with { .fd = -1 }, and close it even if opening fails. */
bool open_zip(const pack_view *view, const struct view_pack *part, struct open_zip *zip,
              pack_error *error);
void close_zip(struct open_zip *zip);
struct zip_entry zip_entry_of(const pack_entry *entry);
bool open_in_folder(const pack_view *view, const struct view_pack *part, const pack_entry *entry,
                    struct file_reader *reader, pack_error *error);

/* Fails for NULL, and for the placeholder of a pack that could not be listed. */
bool is_readable(const pack_view *view, const pack_entry *entry, pack_error *error);
/* Fills `error` with the subject and `cause`. */
void fail_read(const pack_view *view, const pack_entry *entry, const pack_error *cause,
               pack_error *error);

#endif
