#include "daemon/server/lanes.h"

#include "daemon/server/daemon.h"
#include "daemon/support/parallel.h"
#include "libpack/common/clock.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum { FIRST_PROGRESS_MS = 200, PROGRESS_EVERY_MS = 100 };

static void push(struct call_queue *queue, struct call *call)
{
	call->next = NULL;
	if (queue->first)
		queue->last->next = call;
	else
		queue->first = call;
	queue->last = call;
}

static struct call *pop(struct call_queue *queue)
{
	struct call *call = queue->first;
	if (call)
		queue->first = call->next;
	return call;
}

static void wake_loop(const struct lanes *lanes)
{
	/* A pipe that is full will wake it just as well. */
	write_all(lanes->wake[1], "", 1);
}

static void run_and_hand_back(struct lanes *lanes, struct call *call)
{
	call_run(call);
	pthread_mutex_lock(&lanes->lock);
	push(&lanes->finished, call);
	pthread_mutex_unlock(&lanes->lock);
	wake_loop(lanes);
}

static void *work(void *context)
{
	struct lanes *lanes = context;
	for (;;) {
		struct call *call;
		pthread_mutex_lock(&lanes->lock);
		while (!(call = pop(&lanes->started)) && !lanes->closing)
			pthread_cond_wait(&lanes->has_work, &lanes->lock);
		pthread_mutex_unlock(&lanes->lock);
		if (!call)
			return NULL;
		run_and_hand_back(lanes, call);
	}
}

bool lanes_open(struct lanes *lanes, pack_error *error)
{
	return pipe2(lanes->wake, O_CLOEXEC | O_NONBLOCK) == 0 ||
	       error_errno(error, "cannot make a pipe");
}

void lanes_submit(struct lanes *lanes, struct call *call)
{
	push(&lanes->waiting[call->request.method->lane], call);
}

static void start(struct lanes *lanes, struct call *call)
{
	size_t running = 0;
	lanes->running[call->request.method->lane]++;
	for (int lane = 0; lane < LANE_COUNT; lane++)
		running += lanes->running[lane];
	call_begin(call);
	if (lanes->worker_count < running &&
	    thread_start(&lanes->workers[lanes->worker_count], work, lanes))
		lanes->worker_count++;
	if (!lanes->worker_count) {
		run_and_hand_back(lanes, call); /* slow is better than stuck */
		return;
	}
	pthread_mutex_lock(&lanes->lock);
	push(&lanes->started, call);
	pthread_mutex_unlock(&lanes->lock);
	pthread_cond_signal(&lanes->has_work);
}

void lanes_start_waiting(struct lanes *lanes)
{
	for (int lane = 0; lane < LANE_COUNT; lane++) {
		const size_t room = lane == LANE_JOB ? JOBS_AT_ONCE : 1;
		while (lanes->running[lane] < room && lanes->waiting[lane].first)
			start(lanes, pop(&lanes->waiting[lane]));
	}
}

void lanes_collect(struct lanes *lanes)
{
	char signs[256];
	while (read(lanes->wake[0], signs, sizeof signs) == sizeof signs)
		continue;
	pthread_mutex_lock(&lanes->lock);
	struct call_queue finished = lanes->finished;
	lanes->finished.first = NULL;
	pthread_mutex_unlock(&lanes->lock);
	for (struct call *call; (call = pop(&finished));) {
		lanes->running[call->request.method->lane]--;
		if (call->request.change)
			daemon_adopt(call->daemon, &call->change);
		call->finish(call);
	}
}

void lanes_close(struct lanes *lanes)
{
	pthread_mutex_lock(&lanes->lock);
	lanes->closing = true;
	pthread_mutex_unlock(&lanes->lock);
	pthread_cond_broadcast(&lanes->has_work);
	while (lanes->worker_count)
		pthread_join(lanes->workers[--lanes->worker_count], NULL);
	lanes_collect(lanes);
	for (int lane = 0; lane < LANE_COUNT; lane++) {
		for (struct call *call; (call = pop(&lanes->waiting[lane]));) {
			call_fail(call, PACK_ERROR_IO, STOPPING_MESSAGE);
			call->finish(call);
		}
	}
	for (int end = 0; end < 2; end++) {
		close_quietly(lanes->wake[end]);
		lanes->wake[end] = -1;
	}
}

bool lanes_note_progress(void *context, const char *task, uint64_t done, uint64_t total)
{
	struct call *call = context;
	struct lanes *lanes = &call->daemon->lanes;
	if (!call->wants_progress)
		return !call->cancelled;
	const int64_t now = clock_ms();
	pthread_mutex_lock(&lanes->lock);
	if (!call->progress_due_ms)
		call->progress_due_ms = now + FIRST_PROGRESS_MS;
	if (now >= call->progress_due_ms) {
		call->progress_due_ms = now + PROGRESS_EVERY_MS;
		call->progress = (struct progress){ .done = done, .total = total, .is_new = true };
		snprintf(call->progress.task, sizeof call->progress.task, "%s", task);
		wake_loop(lanes);
	}
	pthread_mutex_unlock(&lanes->lock);
	return !call->cancelled;
}

bool lanes_take_progress(struct lanes *lanes, struct call *call, struct progress *progress)
{
	pthread_mutex_lock(&lanes->lock);
	*progress = call->progress;
	call->progress.is_new = false;
	pthread_mutex_unlock(&lanes->lock);
	return progress->is_new;
}
