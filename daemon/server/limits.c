#include "daemon/server/limits.h"

#include "libpack/common/error.h"

#include <sys/resource.h>
#include <sys/stat.h>

bool limits_reset(void)
{
	static const struct {
		unsigned char resource; /* fits both an int and glibc's enum */
		uint64_t enough;
	} limits[] = {
		{ RLIMIT_FSIZE, (uint64_t)32 << 30 }, /* as much as one install may unpack */
		{ RLIMIT_NOFILE, 256 },
		/* Hard limits on these are the usual way to cap a daemon on purpose. */
		{ RLIMIT_CPU, 0 },
		{ RLIMIT_DATA, 0 },
		{ RLIMIT_AS, 0 },
	};
	bool are_enough = true;
	umask(022);
	for (size_t i = 0; i < COUNT_OF(limits); i++) {
		struct rlimit limit;
		if (getrlimit(limits[i].resource, &limit) != 0)
			continue;
		const struct rlimit lifted = { limit.rlim_max, limit.rlim_max };
		const rlim_t now = setrlimit(limits[i].resource, &lifted) == 0 ? limit.rlim_max
		                                                               : limit.rlim_cur;
		are_enough &= now == RLIM_INFINITY || (uint64_t)now >= limits[i].enough;
	}
	return are_enough;
}
