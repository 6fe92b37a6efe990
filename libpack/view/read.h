/* What whole reads and streams have in common. */
#ifndef VIEW_READ_H
#define VIEW_READ_H

#include "libpack/view/view.h"

/* The start of a failure's message: the file, its pack's id and its pack's path. */
#define SUBJECT_FORMAT "cannot read %s in %s (%s)"

/* Whatever a frozen file says, no read through it opens another file. */
static inline bool part_is_archived(const pack_view *view, const struct view_pack *part)
{
	return part->archived || view->frozen;
}

/* The ZIP that has a pack's files. */
struct open_zip {
	int fd; /* the file on disk, to check its identity; -1 if `source` does not read it */
	struct zip_source source;
	/* What `source` may read instead, or on the way: */
	int copy;
	struct inflated *memory;
	struct zip_stream *streams[NESTING_LIMIT];
	size_t stream_count;
};

#define CLOSED_ZIP ((struct open_zip){ .fd = -1, .copy = -1 })

/* Close it even if opening fails. */
bool open_zip(const pack_view *view, const struct view_pack *part, struct open_zip *zip,
              pack_error *error);
void close_zip(struct open_zip *zip);
/* The key of the ZIP that has the pack's files. */
bool part_entry_key(const pack_view *view, const struct view_pack *part, struct entry_key *key,
                    pack_error *error);

struct zip_entry zip_entry_of(const pack_entry *entry);
/* Whether it, or a ZIP around it, has to be inflated. */
bool entry_is_compressed(const pack_view *view, const pack_entry *entry);
/* For the caller to free(); NULL if out of memory. */
char *path_in_folder(const pack_view *view, const struct view_pack *part, const pack_entry *entry);
bool open_in_folder(const pack_view *view, const struct view_pack *part, const pack_entry *entry,
                    struct file_reader *reader, pack_error *error);

/* Reads parts of a file, wherever it is. */
struct entry_reader {
	struct open_zip zip;
	struct file_reader file;
};

enum access_pattern {
	ACCESS_ONCE,       /* for one read, while the view lasts */
	ACCESS_SEQUENTIAL, /* a seek back is rare, and may cost a second pass */
	ACCESS_RANDOM
};

/* Close it even if opening fails. */
bool entry_reader_open(struct entry_reader *reader, const pack_view *view, const pack_entry *entry,
                       enum access_pattern pattern, pack_error *error);
void entry_reader_close(struct entry_reader *reader);

/* Fails for NULL, and for the placeholder of a pack that could not be listed. */
bool is_readable(const pack_view *view, const pack_entry *entry, pack_error *error);
/* Fills `error` with the subject and `cause`. */
void fail_read(const pack_view *view, const pack_entry *entry, const pack_error *cause,
               pack_error *error);

#endif
