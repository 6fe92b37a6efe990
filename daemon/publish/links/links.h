/* The link folder: /packs for programs that know nothing of packd. Used by one thread at a time. */
#ifndef LINKS_LINKS_H
#define LINKS_LINKS_H

#include "daemon/order/state/snapshot.h"
#include "libpack/common/workspace.h"

struct link_folder;

/* Finds out whether an earlier packd kept one. Borrows `workspace`. NULL with *error filled. */
struct link_folder *links_open(const struct workspace *workspace, pack_error *error);
/* Leaves the links on disk. Accepts NULL. */
void links_close(struct link_folder *links);
/* The folder that is kept, for `packctl path` or for config->links; NULL if none. */
const char *links_location(const struct link_folder *links, const struct config *config);
/* The folder that would be kept. */
const char *links_place(const struct link_folder *links, const struct config *config);

/* For a change that can still be refused: unpacks what the snapshot's new links will need, and
 * fails if one of them could not be made. Changes no link. */
bool links_prepare(struct link_folder *links, const struct snapshot *snapshot,
                   struct report *report);
/* Makes the links match the snapshot, whatever a crash or another setting has left, and prunes
 * what no link uses. It needs no preparing: a link that cannot be made is left out, with a notice,
 * and only trouble with the folder itself is a failure. */
bool links_publish(struct link_folder *links, const struct snapshot *snapshot,
                   struct report *report);
/* Whether another program has changed the folder or the cache of unpacked copies since the last
 * publishing. It says so once for each such change. */
bool links_were_disturbed(struct link_folder *links);
/* Why links are left out at present. Valid until the next use of `links`. */
const text_list *links_problems(const struct link_folder *links);

/* Starts keeping the folder if need be, and checks and mends every link. */
bool links_start(struct link_folder *links, const struct snapshot *snapshot, struct report *report);
/* Removes the links, until links_start() or a new config->links. */
bool links_stop(struct link_folder *links, const struct snapshot *snapshot, struct report *report);

#endif
