/* Threads. */
#ifndef SUPPORT_PARALLEL_H
#define SUPPORT_PARALLEL_H

#include "daemon/support/arena.h"

#include <pthread.h>

/* Starts a thread with a stack of 1 MiB, which all recursion in packd has to fit. It takes
 * no signals. */
bool thread_start(pthread_t *thread, void *(*run)(void *context), void *context);

/* Runs `work` with `lock` held. If it runs out of memory, that escapes once the lock is free. */
void run_locked(pthread_mutex_t *lock, void (*work)(void *context), void *context);

/* Calls work(context, index, scratch) for each index below `count`, spread over the cores, and
 * waits. `scratch` is emptied after each call. False if any call ran out of memory. */
bool parallel_for(size_t count, void (*work)(void *context, size_t index, struct arena *scratch),
                  void *context);

#endif
