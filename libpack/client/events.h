/* A client's observers, as the rest of the client sees them. None of these takes their lock. */
#ifndef CLIENT_EVENTS_H
#define CLIENT_EVENTS_H

#include "libpack/client/client.h"

bool events_create(pack_client *client, pack_error *error);
void events_free(pack_client *client);

/* These need the client's lock. */

/* Has the end of the new client->calls wake the host. */
bool events_follow_calls(pack_client *client, pack_error *error);
/* Has the host call pack_dispatch() soon. */
void events_wake(pack_client *client);
bool events_are_observed(const pack_client *client);

#endif
