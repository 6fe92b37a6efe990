/* Time for deadlines. */
#ifndef OS_CLOCK_H
#define OS_CLOCK_H

#include <poll.h>
#include <stdint.h>
#include <time.h>

/* Milliseconds since some moment in the past; never goes back. */
static inline int64_t clock_ms(void)
{
	struct timespec now = { 0 };
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* A signal may end it early. */
static inline void sleep_ms(int duration)
{
	poll(NULL, 0, duration);
}

#endif
