/* A client's connection: lines in, lines out, and never a wait for either. */
#ifndef SERVER_CONNECTION_H
#define SERVER_CONNECTION_H

#include "daemon/server/daemon.h"

struct connection {
	struct daemon *daemon;
	struct connection *next;
	int fd;
	uint64_t number; /* from 1 */
	long pid;
	unsigned interest; /* what the poller has been told */

	struct buffer in;
	size_t taken, searched; /* bytes of `in` dealt with, and known to hold no line end */
	size_t counted;         /* its share of daemon->input_bytes */
	bool skipping;          /* the rest of a line that was too long */
	bool input_ended;
	bool hung_up;  /* nothing can be sent any more; what was received is still carried out */
	bool has_more; /* its turn ended with requests left */
	bool closed;

	struct buffer out;
	size_t sent;
	int fds[CALL_FD_LIMIT]; /* to go with the next bytes */
	size_t fd_count;

	struct call *call; /* requests are carried out one after another */
	struct batch {
		cJSON *requests; /* those still to come; NULL outside a batch */
		struct buffer replies;
	} batch;

	bool wants_progress, may_hold;
	bool leaving; /* it has said "bye" */
	struct subscription *subscriptions;
	uint64_t last_subscription;
	size_t replay_bytes; /* among the unsent: they do not count as falling behind */
	bool fell_behind;    /* events are dropped until it has read what it was sent */
};

/* Takes over `fd`. NULL if out of memory. */
struct connection *connection_create(struct daemon *daemon, int fd, long pid);
void connection_free(struct connection *connection);

void connection_read(struct connection *connection);
void connection_hang_up(struct connection *connection);
/* Sends what it can, carries out waiting requests for a while, and closes if all is done. */
void connection_advance(struct connection *connection);
void connection_flush(struct connection *connection);
size_t connection_unsent(const struct connection *connection);
bool connection_wants_input(const struct connection *connection);
/* Has the loop call connection_advance() soon. */
void connection_schedule(struct connection *connection);
/* Lets go of its holds. */
void connection_drop_holds(struct connection *connection);

#endif
