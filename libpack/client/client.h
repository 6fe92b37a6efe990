/* A client's insides. */
#ifndef CLIENT_CLIENT_H
#define CLIENT_CLIENT_H

#include "libpack/client/channel.h"
#include "libpack/common/workspace.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/types.h>

/* What packd said of itself in answer to "hello". */
struct greeting {
	pid_t pid;
	bool transient; /* it ends with its last client */
};

struct pack_client {
	/* These do not change after pack_connect(). */
	struct workspace workspace;
	unsigned flags;
	char *program;
	void (*progress)(void *context, const char *task, uint64_t done, uint64_t total);
	void *context;

	_Atomic pid_t child; /* a packd that was started to end with its clients; else 0 */

	/* Guards what follows. It is taken after the lock of `events`, never before. */
	pthread_mutex_t lock;
	struct channel calls;
	struct greeting packd;
	pack_error mismatch; /* why this packd can only be told to stop; code 0 if all is well */
	cJSON *holds;        /* params that would take each hold again */
	cJSON *lost_holds;   /* { "name", "message" } of those that the host is yet to hear of */
	pack_view *view;
	uint64_t table_serial, order_serial; /* of `view`; else 0 */
	struct events *events;
};

/* Opens `channel` to the workspace's packd and greets it. Needs no lock. If `error` has
 * PACK_ERROR_VERSION, the channel is open all the same. */
bool client_reach(pack_client *client, struct channel *channel, bool may_start,
                  struct greeting *greeting, pack_error *error);

/* These need the lock. */

/* Makes sure of a connection; on a new one, takes the holds up again. */
bool client_connect(pack_client *client, bool may_start, pack_error *error);
/* Calls a method, on a new connection if packd has restarted. */
enum call_outcome client_call(pack_client *client, const char *method, const char *params,
                              struct answer *answer, pack_error *error);
/* Sends what `params` holds, which is freed, as the params of pack_call(). Takes the lock itself.
 */
bool client_call_with(pack_client *client, const char *method, struct buffer *params,
                      pack_error *error);

#endif
