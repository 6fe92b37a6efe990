/* JSON-RPC 2.0 on a connection. */
#ifndef SERVER_RPC_H
#define SERVER_RPC_H

#include "daemon/server/connection.h"

/* Begins a request or a batch. What cannot be finished at once is left in the connection. */
void rpc_take_line(struct connection *connection, const char *line, size_t length);
void rpc_continue_batch(struct connection *connection);
/* Replies to a call that is over, and frees it. */
void rpc_finish(struct call *call);
/* Of the connection's call, if there is news of it. */
void rpc_send_progress(struct connection *connection);

/* Sends an error that belongs to no request in particular. */
void rpc_refuse(struct connection *connection, int code, const char *message);
/* The line for that, for a socket that is no connection. */
void rpc_write_refusal(struct buffer *out, int code, const char *message);

/* A notification: begin it, add the members of its params to connection->out, and end it with what
 * beginning gave. Ending returns false, and takes it back, if memory ran out. */
size_t rpc_begin_notification(struct connection *connection, const char *method);
bool rpc_end_notification(struct connection *connection, size_t start);

#endif
