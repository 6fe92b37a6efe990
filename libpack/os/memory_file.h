/* A file without a name that is written once, then sealed so that others can safely map it. On
 * Linux it is a sealed memfd. Elsewhere it is an unlinked temporary file, to which only a read-only
 * descriptor remains. */
#ifndef OS_MEMORY_FILE_H
#define OS_MEMORY_FILE_H

#include <stdbool.h>

struct os_memory_file {
	int fd;
	int read_only; /* takes the place of `fd` at the sealing; -1 if there is none */
};

/* `label` is for debuggers. After a failure both descriptors are -1. */
bool os_memory_file_create(struct os_memory_file *file, const char *label);
/* file->fd keeps its number, and is then all that needs closing. */
bool os_memory_file_seal(struct os_memory_file *file);
bool os_memory_file_is_sealed(int fd);
void os_memory_file_close(struct os_memory_file *file);

#endif
