#include "libpack/os/process.h"

#if OS_LINUX

#include <unistd.h>

bool os_program_path(char path[PATH_MAX])
{
	const ssize_t length = readlink("/proc/self/exe", path, PATH_MAX - 1);
	path[length > 0 ? length : 0] = '\0';
	return length > 0;
}

#elif defined(__FreeBSD__) || defined(__NetBSD__)

#include <stddef.h>
#include <sys/sysctl.h>

bool os_program_path(char path[PATH_MAX])
{
#ifdef __FreeBSD__
	const int name[] = { CTL_KERN, KERN_PROC, KERN_PROC_PATHNAME, -1 };
#else
	const int name[] = { CTL_KERN, KERN_PROC_ARGS, -1, KERN_PROC_PATHNAME };
#endif
	size_t size = PATH_MAX;
	return sysctl(name, sizeof name / sizeof *name, path, &size, NULL, 0) == 0 && size > 1;
}

#else

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char program[PATH_MAX];

/* The first object that the loader lists is the program. It knows the name that started it. */
static int name_first_object(struct dl_phdr_info *object, size_t size, void *name)
{
	(void)size;
	Dl_info found;
	if (dladdr(object->dlpi_phdr, &found))
		*(const char **)name = found.dli_fname;
	return 1;
}

static bool find_on_search_path(const char *name)
{
	const char *list = getenv("PATH");
	for (size_t length; list && *list; list += length + (list[length] == ':')) {
		char path[PATH_MAX];
		length = strcspn(list, ":");
		if (snprintf(path, sizeof path, "%.*s%s%s", (int)length, list, length ? "/" : "",
		             name) < PATH_MAX &&
		    access(path, X_OK) == 0)
			return realpath(path, program) != NULL;
	}
	return false;
}

/* Before main(), as the name may be relative to a folder that the program then leaves. */
__attribute__((constructor)) static void find_program(void)
{
	const char *name = NULL;
	dl_iterate_phdr(name_first_object, &name);
	if (!name ||
	    !(strchr(name, '/') ? realpath(name, program) != NULL : find_on_search_path(name)))
		*program = '\0';
}

bool os_program_path(char path[PATH_MAX])
{
	memcpy(path, program, PATH_MAX);
	return *path != '\0';
}

#endif
