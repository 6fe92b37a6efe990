/* Compressed ZIPs inside ZIPs. A small one is inflated into memory. A large one is inflated once
 * into a copy in the cache folder, which every process then reads like a plain ZIP. Where there is
 * no room or no folder for that, it is read through a stream. */
#ifndef ZIP_NESTED_H
#define ZIP_NESTED_H

#include "libpack/zip/pack_file.h"

#define INFLATED_FOLDER "inflated" /* in the cache folder */

enum { NESTING_LIMIT = 16, NESTED_IN_MEMORY = 4 << 20 };

/* Which entry: the file on disk, and the entries that lead from it, each inside the one before. */
struct entry_key {
	struct identity file;
	struct zip_entry steps[NESTING_LIMIT + 1];
	size_t step_count;
};

static inline const struct zip_entry *entry_key_last(const struct entry_key *key)
{
	return &key->steps[key->step_count - 1];
}

/* What it takes to find or make a copy. */
struct nested_zip {
	const char *cache_folder; /* NULL if there is none */
	const char *path;         /* of the file on disk */
	struct entry_key key;
};

/* The copy of `zip`, or -1. Once it is open, nothing can change it. */
int nested_copy_open(const struct nested_zip *zip);
/* Makes and opens it, from the last step's entry in `outer`, which is read from `fd`. It is -1 if
 * it cannot be kept. That is no failure; only a ZIP that cannot be read is. */
bool nested_copy_make(const struct nested_zip *zip, int fd, const struct zip_source *outer,
                      int *copy, pack_error *error);
/* Removes the copies whose files on disk have changed or gone. */
void nested_copies_prune(const char *cache_folder);

#endif
