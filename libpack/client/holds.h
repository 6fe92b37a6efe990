/* A client's holds, which it restores when packd restarts. All of this needs the client's lock. */
#ifndef CLIENT_HOLDS_H
#define CLIENT_HOLDS_H

#include "libpack/client/client.h"

/* For the result of any method. That of "hold" or "release" lists all that is now held. */
bool holds_follow(pack_client *client, const char *method, const struct rpc_reply *reply,
                  pack_error *error);
/* On a new connection. A hold that is refused goes to client->lost_holds, and is no failure. */
bool holds_restore(pack_client *client, pack_error *error);
/* Fails with the oldest lost hold, and forgets it. True if there is none. */
bool holds_check_none_lost(pack_client *client, pack_error *error);

#endif
