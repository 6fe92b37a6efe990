/* Keeps a workspace's catalog up to date: its settings, its tree, the watches and the polls.
 * For the loop thread only. */
#ifndef CATALOG_INDEXER_H
#define CATALOG_INDEXER_H

#include "daemon/index/catalog/catalog.h"
#include "libpack/common/workspace.h"

struct indexer;

struct indexer_status {
	size_t watches, polled;
	const char *limit;          /* the setting that keeps folders from being watched, or NULL */
	const char *config_problem; /* why packd.conf's last edit was not taken up, or NULL */
	bool from_cache;            /* the start was from the index cache */
};

/* Reads the settings and scans the roots, with the help of the index cache at `cache_path` unless
 * that is NULL. Borrows `workspace`. *indexer is set as early as it can be: free it either way. */
bool indexer_open(struct indexer **indexer, const struct workspace *workspace,
                  const char *cache_path, struct report *report);
void indexer_free(struct indexer *indexer); /* accepts NULL */

/* Readable when indexer_take_news() has some; -1 if nothing can be watched. */
int indexer_fd(const struct indexer *indexer);
/* Notes what the kernel has reported, without scanning. Returns whether a scan is due. */
bool indexer_take_news(struct indexer *indexer);
/* Has the next scan compare every file, for changes that no watch reports. */
void indexer_distrust(struct indexer *indexer);
/* The catalog with every change that has been finished on disk. Borrowed until the next call. */
const struct catalog *indexer_catalog(struct indexer *indexer);

struct indexer_status indexer_status(const struct indexer *indexer);
/* Whether a new index cache would spare the next start some reading. */
bool indexer_outdates_cache(const struct indexer *indexer);
/* Adds an index cache's bytes to `out`. */
void indexer_write_cache(struct indexer *indexer, struct arena *scratch, struct buffer *out);

#endif
