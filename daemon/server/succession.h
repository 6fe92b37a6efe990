/* A workspace that gets a packd.conf, loses it, or is moved has a new identity, but is the same to
 * its user, who expects the saved order to stay. */
#ifndef SERVER_SUCCESSION_H
#define SERVER_SUCCESSION_H

#include "daemon/support/report.h"
#include "libpack/common/workspace.h"

/* Whether `identity` is that of a packd.conf that names each root in the identity `roots`. */
bool config_names_roots(struct arena *arena, const char *identity, const char *roots);
/* Whether the workspace `identity` may take over the home of the workspace `owner`. */
bool workspace_succeeds(struct arena *arena, const char *identity, const char *owner);
/* For a packd.conf without PACK_HOME that is served for the first time: copies the saved state and
 * history that its roots had as a workspace, and stops their packd. */
bool workspace_inherit(const struct workspace *workspace, struct report *report);
/* Frees what the workspace holds with `arena`. */
void arena_own_workspace(struct arena *arena, struct workspace *workspace);

#endif
