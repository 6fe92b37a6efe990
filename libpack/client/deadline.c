#include "libpack/client/deadline.h"

#include "libpack/os/clock.h"

#include <limits.h>

int64_t deadline_after(unsigned timeout_ms)
{
	return timeout_ms ? clock_ms() + timeout_ms : NO_DEADLINE;
}

int deadline_left_ms(int64_t deadline)
{
	if (deadline == NO_DEADLINE)
		return -1;
	const int64_t left = deadline - clock_ms();
	return left < 0 ? 0 : left < INT_MAX ? (int)left : INT_MAX;
}

bool lock_before(pthread_mutex_t *lock, int64_t deadline, pack_error *error)
{
	const int left = deadline_left_ms(deadline);
	/* POSIX times a mutex only by the calendar's clock. */
	struct timespec until = { 0 };
	if (left >= 0) {
		clock_gettime(CLOCK_REALTIME, &until);
		until.tv_nsec += left % 1000 * 1000000L;
		until.tv_sec += left / 1000 + until.tv_nsec / 1000000000;
		until.tv_nsec %= 1000000000;
	}
	return (left < 0 ? pthread_mutex_lock(lock) : pthread_mutex_timedlock(lock, &until)) == 0 ||
	       error_set(error, PACK_ERROR_TIMEOUT,
	                 "another thread has kept the client past the timeout; this call was not "
	                 "made\n  try: the same later, or a client for each thread");
}

bool fail_timeout(pack_error *error)
{
	return error_set(error, PACK_ERROR_TIMEOUT,
	                 "packd has not answered within the timeout; this call was not made\n"
	                 "  try: the same later, or checking whether packd is suspended");
}
