/* A client's connection: lines in, lines out, and never a wait for either. */
#ifndef SERVER_CONNECTION_H
#define SERVER_CONNECTION_H

#include "daemon/server/server.h"

struct connection {
	struct server *server;
	struct connection *next;
	struct loop_source source;
	struct holder holder;
	bool ends_with_process;
	struct loop_source process; /* its fd is -1 unless the system tells of the client's exit */
	struct follower follower;

	struct buffer in;
	size_t taken, searched; /* bytes of `in` dealt with, and known to hold no line end */
	size_t counted;         /* its share of server->input_bytes */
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

	bool wants_progress;
	bool leaving; /* it has said "bye" */
	struct subscription *subscriptions;
	uint64_t last_subscription;
	size_t replay_bytes; /* among the unsent: they do not count as falling behind */
	bool fell_behind;    /* events are dropped until it has read what it was sent */
};

/* Takes over `fd`, and carries out what has come already. */
void connection_open(struct server *server, int fd, long pid);
void connection_free(struct connection *connection);
/* Goes on with those that were scheduled, and frees those that have closed. */
void connections_tend(struct server *server);

/* Has it end with the process that made it, even if a forked child keeps the socket open. */
void connection_tie_to_process(struct connection *connection);
/* Looks for the exits that the system does not tell of. */
void connections_check_processes(struct server *server);

void connection_hang_up(struct connection *connection);
void connection_flush(struct connection *connection);
size_t connection_unsent(const struct connection *connection);
/* Has connections_tend() go on with it soon. */
void connection_schedule(struct connection *connection);

#endif
