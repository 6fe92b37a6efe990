#include "cli/support/helper.h"

#include "cli/support/memory.h"
#include "libpack/os/process.h"

#include <stdlib.h>
#include <string.h>

const char *helper_path(const char *name)
{
	static const char *const places[] = { ".", "../libexec/packd" };
	char program[PATH_MAX], real[PATH_MAX];
	char *slash = os_program_path(program) ? strrchr(program, '/') : NULL;
	if (!slash)
		return NULL;
	*slash = '\0';
	for (size_t i = 0; i < COUNT_OF(places); i++)
		if (realpath(keep_printf("%s/%s/%s", program, places[i], name), real))
			return keep_printf("%s", real);
	return NULL;
}
