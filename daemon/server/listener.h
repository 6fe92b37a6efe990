/* Taking clients on. */
#ifndef SERVER_LISTENER_H
#define SERVER_LISTENER_H

#include "daemon/server/server.h"

/* Has the loop accept clients on the claim's socket. False if out of memory. */
bool listener_open(struct server *server);
/* Makes the socket again if it has been removed, and accepts again after a lack of descriptors.
 * False, with the cause logged, if there can be no socket. */
bool listener_repair(struct server *server);
/* Takes over `fd`: it becomes a connection, or is turned away with a message. */
void listener_admit(struct server *server, int fd);

#endif
