/* When a call has to stop waiting, as a time of clock_ms(). */
#ifndef CLIENT_DEADLINE_H
#define CLIENT_DEADLINE_H

#include "libpack/common/error.h"

#include <pthread.h>

#define NO_DEADLINE INT64_MAX

/* A timeout of 0 is none. */
int64_t deadline_after(unsigned timeout_ms);
/* For poll(): -1 if there is no deadline, and 0 if it has passed. */
int deadline_left_ms(int64_t deadline);
bool lock_before(pthread_mutex_t *lock, int64_t deadline, pack_error *error);
/* Returns false. */
bool fail_timeout(pack_error *error);

#endif
