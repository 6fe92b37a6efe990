/* Followers are clients, such as mounts, that keep a copy of the view for programs that cannot ask
 * packd. A follower's "follow" is answered when there is a change, and its next one says that it
 * has caught up. Until then the replies to other clients are held, so that whoever gets one finds
 * the copies current. A follower that takes too long is not waited for until it has caught up. */
#ifndef SERVER_FOLLOWERS_H
#define SERVER_FOLLOWERS_H

#include "daemon/server/call.h"

/* A connection's side of this. Changes are counted as they are announced. */
struct follower {
	bool is_following, is_late;
	bool is_waiting;      /* its call is answered at the next change */
	uint64_t told, shown; /* the last change that it has heard of, and has caught up with */
};

struct followers {
	uint64_t change_count;
	size_t count;
	size_t expected; /* those of an earlier packd that have yet to connect */
	struct job_queue held;
};

void followers_open(struct server *server);
/* Sends what is held, and fails the calls of followers. */
void followers_close(struct server *server);
/* For a call of "follow". */
void followers_note_call(struct connection *connection);
void followers_forget(struct connection *connection);

/* For a call that is over. If true, its reply has to wait: rpc_finish() is called later. */
bool followers_hold(struct call *call);
/* Answers whoever can be answered now. */
void followers_advance(struct server *server);

#endif
