/* A packd's claim to its workspace: the lock, without which nothing is written, and the socket. */
#ifndef SERVER_CLAIM_H
#define SERVER_CLAIM_H

#include "libpack/common/io.h"
#include "libpack/common/workspace.h"

struct claim {
	int lock, listener; /* -1 if not held */
	struct stamp lock_stamp, socket_stamp;
};

/* Waits while another packd is starting or ending. Fails with RPC_ALREADY_RUNNING if one serves.
 * A workspace of roots becomes that of the packd.conf which has its home, if that names them. */
bool claim_take(struct claim *claim, struct workspace *workspace, pack_error *error);
/* False once the lock's file has been removed, since another packd may then have a new one. */
bool claim_holds(const struct claim *claim, const struct workspace *workspace);
/* Whether the socket's file has been removed, as happens to XDG_RUNTIME_DIR at logout. */
bool claim_lacks_socket(const struct claim *claim, const struct workspace *workspace);
/* Makes a new socket, in place of any other. */
bool claim_listen(struct claim *claim, const struct workspace *workspace, pack_error *error);
void claim_stop_listening(struct claim *claim, const struct workspace *workspace);

/* The error for a home that belongs to the workspace `owner`, but is used for `other`. */
bool claim_refuse_other(const struct workspace *workspace, const char *owner, const char *other,
                        pack_error *error);

#endif
