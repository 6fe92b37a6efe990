/* Real paths for programs that take their packs or files on the command line. What is on disk
 * already is used where it is; what is inside an archive is taken out, read-only. */
#ifndef LINKS_EXTRACT_H
#define LINKS_EXTRACT_H

#include "daemon/order/state/snapshot.h"

#define EXTRACTED_NAME "extracted" /* in the cache folder */

/* Start with `folder` and `report`. */
struct extraction {
	const char *folder; /* where copies go; made if need be, and may be used again */
	struct report *report;
	bool dry_run;   /* only names the copies */
	bool is_shared; /* the folder outlasts the request, so copies are made durable */
	bool has_added;
	struct archive_cursor *cursor;
};

/* The pack's own folder or file; for one inside an archive, a folder of the same name. NULL with
 * the report failed. */
const char *extract_pack(struct extraction *work, const struct pack *pack);
/* Adds to `real` a path for each of the pack's files `paths`, which may be in any letter case. */
bool extract_files(struct extraction *work, const struct pack *pack, const text_list *paths,
                   text_list *real);
/* Makes the new folder `place`, with the links that the link folder has for `snapshot`. */
bool extract_links(struct extraction *work, const struct snapshot *snapshot, const char *place);
/* If copies were added, removes those of archives that have changed or gone. */
void extract_prune(const struct extraction *work, const struct catalog *catalog);
/* Removes all the copies in `folder`, and adds that to `cleared` if it had any. */
void extract_clear(const char *folder, bool dry_run, text_list *cleared, struct arena *arena);

#endif
