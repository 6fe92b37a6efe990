/* The profiles of a workspace, as the packd of one of them sees the others. For any thread.
 *
 * A profile exists once it has a saved state. Until then its packd ends with its last client, and
 * leaves nothing behind. */
#ifndef SERVER_PROFILES_H
#define SERVER_PROFILES_H

#include "daemon/store/store.h"
#include "libpack/common/workspace.h"

/* The state folder of the main order, which has those of the profiles. */
const char *profiles_home(struct arena *arena, const struct workspace *workspace);
/* Those that exist, in byte order. */
bool profiles_list(const struct workspace *workspace, text_list *names, struct report *report);
/* The workspace of that profile, or with "" of the main order. NULL with the report failed. */
const struct workspace *profile_find(const struct workspace *workspace, const char *name,
                                     struct report *report);
/* Whether the workspace is that of a profile which does not exist. */
bool profile_is_unsaved(const struct workspace *workspace);
/* "there is no profile NAME", and what may have been meant. */
const char *profile_unknown(const struct workspace *workspace, const char *name,
                            struct arena *arena);

/* `from` is NULL for the workspace's own order. */
bool profile_copy(const struct workspace *workspace, const char *from, const char *to, bool dry_run,
                  struct report *report);
bool profile_remove(const struct workspace *workspace, const char *name, bool dry_run,
                    struct report *report);
/* For the packd of an unsaved profile, as it ends: removes what every packd makes. */
void profile_discard(const struct workspace *workspace);

/* Adds what the main order and every profile have saved, and what is held in any of them. */
bool profiles_add_used(const struct workspace *workspace, const struct snapshot *snapshot,
                       version_list *used, struct report *report);

#endif
