/* The files that a pack's metadata is written in, whether or not the pack is loaded or valid. */
#ifndef INSPECT_INFO_FILES_H
#define INSPECT_INFO_FILES_H

#include "daemon/index/pack/pack.h"
#include "daemon/support/report.h"

struct info_file {
	const char *path; /* within the pack */
	struct buffer *bytes;
};

typedef LIST(struct info_file) info_file_list;

/* Its Info first, then what that includes, or the like of a mod in another format. */
bool info_files_read(const struct pack *pack, info_file_list *files, struct report *report);

#endif
