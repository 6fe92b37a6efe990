#include "libpack/os/thread.h"

#include "libpack/os/system.h"

#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

uint64_t os_thread_id(void)
{
	static atomic_uint last;
	static _Thread_local unsigned number;
	if (!number)
		number = ++last;
	return (uint64_t)getpid() << 32 | number;
}

size_t os_core_count(void)
{
#if OS_LINUX
	cpu_set_t allowed;
	const long count =
		sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
#else
	const long count = sysconf(_SC_NPROCESSORS_ONLN);
#endif
	return count > 1 ? (size_t)count : 1;
}
