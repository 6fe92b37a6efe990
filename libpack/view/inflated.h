/* Compressed ZIPs inside ZIPs, which have to be inflated whole before an entry can be read. */
#ifndef VIEW_INFLATED_H
#define VIEW_INFLATED_H

#include "libpack/zip/pack_file.h"

#include <pthread.h>
#include <stdatomic.h>

enum { NESTING_LIMIT = 16, INFLATED_KEPT = 16 };

/* Which ZIP: the file on disk, and the entries that lead from it. */
struct nested_zip {
	struct identity file;
	struct zip_entry steps[NESTING_LIMIT];
	size_t step_count;
};

struct inflated {
	atomic_uint references;
	struct nested_zip zip;
	unsigned char *bytes;
	size_t size;
};

/* An LRU cache with a limit on its bytes. The latest entry is kept whatever its size. */
struct inflated_cache {
	pthread_mutex_t lock;
	struct inflated *recent[INFLATED_KEPT]; /* latest first */
	size_t count;
};

bool inflated_cache_init(struct inflated_cache *cache);
void inflated_cache_destroy(struct inflated_cache *cache);

/* Both give a reference to release. The first is NULL if `zip` is not there; the second inflates
 * the last step of `zip` from `outer` unless another thread has, and checks the identity of `fd`.
 */
struct inflated *inflated_find(struct inflated_cache *cache, const struct nested_zip *zip);
struct inflated *inflated_make(struct inflated_cache *cache, const struct nested_zip *zip, int fd,
                               const struct zip_source *outer, pack_error *error);
void inflated_release(struct inflated *inflated); /* accepts NULL */

#endif
