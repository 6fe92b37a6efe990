/* What packd asks of its client, which has the network, the keys and the terminal. Each action is a
 * connection to the client's agent. See packd-protocol(7). */
#ifndef REPOSITORY_AGENT_H
#define REPOSITORY_AGENT_H

#include "daemon/store/repository/job.h"

/* A connection that lasts as long as the report's arena, with `action` sent. NULL on failure. */
int *agent_connect(struct repo_job *job, const char *action);
/* Sends some of `out`, from *sent on, and adds to `in` what has come. It waits only briefly. False
 * once the agent has hung up. */
bool agent_exchange(int fd, const struct buffer *out, size_t *sent, struct buffer *in);
void agent_hang_up(int *connection);
/* A new path that both sides can write, and that ends with the agent. NULL on failure. */
const char *agent_temporary(struct repo_job *job);

/* Adds the signature, then `text`, to `file`. */
bool agent_sign(struct repo_job *job, const char *name_space, const char *text,
                struct buffer *file);
/* Whether a person at a terminal said yes. */
bool agent_confirms(struct repo_job *job, const char *question);

#endif
