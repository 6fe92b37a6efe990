/* A client's holds, which it takes up again when packd restarts. */
#ifndef CLIENT_HOLDS_H
#define CLIENT_HOLDS_H

#include "libpack/client/client.h"

/* `specs` ends with NULL, and may be NULL. Takes the client's lock itself; the others need it. */
bool holds_take_init(pack_client *client, const char *const *specs, pack_error *error);
/* From the answer to "hold" or "release", which lists all that the connection now holds. */
bool holds_remember(pack_client *client, const struct answer *answer, pack_error *error);
/* On a new connection. A hold that is refused goes to client->lost_holds, and is no failure. */
bool holds_take_again(pack_client *client, pack_error *error);
/* Fails, once for each, with a hold that was lost. */
bool holds_are_intact(pack_client *client, pack_error *error);

#endif
