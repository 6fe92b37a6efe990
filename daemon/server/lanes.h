/* The worker threads. A call waits in its lane until the loop starts it, with the snapshot of that
 * moment; a worker runs it and hands it back. */
#ifndef SERVER_LANES_H
#define SERVER_LANES_H

#include "daemon/server/call.h"

#include <pthread.h>

enum { JOBS_AT_ONCE = 4, MOST_WORKERS = JOBS_AT_ONCE + LANE_COUNT };

struct call_queue {
	struct call *first, *last;
};

struct lanes {
	/* The loop's. */
	struct call_queue waiting[LANE_COUNT];
	size_t running[LANE_COUNT];
	pthread_t workers[MOST_WORKERS];
	size_t worker_count;

	int wake[2]; /* a pipe: readable when there are finished calls, or progress */
	pthread_mutex_t lock;
	pthread_cond_t has_work;
	struct call_queue started, finished;
	bool closing;
};

#define LANES_INITIAL                                                  \
	{                                                              \
		.wake = { -1, -1 }, .lock = PTHREAD_MUTEX_INITIALIZER, \
		.has_work = PTHREAD_COND_INITIALIZER                   \
	}

bool lanes_open(struct lanes *lanes, pack_error *error);
/* Waits for the calls that are running, and finishes those that never started as failures. */
void lanes_close(struct lanes *lanes);

/* Queues a call in the lane of its method. */
void lanes_submit(struct lanes *lanes, struct call *call);
/* Starts the waiting calls for which their lanes have room. */
void lanes_start_waiting(struct lanes *lanes);
/* Finishes the calls that workers have handed back. */
void lanes_collect(struct lanes *lanes);

/* A report's progress function, with the call as its context. */
bool lanes_note_progress(void *call, const char *task, uint64_t done, uint64_t total);
/* False if the call has made no progress since the last time. */
bool lanes_take_progress(struct lanes *lanes, struct call *call, struct progress *progress);

#endif
