/* Threads. */
#ifndef OS_THREAD_H
#define OS_THREAD_H

#include <stddef.h>
#include <stdint.h>

/* The cores that this process may use; at least 1. */
size_t os_core_count(void);
/* A number that no other running thread has, in any process. */
uint64_t os_thread_id(void);

#endif
