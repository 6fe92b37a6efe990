/* Hints to the allocator and the kernel. Each does nothing where it does not apply. */
#ifndef OS_MEMORY_H
#define OS_MEMORY_H

#include <stddef.h>

/* Returns freed memory to the system. */
void os_trim_heap(void);
/* Keeps some megabytes of freed memory, so that a request need not fault its pages in anew. */
void os_keep_spare_heap(void);
/* Has all threads share one heap, rather than each reserve address space for its own. */
void os_use_single_heap(void);
/* Makes room for a thousand descriptors. Call it before any thread is started: once there are
 * threads, Linux sleeps for milliseconds each time that it doubles the table. */
void os_reserve_descriptors(void);
void os_advise_huge_pages(void *memory, size_t size);

#endif
