#include "libpack/os/memory.h"

#include "libpack/os/system.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#if OS_LINUX && defined(__GLIBC__)
#include <malloc.h>
#define HAS_GLIBC_MALLOC
#endif

void os_trim_heap(void)
{
#ifdef HAS_GLIBC_MALLOC
	malloc_trim(0);
#endif
}

void os_keep_spare_heap(void)
{
#ifdef HAS_GLIBC_MALLOC
	/* Left alone, glibc derives both from the largest block that happens to have been freed. */
	mallopt(M_MMAP_THRESHOLD, 4 << 20);
	mallopt(M_TRIM_THRESHOLD, 32 << 20);
	/* A thread's heap would otherwise grow by a system call for each page. */
	mallopt(M_TOP_PAD, 2 << 20);
#endif
}

void os_use_single_heap(void)
{
#ifdef HAS_GLIBC_MALLOC
	mallopt(M_ARENA_MAX, 1);
#endif
}

void os_reserve_descriptors(void)
{
#if OS_LINUX
	/* The last one that the usual soft limit allows. */
	const int fd = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 1023);
	if (fd >= 0)
		close(fd);
#endif
}

void os_advise_huge_pages(void *memory, size_t size)
{
#if OS_LINUX
	madvise(memory, size, MADV_HUGEPAGE);
#else
	(void)memory;
	(void)size;
#endif
}
