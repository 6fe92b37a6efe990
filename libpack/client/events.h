/* A client's observers, as the rest of the client sees them. None of these takes their lock. */
#ifndef CLIENT_EVENTS_H
#define CLIENT_EVENTS_H

#include "libpack/client/client.h"

bool events_create(pack_client *client, pack_error *error);
void events_free(pack_client *client);

/* These need the client's lock. */

/* Makes the event descriptor readable when the new client->calls is closed by packd. */
bool events_watch_calls(pack_client *client, pack_error *error);
/* Makes the event descriptor readable now. */
void events_wake(pack_client *client);
bool events_are_observed(const pack_client *client);

#endif
