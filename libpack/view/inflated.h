/* What inflating has left for later reads: small ZIPs from inside ZIPs, whole, and the restarts of
 * larger entries. Keys have the file's identity, so all views of a client share one cache. */
#ifndef VIEW_INFLATED_H
#define VIEW_INFLATED_H

#include "libpack/zip/nested.h"

#include <stdatomic.h>

/* It has either `bytes` or `restarts`. */
struct inflated {
	atomic_uint references;
	struct entry_key key;
	unsigned char *bytes;
	struct zip_restarts *restarts;
};

/* An LRU cache with a limit on its bytes. Any thread may use it. */
struct inflated_cache;

/* `cache_folder` is where copies of large ZIPs are kept, or NULL. NULL if out of memory. */
struct inflated_cache *inflated_cache_create(const char *cache_folder);
struct inflated_cache *inflated_cache_retain(struct inflated_cache *cache);
void inflated_cache_release(struct inflated_cache *cache); /* accepts NULL */
const char *inflated_cache_folder(const struct inflated_cache *cache);

/* A lock around inflating a whole ZIP, so that threads which need the same one do it only once. */
void inflated_begin_work(struct inflated_cache *cache);
void inflated_end_work(struct inflated_cache *cache);

/* These give a reference to release. The first is NULL if `key` is not there, and the others if
 * memory runs out. */
struct inflated *inflated_find(struct inflated_cache *cache, const struct entry_key *key);
/* Takes over `bytes`, whatever the outcome. */
struct inflated *inflated_add_bytes(struct inflated_cache *cache, const struct entry_key *key,
                                    unsigned char *bytes);
/* Those that are there, else new ones with up to `most_points`. */
struct zip_restarts *inflated_restarts(struct inflated_cache *cache, const struct entry_key *key,
                                       size_t most_points);
void inflated_release(struct inflated *inflated); /* accepts NULL */

#endif
