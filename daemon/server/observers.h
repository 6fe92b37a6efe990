/* Subscriptions to events, and clients that fall behind. */
#ifndef SERVER_OBSERVERS_H
#define SERVER_OBSERVERS_H

#include "daemon/server/connection.h"

/* What a subscription is to be sent before any further event. */
enum pending_replay { REPLAY_NONE, REPLAY_INITIAL, REPLAY_RESYNC };

/* `glob` is folded. Returns the subscription's number, or 0 if out of memory. */
uint64_t observers_add(struct connection *connection, const char *glob,
                       enum pending_replay pending);
void observers_remove(struct connection *connection, uint64_t number);
void observers_forget(struct connection *connection);

/* Sends the events that lead to the engine's current snapshot, if it is a new one. */
void observers_announce(struct server *server);
/* Sends the pending replays, once the client has room for them. Returns whether it did. */
bool observers_catch_up(struct connection *connection);

#endif
