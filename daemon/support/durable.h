/* Replacing a file so that a crash leaves the old one or the new one, never a part. */
#ifndef SUPPORT_DURABLE_H
#define SUPPORT_DURABLE_H

#include "libpack/common/error.h"

enum replace_outcome {
	REPLACE_FAILED,   /* the old file is untouched */
	REPLACE_UNSYNCED, /* the new file is in place, but may not survive a power cut */
	REPLACE_DONE
};

/* Writes FOLDER/NAME through NAME.new, so only one thread may write a given name. Without
 * `durable` nothing is synced, which suits a cache. */
enum replace_outcome replace_file(const char *folder, const char *name, const void *bytes,
                                  size_t size, bool durable, pack_error *error);

#endif
