/* Loading a shared object from bytes in memory. */
#ifndef OS_LIBRARY_H
#define OS_LIBRARY_H

#include <stdbool.h>
#include <stddef.h>

struct os_library {
	void *handle; /* from dlopen() */
	int fd;       /* of a private copy of the bytes */
};

/* `label` is for debuggers. On failure *refusal is the dynamic loader's message, valid until its
 * next use, or NULL if the bytes could not be copied. */
bool os_library_open(struct os_library *library, const char *label, const void *bytes, size_t size,
                     const char **refusal);
/* Accepts one that is zeroed, or failed to open. */
void os_library_close(struct os_library *library);

#endif
