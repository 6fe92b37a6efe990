/* Subscriptions to events, and clients that fall behind. */
#ifndef SERVER_OBSERVERS_H
#define SERVER_OBSERVERS_H

#include "daemon/server/connection.h"

/* What a subscription is to be sent before any further event. */
enum arrears { OWED_NOTHING, OWED_REPLAY, OWED_RESYNC };

/* `glob` is folded. Returns the subscription's number, or 0 if out of memory. */
uint64_t observers_add(struct connection *connection, const char *glob, enum arrears owed);
void observers_remove(struct connection *connection, uint64_t number);
void observers_forget(struct connection *connection);

void observers_announce(struct daemon *daemon, const struct snapshot *before,
                        const struct snapshot *after);
/* Sends what is owed, once the client has room for it. Returns whether it did. */
bool observers_catch_up(struct connection *connection);

#endif
