/* The internals of pack_client. */
#ifndef CLIENT_CLIENT_H
#define CLIENT_CLIENT_H

#include "libpack/client/channel.h"
#include "libpack/common/workspace.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/types.h>

/* From the reply to "hello". */
struct packd_info {
	pid_t pid;
	bool transient;     /* it ends with its last client */
	bool lacks_changes; /* it has refused that param of "view", as release 0.1 does */
};

/* For pack_change_count(). It has a connection of its own, so that asking runs no observer and
 * waits for no other thread's call. */
struct change_counter {
	atomic_size_t count;
	pthread_mutex_t lock; /* guards what follows */
	struct channel channel;
};

struct pack_client {
	/* These do not change after pack_connect(). */
	struct workspace workspace;
	pid_t process; /* that connected */
	unsigned flags, timeout_ms;
	char *program;
	void (*progress)(void *context, const char *task, uint64_t done, uint64_t total);
	void *context;

	_Atomic pid_t child; /* a packd that was started to end with its clients; else 0 */
	struct change_counter changes;

	/* Guards what follows. It is taken after the lock of `events`, never before. */
	pthread_mutex_t lock;
	struct channel calls;
	struct packd_info packd;
	pack_error mismatch; /* why this packd can only be told to stop; code 0 if all is well */
	cJSON *holds;        /* the params of each hold, to restore it */
	int holds_restored;  /* how many of those, while `calls` is being set up */
	cJSON *lost_holds;   /* { "name", "message" } of those not yet reported to the host */
	pack_view *view;
	uint64_t table_serial, order_serial, changes_serial; /* of `view`; else 0 */
	struct inflated_cache *inflated;
	struct stale_log *stale_log;
	unsigned stale_checked; /* a position in that */
	struct observer_state *events;
};

/* Fails in a forked child, which must leave its parent's connections alone. */
bool client_is_ours(const pack_client *client, pack_error *error);
/* Takes the lock, and gives the calls that follow what is left until `deadline`. */
bool client_lock(pack_client *client, int64_t deadline, pack_error *error);

/* Opens `channel` to the workspace's packd and sends "hello". Needs no lock. If that packd has
 * another protocol or workspace, the channel stays open, so that it can be stopped. It also does
 * after a timeout, and the next call goes on from there. */
bool client_open_channel(pack_client *client, struct channel *channel, bool may_start,
                         struct packd_info *info, pack_error *error);

/* Holds pack_options.init, within the deadline of the connecting. Takes the lock itself. */
bool client_hold_init(pack_client *client, const char *const *specs, pack_error *error);

/* These need the lock. */

/* Connects if need be, and then restores the holds. */
bool client_connect(pack_client *client, bool may_start, pack_error *error);
/* Calls a method, on a new connection if packd has restarted. */
enum call_outcome client_call(pack_client *client, const char *method, const char *params,
                              struct rpc_reply *reply, pack_error *error);

#endif
