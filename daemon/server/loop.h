/* A poll() loop: descriptors, wake-ups from other threads, and the signals that end a program. */
#ifndef SERVER_LOOP_H
#define SERVER_LOOP_H

#include "libpack/common/error.h"

enum loop_event {
	LOOP_READ = 1 << 0,
	LOOP_WRITE = 1 << 1,
	LOOP_HANG_UP = 1 << 2,
	LOOP_EXIT = 1 << 3 /* wanted of a process's descriptor, and reported as LOOP_HANG_UP */
};

/* Its owner may change `fd` and `wanted` at any time. With nothing wanted it is not polled. */
struct loop_source {
	int fd;
	unsigned wanted; /* a set of enum loop_event */
	void (*handle)(void *context, unsigned events);
	void *context;
	size_t slot; /* the loop's own */
};

/* Start with LOOP_INITIAL. */
struct loop {
	struct loop_source **sources;
	struct pollfd *polled;
	size_t count, room;
	int wake_ends[2];
	struct loop_source wake;
	bool was_woken; /* in the last turn */
};

#define LOOP_INITIAL                    \
	{                               \
		.wake_ends = { -1, -1 } \
	}

bool loop_open(struct loop *loop, pack_error *error);
void loop_close(struct loop *loop);

/* False if out of memory. A handler may add a source, but not remove one. */
bool loop_add(struct loop *loop, struct loop_source *source);
void loop_remove(struct loop *loop, struct loop_source *source);

/* Waits for events, and gives them to their handlers: first all hang-ups, then the rest. */
bool loop_turn(struct loop *loop, int timeout_ms, pack_error *error);
/* Ends the present or the next wait. From any thread. */
void loop_wake(const struct loop *loop);

/* Has SIGTERM, SIGINT and SIGHUP wake the loop instead of ending the process. */
void loop_catch_signals(const struct loop *loop);
bool loop_was_signalled(void);

#endif
