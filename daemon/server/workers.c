#include "daemon/server/workers.h"

#include "daemon/support/parallel.h"

void job_queue_push(struct job_queue *queue, struct job *job)
{
	job->next = NULL;
	if (queue->first)
		queue->last->next = job;
	else
		queue->first = job;
	queue->last = job;
}

struct job *job_queue_pop(struct job_queue *queue)
{
	struct job *job = queue->first;
	if (job)
		queue->first = job->next;
	return job;
}

static void run_and_hand_back(struct workers *workers, struct job *job)
{
	job->run(job->context);
	pthread_mutex_lock(&workers->lock);
	job_queue_push(&workers->to_finish, job);
	pthread_mutex_unlock(&workers->lock);
	loop_wake(workers->loop);
}

static void *work(void *context)
{
	struct workers *workers = context;
	for (;;) {
		struct job *job;
		pthread_mutex_lock(&workers->lock);
		while (!(job = job_queue_pop(&workers->to_run)) && !workers->is_closing)
			pthread_cond_wait(&workers->has_work, &workers->lock);
		pthread_mutex_unlock(&workers->lock);
		if (!job)
			return NULL;
		run_and_hand_back(workers, job);
	}
}

void workers_open(struct workers *workers, const struct loop *loop)
{
	*workers = (struct workers){ .loop = loop,
		                     .limit = MOST_WORKERS,
		                     .lock = PTHREAD_MUTEX_INITIALIZER,
		                     .has_work = PTHREAD_COND_INITIALIZER };
}

void workers_start(struct workers *workers, struct job *job)
{
	if (++workers->unfinished > workers->thread_count &&
	    workers->thread_count < workers->limit &&
	    thread_start(&workers->threads[workers->thread_count], work, workers))
		workers->thread_count++;
	if (!workers->thread_count) {
		run_and_hand_back(workers, job);
		return;
	}
	pthread_mutex_lock(&workers->lock);
	job_queue_push(&workers->to_run, job);
	pthread_mutex_unlock(&workers->lock);
	pthread_cond_signal(&workers->has_work);
}

void workers_collect(struct workers *workers)
{
	pthread_mutex_lock(&workers->lock);
	struct job_queue finished = workers->to_finish;
	workers->to_finish.first = NULL;
	pthread_mutex_unlock(&workers->lock);
	for (struct job *job; (job = job_queue_pop(&finished));) {
		workers->unfinished--;
		job->finish(job->context);
	}
}

void workers_close(struct workers *workers)
{
	pthread_mutex_lock(&workers->lock);
	workers->is_closing = true;
	pthread_mutex_unlock(&workers->lock);
	pthread_cond_broadcast(&workers->has_work);
	while (workers->thread_count)
		pthread_join(workers->threads[--workers->thread_count], NULL);
	workers_collect(workers);
}
