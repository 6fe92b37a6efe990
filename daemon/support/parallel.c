#include "daemon/support/parallel.h"

#include "libpack/os/thread.h"

#include <signal.h>
#include <stdatomic.h>

enum { STACK_SIZE = 1 << 20, MOST_THREADS = 8, ITEMS_WORTH_A_THREAD = 8 };

struct shared_loop {
	void (*work)(void *context, size_t index, struct arena *scratch);
	void *context;
	size_t count;
	atomic_size_t next;
	atomic_bool failed;
};

struct loop_share {
	struct shared_loop *loop;
	struct arena scratch;
};

bool thread_start(pthread_t *thread, void *(*run)(void *context), void *context)
{
	pthread_attr_t attributes;
	if (pthread_attr_init(&attributes) != 0)
		return false;
	sigset_t all, before;
	sigfillset(&all);
	sigdelset(&all, SIGSEGV); /* so that a sanitizer can report a crash */
	pthread_sigmask(SIG_SETMASK, &all, &before);
	const bool started = pthread_attr_setstacksize(&attributes, STACK_SIZE) == 0 &&
	                     pthread_create(thread, &attributes, run, context) == 0;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	pthread_attr_destroy(&attributes);
	return started;
}

void run_locked(pthread_mutex_t *lock, void (*work)(void *context), void *context)
{
	pthread_mutex_lock(lock);
	const bool finished = attempt(work, context);
	pthread_mutex_unlock(lock);
	if (!finished)
		out_of_memory();
}

static void take_items(void *context)
{
	struct loop_share *share = context;
	struct shared_loop *loop = share->loop;
	for (size_t index; !loop->failed && (index = loop->next++) < loop->count;) {
		loop->work(loop->context, index, &share->scratch);
		arena_reset(&share->scratch);
	}
}

static void *run_share(void *loop)
{
	struct loop_share share = { loop, { 0 } };
	if (!attempt(take_items, &share))
		share.loop->failed = true;
	arena_free(&share.scratch);
	return NULL;
}

static size_t threads_for(size_t count)
{
	const size_t wanted = count / ITEMS_WORTH_A_THREAD;
	if (wanted < 2)
		return 1;
	const size_t cores = os_core_count();
	const size_t most = cores < MOST_THREADS ? cores : MOST_THREADS;
	return wanted < most ? wanted : most;
}

bool parallel_for(size_t count, void (*work)(void *context, size_t index, struct arena *scratch),
                  void *context)
{
	struct shared_loop loop = { .work = work, .context = context, .count = count };
	pthread_t helpers[MOST_THREADS];
	size_t started = 0;
	const size_t wanted = threads_for(count);
	while (started + 1 < wanted && thread_start(&helpers[started], run_share, &loop))
		started++;
	run_share(&loop);
	while (started)
		pthread_join(helpers[--started], NULL);
	return !loop.failed;
}
