#include "libpack/os/memory.h"

#include "libpack/os/system.h"

#include <sys/mman.h>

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

void os_use_single_heap(void)
{
#ifdef HAS_GLIBC_MALLOC
	mallopt(M_ARENA_MAX, 1);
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
