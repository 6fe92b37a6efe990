/* The worker threads. One is added whenever all are busy, so no job waits for another. */
#ifndef SERVER_WORKERS_H
#define SERVER_WORKERS_H

#include "daemon/server/loop.h"

#include <pthread.h>

enum { MOST_WORKERS = 16 };

struct job {
	void (*run)(void *context);    /* on a worker */
	void (*finish)(void *context); /* then on the loop */
	void *context;
	struct job *next;
};

/* Start with { 0 }. */
struct job_queue {
	struct job *first, *last;
};

void job_queue_push(struct job_queue *queue, struct job *job);
struct job *job_queue_pop(struct job_queue *queue); /* NULL if it is empty */

struct workers {
	const struct loop *loop; /* woken when a job has run */
	size_t limit;            /* of threads; with none, jobs run at once on the loop's */
	pthread_t threads[MOST_WORKERS];
	size_t thread_count, unfinished;

	pthread_mutex_t lock; /* for the rest */
	pthread_cond_t has_work;
	struct job_queue to_run, to_finish;
	bool is_closing;
};

void workers_open(struct workers *workers, const struct loop *loop);
void workers_start(struct workers *workers, struct job *job);
/* Finishes the jobs that have run. */
void workers_collect(struct workers *workers);
/* Waits for all jobs, and finishes them. */
void workers_close(struct workers *workers);

#endif
