/* The latest edits within folder packs, numbered from 1. An edit names a path, so that it costs the
 * same in a pack or catalog of any size. One thread at a time adds edits, and any may read them. */
#ifndef CATALOG_EDIT_LOG_H
#define CATALOG_EDIT_LOG_H

#include "daemon/index/catalog/catalog.h"

struct edit {
	uint64_t lineage; /* of the pack */
	const char *id;
	const char *path; /* on disk, within the pack; "" if any file may have changed */
	bool is_folder;   /* so anything below it may have too */
};

typedef LIST(struct edit) edit_list;

struct edit_log *edit_log_create(void);   /* NULL if out of memory */
void edit_log_free(struct edit_log *log); /* accepts NULL */

/* False if out of memory. */
bool edit_log_add(struct edit_log *log, const struct pack *pack, const char *path, bool is_folder);
uint64_t edit_log_count(const struct edit_log *log);
/* The count, for a catalog. Readers may then have seen these edits, so a repeat is logged again. */
uint64_t edit_log_publish(struct edit_log *log);

/* Copies of the edits that `catalog` has after the first `seen`. */
edit_list catalog_edits(struct arena *arena, const struct catalog *catalog, uint64_t seen);

#endif
