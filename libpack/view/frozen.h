/* A view of a frozen file. Its packs are numbered in load order, and all are loaded. */
#ifndef VIEW_FROZEN_H
#define VIEW_FROZEN_H

#include "libpack/view/frozen_format.h"

/* The file stays open, so it may be renamed or replaced. */
struct frozen_file {
	struct zip_source source;
	int64_t changed_ns;
	void *mapping; /* of the pages with the tables */
	size_t mapping_size;
	struct view_table table_header;
	char path[]; /* for messages */
};

/* pack_view_open(). `convert` has the tables converted even where they could be used in place. */
pack_view *frozen_open(const char *path, bool convert, pack_error *error);
void frozen_close(struct frozen_file *file); /* accepts NULL */
/* Checks all of the file but the contents of the packs' files. */
bool frozen_check(const pack_view *view, pack_error *error);

/* ---- frozen_convert.c ---- */

/* Whether the stored records, byte order and hash are this build's own. */
bool frozen_is_native(void);
/* Makes them so, in a view whose tables are writable. False if out of memory. */
bool frozen_convert(pack_view *view, const struct frozen_header *header);

#endif
