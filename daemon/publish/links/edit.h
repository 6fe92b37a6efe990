/* Taking a folder from the links that packd has made in it to those that it should have. */
#ifndef LINKS_EDIT_H
#define LINKS_EDIT_H

#include "daemon/publish/links/record.h"
#include "daemon/support/map.h"

#define UNPACKED_NAME "unpacked" /* in the cache folder */

/* Each name once. Start with { 0 }. */
struct link_set {
	link_list list;
	struct map by_name;
};

/* Borrows the link's texts. */
void link_set_add(struct arena *arena, struct link_set *set, struct link link);
/* NULL if the set has no such name. */
const char *link_set_target(const struct link_set *set, const char *name);

/* Start with `path` and `fd`, the folder. */
struct link_edit {
	const char *path;
	int fd;
	link_list created, replaced; /* with their new targets */
	link_list released;          /* claims that end: links to replace, to remove, or lost */
	link_list removed;
	link_list blocked; /* wanted, but another's file has the name */
	link_list owned;   /* what packd will have made, afterwards */
};

/* Keeps the claims that are links on disk. */
bool link_edit_find_made(const struct link_edit *edit, const link_list *claims,
                         struct link_set *made, struct report *report);
/* Looks on disk only at the names in which the two sets differ. */
bool link_edit_plan(struct link_edit *edit, const struct link_set *made,
                    const struct link_set *wanted, struct report *report);
bool link_edit_apply(const struct link_edit *edit, const char *state_folder, struct report *report);

#endif
