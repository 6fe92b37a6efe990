/* A client's holds, which it restores when packd restarts. */
#ifndef CLIENT_HOLDS_H
#define CLIENT_HOLDS_H

#include "libpack/client/client.h"

/* `specs` ends with NULL, and may be NULL. Takes the client's lock itself; the others need it. */
bool holds_take_init(pack_client *client, const char *const *specs, pack_error *error);
/* For the result of any method. That of "hold" or "release" lists all that is now held. */
bool holds_follow(pack_client *client, const char *method, const struct rpc_reply *reply,
                  pack_error *error);
/* On a new connection. A hold that is refused goes to client->lost_holds, and is no failure. */
bool holds_restore(pack_client *client, pack_error *error);
/* Fails with the oldest lost hold, and forgets it. True if there is none. */
bool holds_check_none_lost(pack_client *client, pack_error *error);

#endif
