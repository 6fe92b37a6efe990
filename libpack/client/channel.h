/* One connection to packd: lines of JSON, and the descriptors that come with them. */
#ifndef CLIENT_CHANNEL_H
#define CLIENT_CHANNEL_H

#include "libpack/client/deadline.h"
#include "libpack/common/json.h"
#include "libpack/os/wakeup.h"

#include <sys/types.h>

/* A view comes with three at most, but CMSG_SPACE() of three has room for four. */
enum { CHANNEL_FD_LIMIT = 4 };

/* The result or the error object of a reply. Valid until the channel's next use. */
struct rpc_reply {
	const char *json;
	size_t length;
};

/* Setting a channel up takes several calls, and a deadline may end any of them. The next try then
 * repeats that call, which waits on for the first reply. */
enum channel_stage { CHANNEL_NEW, CHANNEL_GREETED, CHANNEL_READY };

struct channel {
	int fd;                   /* -1 while closed */
	struct os_wakeup *wakeup; /* the one that watches `fd`, or NULL */
	pid_t owner;              /* the process that opened it */
	pid_t starting; /* the child that was started for it, until that has answered; else 0 */
	enum channel_stage stage;
	int64_t deadline;  /* of every wait; set by whoever takes the channel's lock */
	struct buffer out; /* the part of a request that is not sent yet */
	char awaited[16];  /* the start of the method whose reply has not come; else "" */
	struct buffer in;
	size_t taken, searched; /* bytes of `in` returned as lines; searched for a line feed */
	int fds[CHANNEL_FD_LIMIT];
	size_t fd_count;
	uint64_t last_id;
	bool stop_announced; /* packd has said that it is stopping, so it did not crash */
	bool was_reset;      /* packd ended without having read all that it was sent */
	/* Gets the notifications that come while a call waits. May be NULL. */
	void (*notify)(void *context, const char *line, size_t length);
	/* Gets the result of a call that timed out, when it comes. May be NULL. */
	void (*late)(void *context, const char *method, const struct rpc_reply *reply);
	void *context;
};

enum call_outcome {
	CALL_DONE,
	CALL_REFUSED, /* packd answered with an error */
	CALL_LATE,    /* the deadline has passed */
	CALL_UNSENT,  /* packd exited before it began the request */
	CALL_LOST,    /* the connection ended without a reply */
	CALL_FAILED   /* for a reason on this side */
};

/* Takes over `fd`. */
void channel_open(struct channel *channel, int fd);
/* Has `wakeup` report a hang-up and, with `data`, every message, until the channel is closed. */
bool channel_watch(struct channel *channel, struct os_wakeup *wakeup, bool data, pack_error *error);
/* Ends the connection for forked children too. In one of those, it only lets go of it. */
void channel_close(struct channel *channel);
bool channel_is_ready(const struct channel *channel);
/* Whether nothing has come. It takes nothing from the socket. */
bool channel_is_quiet(const struct channel *channel);

/* `params` is a JSON object or array on one line, or NULL. *error is filled unless it is done.
 * After the last three outcomes the channel is closed. */
enum call_outcome channel_call(struct channel *channel, const char *method, const char *params,
                               struct rpc_reply *reply, pack_error *error);

/* The same with `params` in a buffer, which may be empty and is freed. *result is for
 * cJSON_Delete(), and NULL unless the call is done. CALL_FAILED may leave the channel open. */
enum call_outcome channel_call_json(struct channel *channel, const char *method,
                                    struct buffer *params, cJSON **result, pack_error *error);

enum receive_status { RECEIVED_LINE, RECEIVED_NOTHING, RECEIVED_END, RECEIVED_FAILURE };

/* The next line, without its end. Unless told to `wait` until the deadline, it takes only what has
 * arrived. */
enum receive_status channel_receive(struct channel *channel, bool wait, const char **line,
                                    size_t *length);
/* Discards lines in the same way. False if the connection has ended, which closes the channel. */
bool channel_drain(struct channel *channel, bool wait);

#endif
