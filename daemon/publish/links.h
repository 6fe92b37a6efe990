/* The link folder: /packs for programs that know nothing of packd. Used by one thread at a time. */
#ifndef PUBLISH_LINKS_H
#define PUBLISH_LINKS_H

#include "daemon/change/snapshot.h"
#include "libpack/common/workspace.h"

struct link_folder;

/* Finds out whether an earlier packd kept one. Borrows `workspace`. NULL with *error filled. */
struct link_folder *links_open(const struct workspace *workspace, pack_error *error);
/* Leaves the links on disk. Accepts NULL. */
void links_close(struct link_folder *links);
/* The folder that is kept, for `packctl path` or for config->links; NULL if none. */
const char *links_location(const struct link_folder *links, const struct config *config);

/* Both do nothing unless a folder is kept. Preparing unpacks what the snapshot's links will need,
 * and changes no link. Publishing makes the links match it, whatever a crash or another setting
 * has left, and then prunes what no link uses. */
bool links_prepare(struct link_folder *links, const struct snapshot *snapshot,
                   struct report *report);
bool links_publish(struct link_folder *links, const struct snapshot *snapshot,
                   struct report *report);

#endif
