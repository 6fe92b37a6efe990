/* Keeps a workspace's catalog up to date: its settings, its tree, the watches, the polls and the
 * index cache. Any thread may call these; those that read the disk take turns. */
#ifndef CATALOG_INDEXER_H
#define CATALOG_INDEXER_H

#include "daemon/index/archive/archive.h"
#include "daemon/index/catalog/catalog.h"
#include "libpack/common/workspace.h"

struct indexer;

struct indexer_status {
	size_t watches, polled;
	const char *limit; /* the setting that keeps folders from being watched, or NULL */
	bool from_cache;   /* the start was from the index cache */
	bool cache_is_behind;
};

/* Reads the settings, and no pack yet. Borrows `workspace`. *indexer is set as early as it can be:
 * free it either way. */
bool indexer_open(struct indexer **indexer, const struct workspace *workspace, bool uses_cache,
                  struct report *report);
void indexer_free(struct indexer *indexer); /* accepts NULL */
/* Has the first update give `sink` the files of the ZIPs that it reads. */
void indexer_set_first_sink(struct indexer *indexer, const struct listing_sink *sink);
/* The roots that the settings gave. Only for use before the first update. */
const text_list *indexer_first_roots(const struct indexer *indexer);

/* ---- These never wait, so the loop may call them. ---- */

/* Readable when the kernel has reported changes; -1 if nothing can be watched. */
int indexer_fd(const struct indexer *indexer);
/* Notes what the kernel has reported. False if a scan or a cache write is in the way. */
bool indexer_take_events(struct indexer *indexer, bool *scan_is_due);
/* Where watches report late, has the next update stat every file. Elsewhere it does nothing. */
void indexer_expect_changes(struct indexer *indexer);
/* Whether indexer_update() would give the catalog that it gave last. */
bool indexer_is_current(struct indexer *indexer);

/* ---- For workers ---- */

/* The catalog with every change that has been finished on disk, but for its `deferred` archives.
 * If it `audits`, it compares every file, for changes that no watch reports. `arena` owns it. */
const struct catalog *indexer_update(struct indexer *indexer, bool audits, struct arena *arena,
                                     struct indexer_status *status);
/* Reads the deferred archives for the next update. Updates can go on meanwhile. */
void indexer_read_deferred(struct indexer *indexer, struct report *report);

const char *indexer_cache_path(const struct indexer *indexer);
/* With `only_if_behind`, it writes only if that would spare the next start some reading. */
bool indexer_save_cache(struct indexer *indexer, bool only_if_behind, struct report *report);
/* The cache then counts as behind only once something new has been read. */
bool indexer_clear_cache(struct indexer *indexer, struct report *report);

#endif
